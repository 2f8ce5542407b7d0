// The files beside a node's properties, which give its name, its memory and its caches. There are
// hundreds for each GPU, so what they say is worth caching.
#pragma once

#include "api.hpp"
#include "devices/topology.hpp"

namespace libcaps {

Strings detail_paths(const Node& node);

Partial<api::TopologyDetails> read_details(const Topology& topology);

} // namespace libcaps
