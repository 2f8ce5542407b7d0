// A source, and the files that it includes. libLLVM has no search path, and an included file may
// need the same edits as the source. So the files are found here, and each directive is pointed at
// a copy in memory. The assembler still decides which directives it reaches.
#pragma once

#include "assemblers/assembler.hpp"
#include "model/assembler_options.hpp"
#include "model/source.hpp"
#include "support/file.hpp"

#include <deque>
#include <functional>

namespace libcaps {

class SourceFiles {
public:
  // Both arguments must outlive this.
  SourceFiles(std::string_view text, const AssemblerOptions& options);

  // With `labelled`, each instruction is put between two labels, so that the object shows where its
  // bytes are. No line moves. Throws CAPS_BAD_INPUT if the assembler reaches a file that cannot be
  // found.
  ToolResult assemble(Assembler& assembler, const Mode& mode, bool labelled = false);

  struct Instruction {
    size_t label = 0; // the number of the one before it; the next number comes after it
    size_t line = 0;
    std::string_view file; // these two are empty for the source itself
    std::string_view text;
  };

  // These two are about the last run. Instructions come in the order in which they are included.
  [[nodiscard]] size_t label_count() const { return m_labelled_lines.size(); }
  void for_each_instruction(const std::function<void(const Instruction&)>& visit);

private:
  struct File {
    std::string path; // empty for the source itself
    std::string content;
    std::string_view text;
    std::vector<SourceLine> scanned;
    std::map<size_t, std::string> directives; // the new code, by the index of its line
    std::map<size_t, size_t> included;        // the index of the file that such a line includes
    size_t first_label = 0;
    size_t end_label = 0;
    Fd copy;

    const std::vector<SourceLine>& lines();
  };

  void point_directives(size_t index);
  std::string find(std::string_view name, const File& includer) const;
  std::optional<size_t> add_file(const std::string& path, bool is_binary);
  std::string path_of_copy(size_t index) const;
  std::string written(size_t index, bool labelled);
  void place(Diagnostic& diagnostic);
  bool learn_computed_names(const std::vector<Diagnostic>& diagnostics);
  void visit_file(size_t index, std::vector<bool>& seen,
                  const std::function<void(const Instruction&)>& visit);

  const AssemblerOptions& m_options;
  std::deque<File> m_files;                                    // the source is the first
  std::map<std::pair<std::string, bool>, size_t> m_file_index; // by real path, and whether binary
  std::vector<uint32_t>
      m_labelled_lines;     // for each label, the line of the instruction that follows it, or 0
  Strings m_computed_names; // the names that macros have turned out to include
};

// Blank lines follow each text. Without them, a line that ends in the middle of a token swallows
// the next line, or makes the assembler spin forever if it is the last.
inline constexpr std::string_view k_padding = "\n\n\n";

} // namespace libcaps
