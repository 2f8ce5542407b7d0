#include "invocation.hpp"

#include "config.hpp"
#include "output.hpp"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

constexpr size_t k_help_column = 26;

std::string help_line(const std::string& left, std::string_view right) {
  const size_t gap = k_help_column - std::min(left.size(), k_help_column - 2);
  return concat("  ", left, std::string(gap, ' '), right, "\n");
}

std::string options_help(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    const char* value = option.kind == Option::Kind::number ? " N" : " VALUE";
    const bool has_value = option.kind != Option::Kind::flag && !option.is_positional();
    text += help_line(concat(option.flags, has_value ? value : ""), option.help);
  }
  return text;
}

std::string general_help() {
  std::string text = "capsctl: what an AMD GPU assembler accepts, and what the chip has\n\n"
                     "Usage: capsctl COMMAND [OPTION]... [ARGUMENT]...\n\nCommands:\n";
  for (const Command& command : all_commands()) {
    text += help_line(std::string(command.name), command.summary);
  }
  return concat(text, "\nOptions:\n", options_help(common_options()),
                help_line("--version", "print the version"),
                "\nExit status: 0 yes or same, 1 no or different, 2 wrong usage or bad input, "
                "3 could not answer.\n");
}

std::string usage_of(const Command& command) {
  std::string text = concat("capsctl ", command.name, " [OPTION]...");
  for (const Option& option : command.options) {
    text += option.is_positional() ? concat(" ", option.flags) : "";
  }
  return text;
}

std::string command_help(const Command& command) {
  return concat("capsctl ", command.name, ": ", command.summary, "\n\nUsage: ", usage_of(command),
                "\n\n", options_help(command.options), options_help(command.display_options),
                options_help(common_options()));
}

const Command& command_named(const std::string& name) {
  const auto found = std::ranges::find(all_commands(), lower(name), &Command::name);
  if (found == all_commands().end()) {
    std::vector<std::string_view> names;
    std::ranges::transform(all_commands(), std::back_inserter(names), &Command::name);
    throw Error(CAPS_BAD_INPUT, quote(name), " is not a command", suggestion(name, names));
  }
  return *found;
}

// The first word that is neither a common option nor the value of one.
Strings::iterator find_command_word(Strings& words) {
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-'); ++word) {
    const auto option = std::ranges::find(common_options(), *word, &Option::flags);
    if (option != common_options().end() && option->kind != Option::Kind::flag &&
        word + 1 != words.end()) {
      ++word;
    }
  }
  return word;
}

void store_value(const Option& option, const std::string& value, Json& into) {
  Json& slot = into[option.argument];
  if (option.kind == Option::Kind::list) {
    slot.push_back(value);
  } else if (option.kind == Option::Kind::file) {
    slot = read_input(value);
    into["name"] = value;
  } else if (option.kind == Option::Kind::number) {
    const auto number = parse_number(trim(value));
    if (!number || *number > INT32_MAX) {
      throw Error(CAPS_BAD_INPUT, option.flags, " takes a whole number, not ", quote(value));
    }
    slot = *number;
  } else {
    slot = value;
  }
}

void add_options(CLI::App& app, std::span<const Option> options, Json& into) {
  for (const Option& option : options) {
    if (option.kind == Option::Kind::flag) {
      app.add_flag_callback(std::string(option.flags), [&] { into[option.argument] = true; });
    } else if (!option.is_positional()) {
      const auto store = [&](const CLI::results_t& values) {
        for (const std::string& value : values) {
          store_value(option, value, into);
        }
        return true;
      };
      app.add_option(std::string(option.flags), store)
          ->multi_option_policy(option.kind == Option::Kind::list ? CLI::MultiOptionPolicy::TakeAll
                                                                  : CLI::MultiOptionPolicy::Throw);
    }
  }
}

// CLI11 would take a positional such as [9, 0, 10] for a list of three.
void store_positionals(const Command& command, Strings words, Json& into) {
  const auto divider = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != divider; ++word) {
    if (word->starts_with('-') && *word != "-") {
      throw Error(CAPS_BAD_INPUT, command.name, " has no option ", quote(word->substr(0, word->find('='))),
                  "; see `capsctl ", command.name, " --help`");
    }
  }
  if (divider != words.end()) {
    words.erase(divider);
  }
  auto word = words.begin();
  for (const Option& option : command.options) {
    if (!option.is_positional()) {
      continue;
    }
    if (word == words.end() && !option.flags.starts_with('[')) {
      throw Error(CAPS_BAD_INPUT, option.flags, " is missing; usage: ", usage_of(command));
    }
    for (bool wants = true; wants && word != words.end(); wants = option.kind == Option::Kind::list) {
      store_value(option, *word++, into);
    }
  }
  if (word != words.end()) {
    throw Error(CAPS_BAD_INPUT, quote(*word), " is one argument too many; usage: ", usage_of(command));
  }
}

void parse_options(Strings& words, const Invocation& invocation) {
  CLI::App app;
  app.allow_extras()->set_help_flag();
  add_options(app, common_options(), *invocation.settings);
  add_options(app, invocation.command->display_options, *invocation.settings);
  add_options(app, invocation.command->options, *invocation.arguments);
  try {
    app.parse(Strings(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw Error(CAPS_BAD_INPUT, printable(error.what()));
  }
  words = app.remaining();
}

} // namespace

Invocation parse_command_line(Strings words) {
  const auto has = [&words](std::string_view word) { return std::ranges::count(words, word) > 0; };
  bool wants_help = has("--help") || has("-h");
  auto name = find_command_word(words);
  if (name != words.end() && *name == "help") {
    wants_help = true;
    name = words.erase(name);
  }
  if (name == words.end()) {
    if (!wants_help && !has("--version")) {
      throw Error(CAPS_BAD_INPUT, "no command was given\n\n", trim(general_help()));
    }
    print(wants_help ? general_help() : concat("capsctl ", k_version, "\n"));
    return {};
  }
  const Command& command = command_named(*name);
  if (wants_help) {
    print(command_help(command));
    return {};
  }
  words.erase(name);
  const Invocation invocation{&command, std::make_shared<Json>(Json::object()),
                              std::make_shared<Json>(Json::object())};
  if (std::ranges::any_of(words, [](const std::string& word) { return word.starts_with('-'); })) {
    parse_options(words, invocation);
  }
  store_positionals(command, std::move(words), *invocation.arguments);
  return invocation;
}

} // namespace capsctl
