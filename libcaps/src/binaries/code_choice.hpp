// Which code of a bundle HIP loads on a GPU.
#pragma once

#include "binaries/contents.hpp"
#include "catalogue/code_objects.hpp"

namespace libcaps {

// Whether the code is for this processor or for its generic target, whatever their features.
bool is_for_processor(const Target& code, const Target& gpu);

// HIP asks for generic code with the GPU's own features, and comgr then finds none if the generic
// target lacks one of them. That is the case of sramecc on gfx906.
bool generic_lacks_sramecc(const Target& code, const Target& gpu);

// The first entry for the GPU's processor, else for its generic target, else SPIR-V; or null. A
// feature that either side leaves out fits.
const CodeObject* chosen_code(const Bundle& bundle, const Target& gpu);

// The newest ROCm that any of some code needs.
class RocmNeeded {
public:
  void add(const Bundle& bundle, const CodeObject& code);

  [[nodiscard]] std::optional<std::string> version() const;
  [[nodiscard]] std::string_view cause() const {
    return m_need != nullptr ? m_need->what.view() : "";
  }

private:
  void add(std::string_view what);

  const RocmNeed* m_need = nullptr;
};

} // namespace libcaps
