// A host's GPUs in the files that schedulers read. Nothing here does I/O.
#pragma once

#include "api.hpp"

namespace libcaps {

// A feature file for Kubernetes' Node Feature Discovery: one label a line.
std::string nfd_labels(const api::DevicesResult& host);

// Slurm's gres.conf: one line for each device. Throws if one has no render node.
std::string gres_lines(const api::DevicesResult& host, Strings& warnings);

// Why the host may have more GPUs than an inventory for a default Caller lists.
Strings unlisted_devices(const Partial<api::DevicesResult>& inventory);

} // namespace libcaps
