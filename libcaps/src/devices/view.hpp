// Which GPUs a caller's programs would get, and as which targets, by the rules of ROCR and HIP.
#pragma once

#include "devices/caller.hpp"
#include "devices/topology.hpp"

namespace libcaps {

struct VisibleGpu {
  const Node* node;
  std::string effective_target; // empty if it cannot be told
  std::string overridden_by;
};

struct HiddenGpu {
  const Node* node;
  std::string reason;
};

struct View {
  std::vector<VisibleGpu> visible; // in the runtime's order
  std::vector<HiddenGpu> hidden;
  Strings selected_by; // the variables that chose among them
  Errors errors;
  std::string reason; // why none is visible
  bool is_wsl = false;
};

View view_of(const Topology& topology, const Caller& caller);

// The effective targets of the visible GPUs. Throws unless there are some and all are known.
Strings native_targets(const std::string& root);

// `named`, else CAPS_SYSROOT. Throws CAPS_BAD_INPUT if it is no folder.
std::string sysroot_for(const std::string& named);

} // namespace libcaps
