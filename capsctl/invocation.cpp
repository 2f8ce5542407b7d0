#include "invocation.hpp"

#include "config.hpp"
#include "output.hpp"

#include <algorithm>
#include <getopt.h>
#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

constexpr size_t k_help_column = 26;

std::string help_line(const std::string& left, std::string_view right) {
  const size_t gap = k_help_column - std::min(left.size(), k_help_column - 2);
  return fmt::format("  {}{}{}\n", left, std::string(gap, ' '), right);
}

std::string options_help(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    const char* value = option.kind == Option::Kind::number ? " N" : " VALUE";
    const bool has_value = option.kind != Option::Kind::flag && !option.is_positional();
    text += help_line(fmt::format("{}{}", option.flags, has_value ? value : ""), option.help);
  }
  return text;
}

std::string general_help() {
  std::string text = "capsctl: what an AMD GPU assembler accepts, and what the chip has\n\n"
                     "Usage: capsctl COMMAND [OPTION]... [ARGUMENT]...\n\nCommands:\n";
  for (const Command& command : all_commands()) {
    text += help_line(std::string(command.name), command.summary);
  }
  return fmt::format("{}\nOptions:\n{}{}\nExit status: 0 yes or same, 1 no or different, 2 wrong "
                     "usage or bad input, 3 could not answer.\n",
                     text, options_help(common_options()),
                     help_line("--version", "print the version"));
}

std::string usage_of(const Command& command) {
  std::string text = fmt::format("capsctl {} [OPTION]...", command.name);
  for (const Option& option : command.options) {
    text += option.is_positional() ? fmt::format(" {}", option.flags) : "";
  }
  return text;
}

std::string command_help(const Command& command) {
  return fmt::format("capsctl {}: {}\n\nUsage: {}\n\n{}{}{}", command.name, command.summary,
                     usage_of(command), options_help(command.options),
                     options_help(command.display_options), options_help(common_options()));
}

const Command& command_named(const std::string& name) {
  const auto found = std::ranges::find(all_commands(), lower(name), &Command::name);
  if (found == all_commands().end()) {
    std::vector<std::string_view> names;
    std::ranges::transform(all_commands(), std::back_inserter(names), &Command::name);
    throw Error(CAPS_BAD_INPUT, "{} is not a command{}", quote(name), suggestion(name, names));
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
      throw Error(CAPS_BAD_INPUT, "{} takes a whole number, not {}", option.flags, quote(value));
    }
    slot = *number;
  } else {
    slot = value;
  }
}

void store_positionals(const Command& command, const Strings& words, Json& into) {
  auto word = words.begin();
  for (const Option& option : command.options) {
    if (!option.is_positional()) {
      continue;
    }
    if (word == words.end() && !option.flags.starts_with('[')) {
      throw Error(CAPS_BAD_INPUT, "{} is missing; usage: {}", option.flags, usage_of(command));
    }
    for (bool wants = true; wants && word != words.end();
         wants = option.kind == Option::Kind::list) {
      store_value(option, *word++, into);
    }
  }
  if (word != words.end()) {
    throw Error(CAPS_BAD_INPUT, "{} is one argument too many; usage: {}", quote(*word),
                usage_of(command));
  }
}

// Returns the positionals. CLI11 would add a fifth to a cached `get`, most of it before main().
Strings store_options(Strings words, const Invocation& invocation) {
  std::vector<std::pair<const Option*, Json*>> known;
  std::vector<option> names;
  const auto add = [&](std::span<const Option> options, Json& into) {
    for (const Option& each : options) {
      if (!each.is_positional()) {
        known.emplace_back(&each, &into);
        names.push_back({&each.flags[2], each.kind == Option::Kind::flag ? 0 : 1});
      }
    }
  };
  add(common_options(), *invocation.settings);
  add(invocation.command->display_options, *invocation.settings);
  add(invocation.command->options, *invocation.arguments);
  names.emplace_back();
  std::vector<char*> pointers{nullptr};
  std::ranges::transform(words, std::back_inserter(pointers),
                         [](auto& word) { return word.data(); });

  Strings positionals;
  const auto count = static_cast<int>(pointers.size());
  // The "-" keeps the order, so that a long list of lines is not shuffled for each option.
  for (int at = 1, index = 0, code = 0;
       (code = getopt_long(count, pointers.data(), "-:", names.data(), &index)) != -1;
       at = optind) {
    const std::string& word = words[static_cast<size_t>(at) - 1];
    const std::string name = word.substr(0, word.find('='));
    const auto [option, into] = known[static_cast<size_t>(index)];
    if (code == 1) {
      positionals.push_back(word);
    } else if (code == ':') {
      throw Error(CAPS_BAD_INPUT, "{} needs a value", quote(name));
    } else if (code != 0 || name != option->flags) { // a later option could spoil an abbreviation
      throw Error(CAPS_BAD_INPUT, "{} has no option {}; see `capsctl {} --help`",
                  invocation.command->name, quote(name), invocation.command->name);
    } else if (option->kind == Option::Kind::flag) {
      (*into)[option->argument] = true;
    } else if (option->kind != Option::Kind::list && into->contains(option->argument)) {
      throw Error(CAPS_BAD_INPUT, "{} is given twice", name);
    } else {
      store_value(*option, optarg, *into);
    }
  }
  positionals.insert(positionals.end(), words.begin() + optind - 1, words.end());
  return positionals;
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
      throw Error(CAPS_BAD_INPUT, "no command was given\n\n{}", trim(general_help()));
    }
    print(wants_help ? general_help() : fmt::format("capsctl {}\n", k_version));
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
  store_positionals(command, store_options(std::move(words), invocation), *invocation.arguments);
  return invocation;
}

} // namespace capsctl
