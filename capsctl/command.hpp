// A command is a way to write an operation's arguments, and a way to print its result.
#pragma once

#include "queries/operations.hpp"

namespace capsctl {

using namespace libcaps;

struct Option {
  enum class Kind {
    flag,
    text,
    number,
    list, // may be repeated; as a positional, takes the rest
    file  // its content is the argument
  };

  std::string_view flags; // "--wave", or for a positional "TARGET"; "[KEY]" may be left out
  std::string_view argument;
  Kind kind;
  std::string_view help;

  [[nodiscard]] bool is_positional() const { return !flags.starts_with('-'); }
};

struct Invocation;

struct Command {
  std::string_view name;
  std::string_view operation; // empty if `run` does the work
  std::string_view summary;
  std::span<const Option> options;
  std::span<const Option> display_options; // which the operation never sees

  // Prints the result for people.
  void (*print)(const Json& result, const Invocation& invocation);

  // Whether the result is a "no" or a "different". Null if it cannot be.
  bool (*says_no)(const Json& result) = nullptr;

  Json (*run)(Context& context, const Invocation& invocation) = nullptr;
};

std::span<const Command> all_commands();

// The options that every command takes.
std::span<const Option> common_options();

} // namespace capsctl
