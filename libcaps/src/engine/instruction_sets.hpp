// A target's whole instruction set is one short question to the caches and the daemon. A worker
// gets it as questions about the existence of each name that could be an instruction.
#pragma once

#include "engine/question.hpp"
#include "support/error.hpp"

namespace libcaps {

struct InstructionSet {
  Strings mnemonics;       // sorted
  bool is_complete = true; // false if the toolchain does not show its table of instructions
};

// The names that are tried, from the answer to a `mnemonics` question. The answer to an
// `instruction_set` question has an Existence for each.
InstructionSet candidates_in(std::string_view table);

struct TargetAndWave {
  std::string target;
  bool wave64 = false; // in place of its default
};

// The same number of questions for each target, in the targets' order.
std::vector<Question> existence_questions(std::span<const TargetAndWave> targets,
                                          const Strings& mnemonics);

// One answer for each of those targets.
std::vector<Result<std::string>> joined_by_target(std::span<const Result<std::string>> answers,
                                                  size_t targets);

} // namespace libcaps
