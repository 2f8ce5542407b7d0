// Turns runs of an assembler into verdicts that can be trusted.
#pragma once

#include "assemblers/assembler.hpp"

namespace libcaps {

class Judge {
public:
  Judge(Assembler& assembler, Mode mode) : m_assembler(assembler), m_mode(std::move(mode)) {}

  // Throws unless the assembler accepts a good line and rejects a bad one.
  void check_controls();

  // Any text, alone. It has no controls in it.
  Verdict source(const std::string& text, bool encoding);

  // Plain lines together, each with the verdict that it would get alone. A single line is a
  // source.
  std::vector<Verdict> lines(std::span<const std::string_view> lines, bool encoding);

  // One pass, for texts that cannot sway a neighbour or fail after parsing: the catalogue's probes
  // and bare mnemonics.
  std::vector<Verdict> trusted(std::span<const std::string_view> texts);

private:
  class Batch;

  std::optional<std::vector<Verdict>> parse(std::span<const std::string_view> texts);
  void add_object_facts(const std::string& text, bool encoding, Verdict& verdict);

  Assembler& m_assembler;
  Mode m_mode;
};

} // namespace libcaps
