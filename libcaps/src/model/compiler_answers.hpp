// The answers to the questions that go to a compiler, and their form as text.
#pragma once

#include "support/error.hpp"

#include <map>

namespace libcaps {

// How a builtin is called, whatever the target. All is empty if the compiler lacks the name.
struct BuiltinCall {
  std::string source; // HIP, with one kernel that makes the call
  std::string needs;  // the target features, where "," is and, and "|" is or

  [[nodiscard]] std::string encoded() const;
  static BuiltinCall decode(std::string_view answer);
};

struct BuiltinVerdict {
  enum class Outcome : char {
    object = 'y',
    front_end = 'f', // it refused the call
    back_end = 'b',
    unknown_name = '?',
    not_on_target = 'n' // a snapshot does not record the stage
  };
  Outcome outcome = Outcome::unknown_name;
  std::string signature;
  std::string message; // the back end's words
  std::string source;  // empty unless the call that was judged is not the BuiltinCall's

  [[nodiscard]] bool exists() const { return outcome == Outcome::object; }
  [[nodiscard]] std::string encoded() const;
  static BuiltinVerdict decode(std::string_view answer);
};

// By name; a function-like macro's name has its parameters. The answer is what `clang -dM` prints.
using Macros = std::map<std::string, std::string, std::less<>>;
Macros decode_macros(std::string_view answer);

struct CompilerMessage {
  std::string file; // empty, with a line of 0, where the compiler names no place
  uint64_t line = 0;
  std::string severity; // error, warning or note
  std::string text;

  bool operator==(const CompilerMessage&) const = default;
};

// The verdict on a flag or a snippet.
struct Compilation {
  enum class Outcome : char { accepted = 'y', ignored = 'i', refused = 'n' };
  Outcome outcome = Outcome::refused;
  bool used_headers = false; // ROCm's
  std::vector<CompilerMessage> messages;

  [[nodiscard]] std::string encoded() const;
  static Compilation decode(std::string_view answer);
};

// The text of a question about a snippet.
struct Snippet {
  std::string name;
  std::string source;
  Strings flags;

  [[nodiscard]] std::string encoded() const;
  static Snippet decode(std::string_view text);
};

// A worker gives this in place of one answer, so that the others of its job still count.
std::string encode_failure(const Error& error);
std::optional<Error> decode_failure(std::string_view answer);

// The words of a command line or a response file, with quotes and backslashes read as clang does.
Strings split_command_line(std::string_view text);

} // namespace libcaps
