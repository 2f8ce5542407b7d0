// Where capabilities come from: a toolchain, or a snapshot of one.
#pragma once

#include "api.hpp"
#include "engine/instruction_sets.hpp"
#include "engine/session.hpp"
#include "model/compiler_answers.hpp"

namespace libcaps {

struct BuiltinNames {
  Strings names;           // sorted; the compiler may lack some of them
  bool is_complete = true; // false if it does not show its builtins
};

struct BuiltinAnswers {
  std::vector<std::vector<Result<BuiltinVerdict>>> verdicts; // by target, then by name
  std::vector<Result<BuiltinCall>> calls;                    // by name, if they were asked for
};

// Each function gives a result for each target or question, or throws if it can give none.
class Provider {
public:
  virtual ~Provider() = default;

  virtual const Description& description() = 0;
  virtual std::string path() = 0;

  // What an answer says of where it came from.
  virtual api::Toolchain identity() = 0;

  // What `all` stands for.
  virtual std::vector<Target> all_targets() = 0;

  virtual std::vector<Result<Values>> values(std::span<const Target> targets) = 0;

  // The hardware constants that it has for a target, where the catalogue lacks some.
  virtual Constants constants(const Target& target) = 0;

  // One Existence for each mnemonic. This and the next are the assembler's word, errors included.
  // Here and below, a `wave` of 0 is each target's default.
  virtual Answers existence(std::span<const Target> targets, const Strings& mnemonics,
                            int wave) = 0;

  // All that exist, or with a filter those that it lets through.
  virtual std::vector<Result<InstructionSet>>
  instruction_sets(std::span<const Target> targets, bool (*filter)(std::string_view)) = 0;

  virtual Answers ask(std::span<const Question> questions) = 0;

  // Who answers for the compiler: this provider, or one that lasts as long. Throws
  // CAPS_NO_TOOLCHAIN if the toolchain has none. The next three turn to it by themselves.
  virtual Provider& compiler() = 0;

  virtual BuiltinNames builtin_names() = 0;
  virtual BuiltinAnswers builtins(std::span<const Target> targets, int wave, const Strings& names,
                                  bool with_calls) = 0;
  virtual std::vector<Result<Macros>> macros(std::span<const Target> targets, int wave) = 0;

  // For a kind of question that has no text.
  Answers ask_each(Question::Kind kind, std::span<const Target> targets);

  // As existence() and instruction_sets(), without what an assembler takes and the chip lacks.
  Answers existence_on_chip(std::span<const Target> targets, const Strings& mnemonics, int wave);
  std::vector<Result<InstructionSet>> instruction_sets_on_chip(std::span<const Target> targets);

  // Throws, and says which toolchains do know the target, if this one does not.
  void require(const Target& target);
};

} // namespace libcaps
