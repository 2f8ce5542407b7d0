#pragma once

#include "support/process.hpp"
#include "support/stall.hpp"

#include <memory>

namespace libcaps {

// Starts the caps-worker that was installed with this library. Its environment holds only what
// cannot sway a verdict, and `variables`.
std::unique_ptr<Child> launch_worker(const Strings& arguments, const Strings& variables = {});

// The same for caps-reader, which lies beside it.
std::unique_ptr<Child> launch_reader(const Strings& arguments);

} // namespace libcaps
