// What libdrm and the HSA runtime say. Each is loaded in a worker of its own.
#pragma once

#include "api.hpp"
#include "devices/caller.hpp"
#include "support/socket.hpp"

namespace libcaps {

// Starts a worker for one task, sends it the request if there is one, and returns its reply. Throws
// CAPS_SYSTEM_ERROR if the worker fails or hangs.
std::string run_worker_task(const std::string& task, Strings variables, Duration limit,
                            std::string_view request = {});

// A library that is absent is only `unavailable`. One that hangs or crashes is an error as well.
Partial<api::DrmReport> ask_libdrm(Duration limit);
Partial<api::RuntimeReport> ask_runtime(const Environment& environment, Duration limit);

// Both lists are in the runtime's order. Its own node numbers skip the nodes that it cannot use.
std::vector<api::RuntimeDisagreement> runtime_disagreements(std::span<const api::Device> devices,
                                                            std::span<const api::RuntimeGpu> gpus);

} // namespace libcaps
