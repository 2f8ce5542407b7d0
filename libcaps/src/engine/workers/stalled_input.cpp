#include "engine/workers/stalled_input.hpp"

#include "model/compiler_answers.hpp"
#include "support/lists.hpp"
#include "support/stall.hpp"

#include <sys/vfs.h>

namespace libcaps {
namespace {

constexpr Duration k_patience_after_timeout{500}; // the file has had the whole time limit already
constexpr size_t k_most_suspects = 256;

// These may be any words that look like paths, since one that is no file is passed over.
Strings paths_named_in(const Question& question) {
  Strings paths = question.options ? question.options->include_folders : Strings();
  const Snippet snippet = question.kind == Question::Kind::snippet
                              ? Snippet::decode(question.text)
                              : Snippet{.source = question.text};
  for (const std::string& flag : snippet.flags) {
    paths.push_back(flag.substr(flag.starts_with("-I") ? 2 : flag.find('=') + 1));
  }
  for (const std::string_view line : split_lines(snippet.source)) {
    if (const auto parts = split(line, "\"<>"); parts.size() > 1 && contains(parts[0], "inc")) {
      paths.emplace_back(parts[1]);
    }
  }
  paths.resize(std::min(paths.size(), k_most_suspects));
  return paths;
}

} // namespace

std::optional<Error> find_stalled_input(const Question& question) {
  const FileTimeLimit limit(k_patience_after_timeout);
  Strings paths{temporary_folder()};
  append(paths, question.is_safe() ? Strings() : paths_named_in(question));
  try {
    for (const std::string& path : paths) {
      file_call(path, [](const std::string& file) { // unlike stat(), this is never cached
        struct statfs status{};
        return statfs(file.c_str(), &status);
      });
    }
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

} // namespace libcaps
