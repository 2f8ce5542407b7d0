#include "toolchain/mode.hpp"

namespace libcaps {

std::string Mode::features() const {
  Strings features;
  if (target.sramecc) {
    features.emplace_back(*target.sramecc ? "+sramecc" : "-sramecc");
  }
  if (target.xnack) {
    features.emplace_back(*target.xnack ? "+xnack" : "-xnack");
  }
  if (wave64) {
    // LLVM before 19 accepts the forms of both sizes unless wave32 is turned off. On a target with
    // no wave64, which rocisa probes in it all the same, its answers need both.
    features.emplace_back(target.has_wave(64) ? "-wavefrontsize32,+wavefrontsize64"
                                              : "+wavefrontsize64");
  }
  return join(features, ",");
}

std::vector<const char*> Mode::clang_options() const {
  std::vector<const char*> options;
  if (wave64) {
    options.push_back("-mwavefrontsize64");
  }
  return options;
}

Strings Mode::clang_arguments() const {
  Strings arguments{fmt::format("--target={}", k_triple), "-mcpu=" + target.name(), "-nogpulib"};
  for (const char* option : clang_options()) {
    arguments.emplace_back(option);
  }
  arguments.insert(arguments.end(), {"-c", "-x", "assembler", "-"});
  return arguments;
}

Strings Mode::llvm_mc_arguments() const {
  Strings arguments{fmt::format("-triple={}", k_triple), "-mcpu=" + target.processor};
  if (const std::string list = features(); !list.empty()) {
    arguments.push_back("-mattr=" + list);
  }
  return arguments;
}

} // namespace libcaps
