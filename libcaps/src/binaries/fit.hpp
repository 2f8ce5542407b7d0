// How well the code that was read fits one target. The verdict and its remedies both rest on this.
#pragma once

#include "binaries/verdict.hpp"

namespace libcaps {

// What a GPU with one setting of xnack and sramecc would load from the files, and what it lacks.
struct Fit {
  Target target;
  std::vector<Coverage> sets; // one for each of Binaries::sets
  size_t faults = 0;
  Strings working; // the settings with no fault, if some others have one

  template <typename Visit> void for_each_loaded(Visit visit) const {
    for (const Coverage& coverage : sets) {
      for (const Loaded& loaded : coverage.bundles) {
        if (loaded.code != nullptr) {
          visit(loaded);
        }
      }
    }
  }
};

// All files share one process, so one setting must suit them all.
Fit best_fit(const Binaries& binaries, const Target& gpu);

// The GPU under another processor's name. It keeps the features that both have.
Target renamed(const Target& gpu, std::string_view processor);

inline bool is_overridden(const Gpu& gpu) { return gpu.chip != gpu.target.processor; }

// Whether it is safe for a chip to run the code that it loads under another name.
struct Safety {
  std::optional<bool> is_safe;
  std::string reason;
};

Safety safety_on(const std::string& chip, const Fit& fit);

// What could not be read or found, in a few words; empty if there is nothing.
std::string unread_files(const Binaries& binaries);

} // namespace libcaps
