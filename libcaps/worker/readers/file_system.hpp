// The reader's jobs on the file system, any of which may stall.
#pragma once

#include "binaries/reader_protocol.hpp"
#include "readers/reading.hpp"

namespace libcaps {

// `reading` is fresh, and is told of each file that a job reads. Throws an Error that does not yet
// name the path.
std::vector<FolderEntry> do_reader_job(const ReaderJob& job, Reading reading);

} // namespace libcaps
