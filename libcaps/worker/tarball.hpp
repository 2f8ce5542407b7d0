#pragma once

namespace libcaps {

// Receives a row of fields from the host, with each file's path followed by its content, and sends
// the files back as a .tar.gz.
void serve_tarball();

} // namespace libcaps
