// Keeps what a user's flags make the compiler write out of the user's folders. The compiler runs in
// the user's working folder, so that every relative input means what it would in a build.
#pragma once

#include "support/text.hpp"

namespace libcaps {

// The flags with their response files read, and with each output that they name moved to `scratch`.
// The main output becomes `object`.
Strings with_outputs_in(const std::string& scratch, const std::string& object,
                        const Strings& flags);

// From now on this thread, and each program that it starts, can change no file outside the folder.
// That covers the outputs that with_outputs_in() does not know. It needs Landlock, from Linux 5.13.
void confine_writes_to(const std::string& folder);

} // namespace libcaps
