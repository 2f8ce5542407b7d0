// One run of clang, and what its log says.
#pragma once

#include "model/compiler_answers.hpp"

namespace libcaps {

struct ClangRun {
  int status = 0; // as from waitpid()
  std::string output;
  std::string log;
  std::vector<CompilerMessage> messages;

  [[nodiscard]] bool succeeded() const { return status == 0; }

  // Whether it ended by itself, with or without errors.
  [[nodiscard]] bool finished() const;

  // Whether code generation gave up or crashed. For a user that is a refusal like any other.
  [[nodiscard]] bool died_in_back_end() const;

  // The first error, or else how it ended.
  [[nodiscard]] std::string objection() const;
};

class Clang {
public:
  explicit Clang(std::string path) : m_path(std::move(path)) {}

  // With a `scratch` folder, that is its TMPDIR, and the only place that it can write to if the
  // kernel has Landlock. Throws if it was killed from outside or ran out of memory.
  [[nodiscard]] ClangRun run(const Strings& arguments, std::string_view input,
                             const std::string& scratch = "") const;

  // "the compiler PATH " and the words.
  [[nodiscard]] Error failure(std::string_view words,
                              caps_status status = CAPS_TOOLCHAIN_FAILED) const;

private:
  std::string m_path;
};

bool is_gpu_object(std::string_view bytes);

Strings operator+(Strings words, const Strings& more);

// How many may run at once.
size_t most_compilers();

} // namespace libcaps
