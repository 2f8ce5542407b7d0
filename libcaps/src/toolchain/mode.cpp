#include "toolchain/mode.hpp"

#include "support/lists.hpp"

namespace libcaps {

// gfx90a is amdgpu9.0a, gfx1250-strict is amdgpu12.50s, and gfx9-4-generic is amdgpu9.4.
std::string Mode::triple() const {
  if (triple_form == TripleForm::amdgcn) {
    return k_triple;
  }
  auto words = split(std::string_view(target.processor).substr(std::size("gfx") - 1), "-");
  if (words.back() == "generic") {
    words.pop_back();
    return fmt::format("amdgpu{}-amd-amdhsa", join(words, "."));
  }
  const size_t minor = words[0].size() - 2;
  return fmt::format("amdgpu{}.{}{}-amd-amdhsa", words[0].substr(0, minor), words[0].substr(minor),
                     words.size() > 1 ? words[1].substr(0, 1) : "");
}

std::string Mode::features() const {
  Strings features;
  if (target.sramecc) {
    features.emplace_back(*target.sramecc ? "+sramecc" : "-sramecc");
  }
  if (target.xnack) {
    features.emplace_back(*target.xnack ? "+xnack" : "-xnack");
  }
  if (wave64) {
    // LLVM before 19 accepts the forms of both sizes unless wave32 is turned off. rocisa probes in
    // wave64 even on a target that lacks it, and there its answers depend on wave32 staying on.
    features.emplace_back(target.has_wave(64) ? "-wavefrontsize32,+wavefrontsize64"
                                              : "+wavefrontsize64");
  }
  append(features, extra_features);
  return join(features, ",");
}

std::vector<const char*> Mode::clang_options() const {
  return wave64 ? std::vector{"-mwavefrontsize64"} : std::vector<const char*>();
}

Strings Mode::clang_target_arguments() const {
  Strings arguments{"--target=" + triple(), "-mcpu=" + target.name(), "-nogpulib"};
  append(arguments, clang_options());
  return arguments;
}

// Older drivers cannot pass a feature on to the assembler, so with any it is run directly.
Strings Mode::clang_arguments() const {
  if (!extra_features.empty()) {
    Strings arguments{"-cc1as", "-triple", triple(), "-target-cpu", target.processor};
    const std::string list = features();
    for (const std::string_view feature : split(list, ",")) {
      arguments.insert(arguments.end(), {"-target-feature", std::string(feature)});
    }
    arguments.insert(arguments.end(), {"-filetype", "obj", "-"});
    return arguments;
  }
  Strings arguments = clang_target_arguments();
  arguments.insert(arguments.end(), {"-c", "-x", "assembler", "-"});
  return arguments;
}

Strings Mode::llvm_mc_arguments() const {
  Strings arguments{"-triple=" + triple(), "-mcpu=" + target.processor};
  if (const std::string list = features(); !list.empty()) {
    arguments.push_back("-mattr=" + list);
  }
  return arguments;
}

} // namespace libcaps
