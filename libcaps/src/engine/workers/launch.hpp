#pragma once

#include "support/process.hpp"

#include <memory>

namespace libcaps {

// Starts the caps-worker that was installed with this library. Its environment holds only what
// cannot sway a verdict, and `variables`.
std::unique_ptr<Child> launch_worker(const Strings& arguments, const Strings& variables = {});

// The same for caps-reader, which lies beside it.
std::unique_ptr<Child> launch_reader(const Strings& arguments);

// How long a toolchain or a driver may take over one step: 10 seconds, or CAPS_TIMEOUT.
Duration time_limit();

} // namespace libcaps
