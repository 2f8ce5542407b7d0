// From the words of a command line to the members of a request.
#pragma once

#include "api.hpp"

namespace capsctl {

using namespace libcaps;

struct Command {
  std::string_view heading; // of its group in the help
  std::string_view name;
  std::string_view summary;
  std::string_view when_no; // when it exits with 1; empty if it never does
  void (*run)(const Command& command, Strings words);
};

std::span<const Command> all_commands();

// Takes the command's name out of the words. If they ask for the general help or the version, it
// prints that and leaves. Throws CAPS_BAD_INPUT for wrong usage.
const Command& take_command(Strings& words);

// Fills in the request's arguments and the common options, or prints the command's help and leaves.
void parse_words(const Command& command, Strings words, Arguments arguments,
                 api::CommonOptions& common);

} // namespace capsctl
