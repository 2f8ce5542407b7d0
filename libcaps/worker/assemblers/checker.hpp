// Turns runs of an assembler into verdicts. Each batch holds two controls, a good line and a bad
// one, and counts only if the assembler gets both right.
#pragma once

#include "assemblers/source_files.hpp"

namespace libcaps {

class Checker {
public:
  Checker(Assembler& assembler, Mode mode, AssemblerOptions options = {})
      : m_assembler(assembler), m_mode(std::move(mode)), m_options(std::move(options)) {}

  // Throws unless the assembler accepts the good line and rejects the bad one.
  void check_controls();

  // Assembles any text by itself, without controls.
  Verdict check_source(std::string_view text, bool encoding);

  // Assembles plain lines together, and gives each the verdict that it would get alone. A single
  // line is assembled as a source.
  std::vector<Verdict> check_lines(std::span<const std::string_view> lines, bool encoding);

  // Needs only one run, but is right only for texts that cannot affect a neighbour or fail after
  // parsing, such as the catalogue's probes and bare mnemonics.
  std::vector<Verdict> check_probes(std::span<const std::string_view> texts);

private:
  struct FirstRun {
    std::vector<Verdict> verdicts;
    bool is_final = false; // otherwise it shows only the errors that parsing finds
  };

  std::optional<FirstRun> run_with_controls(std::span<const std::string_view> texts,
                                            bool with_late_line, bool encoding);

  Assembler& m_assembler;
  Mode m_mode;
  AssemblerOptions m_options;
};

} // namespace libcaps
