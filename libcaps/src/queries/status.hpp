#pragma once

#include "api.hpp"
#include "engine/store/activity.hpp"

namespace libcaps {

api::Counters counters_in_answer(const Counters& counters);

} // namespace libcaps
