// Works out from the compiler how each builtin is called. None of this depends on the target.
#pragma once

#include "compilers/clang.hpp"
#include "compilers/signature.hpp"
#include "toolchain/toolchain.hpp"

#include <mutex>
#include <set>

namespace libcaps {

// What a kernel's name starts with; the rest is the builtin's, without its prefix.
inline constexpr std::string_view k_kernel_prefix = "call_";

struct Call {
  std::string name;
  std::optional<Signature> signature; // none if the compiler lacks the name
  std::set<size_t> immediates;        // the places at which the compiler wants a constant

  // Every other argument is loaded from memory, so that the optimiser cannot fold the call away.
  [[nodiscard]] std::string expression(int immediate = 0) const;

  // A kernel on one line that makes the call and stores its result. It needs k_vector_aliases.
  [[nodiscard]] std::string kernel(int immediate = 0) const;
  [[nodiscard]] std::string kernel_name() const;

  // The kernel as a whole file.
  [[nodiscard]] std::string source(int immediate = 0) const;
};

using Calls = std::vector<const Call*>;

// Remembers the calls that it has formed. Thread-safe.
class CallFormer {
public:
  explicit CallFormer(const Clang& clang) : m_clang(clang) {}

  // One for each name. They last as long as this object.
  Calls form(const Strings& names);

  // The target features that each call needs; empty if it needs none.
  [[nodiscard]] std::vector<Result<std::string>> features_of(const Calls& calls) const;

private:
  void read_signatures(std::span<Call> calls) const;
  void find_immediates(std::span<Call> calls) const;

  const Clang& m_clang;
  std::mutex m_mutex;
  std::map<std::string, Call> m_calls;
};

// The names with the builtins' prefix among the strings of the compiler's files, sorted.
Strings read_builtin_names(const Toolchain& compiler);

} // namespace libcaps
