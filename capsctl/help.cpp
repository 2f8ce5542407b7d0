#include "help.hpp"

namespace capsctl {
namespace {

std::string help_line(std::string_view left, std::string_view right) {
  return fmt::format("  {:24}  {}\n", left, right);
}

// Such as "--wave N", "--format flags|cmake" or "[TARGET...]".
std::string form_of(const Argument& argument) {
  if (argument.is_positional()) {
    const std::string word(argument.choices.empty() ? argument.usage : argument.choices);
    return argument.is_required ? word : "[" + word + "]";
  }
  if (argument.is_flag()) {
    return std::string(argument.usage);
  }
  const std::string_view value = argument.is_number() ? "N" : "VALUE";
  return fmt::format("{} {}", argument.usage, argument.choices.empty() ? value : argument.choices);
}

std::string arguments_help(const Arguments& arguments) {
  std::string text;
  for (const Argument& argument : arguments) {
    if (!argument.usage.empty()) {
      const bool is_required = argument.is_required && argument.is_option();
      text += help_line(form_of(argument),
                        fmt::format("{}{}", argument.help, is_required ? " (required)" : ""));
    }
  }
  return text;
}

} // namespace

std::string general_help(const Arguments& common) {
  std::string commands;
  std::string_view heading;
  for (const Command& command : all_commands()) {
    if (std::exchange(heading, command.heading) != command.heading) {
      commands += fmt::format("\n{}\n", heading);
    }
    commands += help_line(command.name, command.summary);
  }
  return fmt::format(
      "capsctl: what an AMD GPU toolchain accepts, what a chip has, and what runs on it\n\n"
      "Usage: capsctl COMMAND [OPTION]... [ARGUMENT]...\n"
      "{}\nOptions:\n{}{}\n"
      "Exit status: 0 yes or same, 1 no or different, 2 wrong usage or bad input, "
      "3 could not answer.\n",
      commands, arguments_help(common), help_line("--version", "print the version"));
}

std::string command_help(const Command& command, const Arguments& arguments) {
  return fmt::format(
      "capsctl {}: {}\n\nUsage: {}\n\n{}{}", command.name, command.summary,
      usage_of(command, arguments), arguments_help(arguments),
      command.when_no.empty() ? "" : fmt::format("\nIt exits with 1 if {}.\n", command.when_no));
}

std::string usage_of(const Command& command, const Arguments& arguments) {
  std::string text = fmt::format("capsctl {} [OPTION]...", command.name);
  for (const Argument& argument : arguments) {
    text += argument.is_positional() ? " " + form_of(argument) : "";
  }
  return text;
}

} // namespace capsctl
