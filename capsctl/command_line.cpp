#include "command_line.hpp"

#include "catalogue/mnemonics.hpp"
#include "config.hpp"
#include "help.hpp"
#include "output.hpp"
#include "support/lists.hpp"
#include "support/stall.hpp"

#include <algorithm>
#include <getopt.h>
#include <set>
#include <unistd.h>

namespace capsctl {
namespace {

bool has_word(const Strings& words, std::string_view word) {
  return std::ranges::count(words, word) > 0;
}

bool wants_help(const Strings& words) {
  const Strings own(words.begin(), std::ranges::find(words, "--"));
  return has_word(own, "--help") || has_word(own, "-h");
}

const Command& command_named(const std::string& name) {
  const auto found = std::ranges::find(all_commands(), lower(name), &Command::name);
  if (found == all_commands().end()) {
    const auto names = transformed(all_commands(), &Command::name);
    throw Error(CAPS_BAD_INPUT, "{} is not a command{}", quote(name), suggestion(name, names));
  }
  return *found;
}

// The first word that is neither a common option nor the value of one.
Strings::iterator find_command_word(Strings& words, const Arguments& common) {
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-'); ++word) {
    const auto option = std::ranges::find(common, *word, &Argument::usage);
    if (option != common.end() && !option->is_flag() && word + 1 != words.end()) {
      ++word;
    }
  }
  return word;
}

// This is only for a hint, so a working folder that has stalled is passed by.
bool is_known_file(const std::string& path) {
  const FileTimeLimit limit(Duration(200));
  const Result<int> error = attempt([&path] {
    file_status(folder_of(path)); // the same for most lines, so a stall is waited for once
    return access_error(path, F_OK);
  });
  return error.error() == nullptr && error.value() == 0;
}

// A file's name among the lines would only be rejected as an instruction. This is no part of the
// query, since the daemon must not look at a client's paths.
void refuse_file_as_line(const std::string& line) {
  const std::string_view first_word = std::string_view(line).substr(0, line.find(' '));
  if (line == "-" || (!is_listed_mnemonic(first_word) && is_known_file(line))) {
    throw Error(CAPS_BAD_INPUT, "{} is a file, not an instruction; give it as --file {}",
                quote(line), printable(shell_quoted(line)));
  }
}

class Parser {
public:
  Parser(const Command& command, Arguments arguments)
      : m_command(command), m_arguments(std::move(arguments)) {}

  void parse(Strings words) {
    store_positionals(store_options(std::move(words)));
    for (const Argument& argument : m_arguments) {
      if (argument.is_required && !m_given.contains(&argument)) {
        throw Error(CAPS_BAD_INPUT, "{} is missing; usage: {}", argument.usage, usage());
      }
    }
  }

private:
  [[nodiscard]] std::string usage() const { return usage_of(m_command, m_arguments); }

  template <typename T> static void assign(T& field, std::string_view usage, std::string&& word) {
    if constexpr (std::is_same_v<T, bool>) {
      field = true;
    } else if constexpr (std::is_same_v<T, std::string>) {
      field = std::move(word);
    } else if constexpr (std::is_same_v<T, Strings>) {
      field.push_back(std::move(word));
    } else if constexpr (std::is_same_v<T, uint32_t>) {
      const auto number = parse_number(trim(word));
      if (!number || *number > INT32_MAX) {
        throw Error(CAPS_BAD_INPUT, "{} takes a whole number, not {}", usage, quote(word));
      }
      field = static_cast<uint32_t>(*number);
    } else if constexpr (requires { field.has_value(); }) {
      assign(field ? *field : field.emplace(), usage, std::move(word));
    }
  }

  void store(const Argument& argument, const std::string& word) {
    if (!m_given.insert(&argument).second && !argument.is_list() && !argument.is_flag()) {
      throw Error(CAPS_BAD_INPUT, "{} is given twice", argument.usage);
    }
    std::string value = argument.is_file ? read_input(word) : std::string(word);
    std::visit([&](auto* field) { assign(*field, argument.usage, std::move(value)); },
               argument.field);
    argument.check_choice();
    // The result calls the content of a file by that file's name.
    if (const auto name = std::ranges::find(m_arguments, "name", &Argument::name);
        argument.is_file && name != m_arguments.end()) {
      store(*name, word);
    }
  }

