#pragma once

#include "support/socket.hpp"

namespace libcaps {

// Answers the host's jobs until it hangs up or sends none for `idle_limit`, then ends the process
// and all that it started.
[[noreturn]] void serve_jobs(const std::string& toolchain, const std::string& fingerprint,
                             Duration idle_limit);

} // namespace libcaps
