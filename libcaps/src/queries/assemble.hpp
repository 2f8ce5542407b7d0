#pragma once

#include "api.hpp"
#include "model/source.hpp"

namespace libcaps {

// The line of that number, counted from 1, as a result shows it. It is empty if there is none.
api::SourcePlace place_in(const std::vector<SourceLine>& lines, size_t number);

} // namespace libcaps
