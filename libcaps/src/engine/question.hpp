// What can be asked of a toolchain. The memo, the daemon, the store and the worker all deal in
// these questions and in answers that are opaque text to them.
#pragma once

#include "catalogue/target.hpp"
#include "model/assembler_options.hpp"

#include <memory>
#include <tuple>

namespace libcaps {

using SharedOptions = std::shared_ptr<const AssemblerOptions>;

struct Question {
  enum class Kind : char {
    description = 'd',     // what the toolchain is
    mnemonics = 'n',       // the names in its instruction table, for any target
    limits = 'm',          // what it believes about a target, for the audit
    constants = 'c',       // what can be derived from it about a processor's hardware
    probes = 'p',          // the catalogue's lines
    existence = 'x',       // whether each mnemonic in the text exists
    instruction_set = 'i', // the same for each of candidates_in() the mnemonics
    builtin_names = 'N',   // the builtins among the compiler's strings
    builtin_call = 'a',    // how the builtin in the text is called
    builtin = 'b',         // whether that call reaches an object
    macros = 'M',          // those that the device pass predefines
    flag = 'F',            // a verdict on a compiler flag
    snippet = 'C',         // a verdict on an encoded Snippet
    line = 'l',            // a verdict on a plain line
    line_encoding = 'e',   // and its bytes
    source = 'S',          // a verdict on any text
    source_encoding = 'E', // and the bytes of each instruction
    round_trip = 'R'       // whether the hex bytes in the text survive being disassembled
  };

  Kind kind = Kind::description;
  std::string target;  // canonical; empty where the kind needs none
  bool wave64 = false; // only for a target whose default is 32
  std::string text;
  SharedOptions options; // null for none; a question that has any is not safe

  // Converts the question to a single text, and back. from_key() throws CAPS_BAD_INPUT unless the
  // question is well formed and safe.
  [[nodiscard]] std::string key() const;
  static Question from_key(std::string_view key);

  // Whether its answer depends on the toolchain alone and asking can do no harm. Only such a
  // question is cached or put to the daemon.
  [[nodiscard]] bool is_safe() const;

  [[nodiscard]] bool is_for_compiler() const;

  // Everything but the text. Questions can share a job only if this is equal.
  [[nodiscard]] auto mode() const { return std::tie(kind, target, wave64, options); }

  // Whether many of its kind can go to the assembler together.
  [[nodiscard]] bool is_batched() const;
};

// Asks about the text as a plain line if it is one, and otherwise as a source. A `wave` of 0 means
// the target's default.
Question verdict_question(const Target& target, int wave, std::string_view text,
                          bool encoding = false, const SharedOptions& options = {});

// Whether this is a lower-case word that could name an instruction.
bool is_mnemonic(std::string_view word);

inline constexpr size_t k_mnemonics_per_question = 256;

// A question takes some 500 bytes on its way, so those about a large source are asked in turns.
inline constexpr size_t k_questions_per_turn = 8192;

} // namespace libcaps
