#pragma once

#include "api.hpp"

namespace capsctl {

// `show` in one screen: what each GPU is.
void print_summary(const libcaps::api::ShowResult& result);

} // namespace capsctl
