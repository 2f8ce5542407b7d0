// Where capabilities come from: a toolchain, or a snapshot of one.
#pragma once

#include "engine/question.hpp"
#include "model/answers.hpp"

namespace libcaps {

struct InstructionSet {
  Strings mnemonics;       // sorted
  bool is_complete = true; // false if the candidates came from another toolchain's table
};

// Each function gives a result for each target or question, or throws if it can give none.
class Provider {
public:
  virtual ~Provider() = default;

  virtual Description description() = 0;
  virtual std::string path() = 0;

  // What `all` stands for.
  virtual std::vector<Target> all_targets() = 0;

  virtual std::vector<Result<Values>> values(std::span<const Target> targets) = 0;

  // One Existence for each mnemonic.
  virtual std::vector<Result<std::string>> existence(std::span<const Target> targets,
                                                     const Strings& mnemonics) = 0;

  // All that exist, or with a filter those that it lets through.
  virtual std::vector<Result<InstructionSet>>
  instruction_sets(std::span<const Target> targets, bool (*filter)(std::string_view)) = 0;

  virtual std::vector<Result<std::string>> ask(std::span<const Question> questions) = 0;

  // For a kind of question that has no text.
  std::vector<Result<std::string>> ask_each(Question::Kind kind, std::span<const Target> targets) {
    std::vector<Question> questions;
    questions.reserve(targets.size());
    for (const Target& target : targets) {
      questions.push_back({kind, target.name()});
    }
    return ask(questions);
  }
};

} // namespace libcaps