  void store_option(const Argument& argument) { store(argument, argument.is_flag() ? "" : optarg); }

  void store_positionals(const Strings& words) {
    auto word = words.begin();
    for (const Argument& argument : m_arguments) {
      for (bool takes = argument.is_positional(); takes && word != words.end();
           takes = argument.usage.ends_with("...")) {
        if (argument.name == "lines") {
          refuse_file_as_line(*word);
        }
        store(argument, *word++);
      }
    }
    if (word != words.end()) {
      throw Error(CAPS_BAD_INPUT, "{} is one argument too many; usage: {}", quote(*word), usage());
    }
  }

  [[noreturn]] void refuse_option(const std::string& name,
                                  const std::vector<const Argument*>& known) const {
    const std::string help = fmt::format("see `capsctl {} --help`", m_command.name);
    std::string advice = suggestion(name, transformed(known, &Argument::usage));
    if (std::ranges::count(m_arguments, "FLAG...", &Argument::usage) > 0) {
      advice = "; put the compiler's flags after --, and " + help;
    }
    throw Error(CAPS_BAD_INPUT, "{} has no option {}{}", m_command.name, quote(name),
                advice.empty() ? "; " + help : advice);
  }

  // Returns the positionals. CLI11 would add a fifth to a cached `get`, most of it before main().
  Strings store_options(Strings words) {
    std::vector<const Argument*> known;
    std::vector<option> names;
    // The "-" keeps the order, so that a long list of lines is not shuffled for each option.
    std::string letters = "-:";
    for (const Argument& argument : m_arguments) {
      if (argument.is_option() && !argument.usage.starts_with("--")) {
        letters += fmt::format("{}{}", argument.usage[1], argument.is_flag() ? "" : ":");
      } else if (argument.is_option()) {
        known.push_back(&argument);
        names.push_back({&argument.usage[2], argument.is_flag() ? no_argument : required_argument});
      }
    }
    names.emplace_back();
    std::vector<char*> pointers{nullptr};
    std::ranges::transform(words, std::back_inserter(pointers),
                           [](auto& word) { return word.data(); });

    Strings positionals;
    const auto count = static_cast<int>(pointers.size());
    for (int at = 1, index = 0, code = 0;
         (code = getopt_long(count, pointers.data(), letters.c_str(), names.data(), &index)) != -1;
         at = optind) {
      const std::string& word = words[static_cast<size_t>(at) - 1];
      const std::string name = word.substr(0, word.find('='));
      const Argument& argument = *known[static_cast<size_t>(index)];
      if (code == 1) {
        positionals.push_back(word);
      } else if (code == ':') {
        throw Error(CAPS_BAD_INPUT, "{} needs a value", quote(name));
      } else if (code != 0 && code != '?') {
        const std::string usage{'-', static_cast<char>(code)};
        store_option(*std::ranges::find(m_arguments, usage, &Argument::usage));
      } else if (code != 0 || name != argument.usage) {
        // An abbreviation is refused too, since a later release's option could change its meaning.
        refuse_option(name, known);
      } else {
        store_option(argument);
      }
    }
    positionals.insert(positionals.end(), words.begin() + optind - 1, words.end());
    return positionals;
  }

  const Command& m_command;
  Arguments m_arguments;
  std::set<const Argument*> m_given;
};

} // namespace

const Command& take_command(Strings& words) {
  api::CommonOptions unused;
  const Arguments common = arguments_of(unused);
  auto name = find_command_word(words, common);
  if (name != words.end() && *name == "help") {
    *name++ = "--help";
  }
  if (name != words.end()) {
    const Command& command = command_named(*name);
    words.erase(name);
    return command;
  }
  if (!wants_help(words) && !has_word(words, "--version")) {
    throw Error(CAPS_BAD_INPUT, "no command was given\n\n{}", trim(general_help(common)));
  }
  print(wants_help(words) ? general_help(common) : fmt::format("capsctl {}\n", k_version));
  leave(0);
}

void parse_words(const Command& command, Strings words, Arguments arguments,
                 api::CommonOptions& common) {
  std::ranges::move(arguments_of(common), std::back_inserter(arguments));
  if (wants_help(words)) {
    print(command_help(command, arguments));
    leave(0);
  }
  Parser(command, std::move(arguments)).parse(std::move(words));
}

} // namespace capsctl
