#pragma once

#include "api.hpp"

namespace capsctl {

// One GPU's answer, with its reasons, remedies and notes. `files` is how many have device code.
void print_run_verdict(const std::string& name, const libcaps::api::RunVerdict& verdict,
                       int64_t files);

} // namespace capsctl
