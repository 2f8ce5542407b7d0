#include "binaries/code_choice.hpp"

#include <algorithm>

namespace libcaps {
namespace {

bool feature_fits(std::optional<bool> code, std::optional<bool> gpu) {
  return !code || !gpu || code == gpu;
}

bool loads_on(const CodeObject& code, const Target& gpu) {
  const bool is_refused_generic =
      is_generic(code.target) &&
      (code.generic_version.value_or(k_least_generic_version) < k_least_generic_version ||
       (gpu.sramecc && generic_lacks_sramecc(code.target, gpu)));
  return is_for_processor(code.target, gpu) && !is_refused_generic &&
         feature_fits(code.target.xnack, gpu.xnack) &&
         feature_fits(code.target.sramecc, gpu.sramecc);
}

} // namespace

bool is_for_processor(const Target& code, const Target& gpu) {
  return code.processor == gpu.processor ||
         (code.entry != nullptr && !code.entry->members.empty() &&
          std::ranges::count(split(code.entry->members, " "), gpu.processor) != 0);
}

bool generic_lacks_sramecc(const Target& code, const Target& gpu) {
  return is_generic(code) && code.entry != nullptr && !code.entry->has_sramecc &&
         gpu.entry != nullptr && gpu.entry->has_sramecc;
}

const CodeObject* chosen_code(const Bundle& bundle, const Target& gpu) {
  const CodeObject* generic = nullptr;
  const CodeObject* spirv = nullptr;
  for (const CodeObject& code : bundle.code) {
    if (code.form == CodeObject::Form::spirv) {
      spirv = &code;
    } else if (loads_on(code, gpu)) {
      if (code.target.processor == gpu.processor) {
        return &code;
      }
      generic = generic != nullptr ? generic : &code;
    }
  }
  return generic != nullptr ? generic : spirv;
}

void RocmNeeded::add(const Bundle& bundle, const CodeObject& code) {
  if (is_generic(code.target)) {
    add("generic targets");
  }
  if (code.form == CodeObject::Form::spirv) {
    add("SPIR-V");
  }
  if (bundle.is_compressed) {
    add("compressed bundles");
  }
  add("code object v" + std::to_string(code.version));
}

void RocmNeeded::add(std::string_view what) {
  for (const RocmNeed& need : k_rocm_needs) {
    if (need.what.view() == what &&
        (m_need == nullptr ||
         std::pair(need.major, need.minor) > std::pair(m_need->major, m_need->minor))) {
      m_need = &need;
    }
  }
}

std::optional<std::string> RocmNeeded::version() const {
  return unless_empty(m_need != nullptr ? fmt::format("{}.{}", m_need->major, m_need->minor) : "");
}

} // namespace libcaps
