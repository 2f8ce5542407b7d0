#include "assemblers/source_files.hpp"

#include "assemblers/object.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <sys/resource.h>
#include <unistd.h>

namespace libcaps {
namespace {

// A name that a macro computes is first put behind this path, which cannot exist. The assembler's
// complaint then shows the name.
constexpr std::string_view k_computed = "/dev/null/";

bool may_include(std::string_view text) {
  for (size_t at = text.find('.'); at != std::string_view::npos; at = text.find('.', at + 1)) {
    if (lower(text.substr(at + 1, 3)) == "inc") {
      return true;
    }
  }
  return false;
}

// The name in the assembler's complaint about an .include or an .incbin.
std::optional<std::string_view> missing_name(const Diagnostic& diagnostic) {
  const std::string_view message = diagnostic.message;
  const size_t start = message.find('\'') + 1;
  if (!diagnostic.is_error || !message.starts_with("Could not find inc") || start == 0) {
    return std::nullopt;
  }
  return message.substr(start, message.rfind('\'') - start);
}

// Each included file holds a descriptor, and one source may include a thousand.
void allow_many_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool gets_encoding(const SourceLine& line) {
  return line.kind == SourceLine::Kind::instruction && !line.in_macro;
}

// A label goes before each instruction, and before the next statement after one.
class LabelPlacer {
public:
  // Takes each line in turn, and gives the place of its label, or null if it gets none.
  const char* place_in(const SourceLine& line) {
    const bool starts_statement = line.kind != SourceLine::Kind::blank && !m_in_statement;
    const char* place = nullptr;
    if (starts_statement && (m_follows_instruction || gets_encoding(line))) {
      place = m_in_comment ? line.code.data() : line.text.data();
      m_follows_instruction = gets_encoding(line);
    }
    m_in_comment = line.continues;
    m_in_statement = line.continues && (m_in_statement || starts_statement);
    return place;
  }

  [[nodiscard]] bool needs_last_label() const { return m_follows_instruction; }

private:
  bool m_in_comment = false;
  bool m_in_statement = false; // a comment that spans lines does not end one
  bool m_follows_instruction = false;
};

} // namespace

const std::vector<SourceLine>& SourceFiles::File::lines() {
  if (scanned.empty()) {
    scanned = scan_source(text);
  }
  return scanned;
}

SourceFiles::SourceFiles(std::string_view text, const AssemblerOptions& options)
    : m_options(options) {
  m_files.emplace_back().text = text;
}

// The assembler's own order comes first, so that a file which it would find is never passed over.
std::string SourceFiles::find(std::string_view name, const File& includer) const {
  Strings folders{""};
  append(folders, m_options.include_folders);
  folders.push_back(folder_of(includer.path));
  for (const std::string& folder : folders) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (access(path.c_str(), R_OK) == 0 && !std::filesystem::is_directory(path, ignored)) {
      return path;
    }
  }
  return "";
}

std::optional<size_t> SourceFiles::add_file(const std::string& path, bool is_binary) {
  if (path.empty()) {
    return std::nullopt;
  }
  const auto [entry, is_new] =
      m_file_index.try_emplace({real_path(path), is_binary}, m_files.size());
  if (!is_new) {
    return entry->second;
  }
  if (m_files.size() == 1) {
    allow_many_descriptors();
  }
  File& file = m_files.emplace_back();
  file.path = path;
  if (is_binary) {
    file.copy = Fd(open(path.c_str(), O_PATH | O_CLOEXEC));
    return entry->second;
  }
  const std::string content = read_input(path == "-" ? "./-" : path);
  file.content =
      m_options.only_instructions ? without_target_directives(content) : normalised_source(content);
  file.text = file.content;
  file.copy = memory_file();
  return entry->second;
}

// The process is named by its number, so that an assembler which it starts can open the path too.
std::string SourceFiles::path_of_copy(size_t index) const {
  static const std::string process = real_path("/proc/self");
  return fmt::format("{}/fd/{}", process, m_files[index].copy.get());
}

// Works out the new code of each .include and .incbin in a file, and adds the files that they name.
// One whose file is missing stays as it is, since the assembler may never reach it.
void SourceFiles::point_directives(size_t index) {
  File& file = m_files[index];
  if (!may_include(file.text)) {
    return;
  }
  for (size_t at = 0; at < file.lines().size(); ++at) {
    const SourceLine& line = file.lines()[at];
    const std::string directive = line.name.starts_with('.') ? lower(line.name) : "";
    const bool is_binary = directive == ".incbin";
    const std::string_view operands = trim(line.code.substr(line.name.size()));
    const size_t close = operands.find('"', 1);
    if ((!is_binary && directive != ".include") || !operands.starts_with('"') ||
        close == std::string_view::npos) {
      continue;
    }
    const std::string_view name = operands.substr(1, close - 1);
    const auto naming = [&](std::string_view path) {
      return fmt::format("{} \"{}{}", directive, path, operands.substr(close));
    };
    if (line.in_macro && contains(name, "\\")) {
      // A carriage return ends a statement but not a line.
      std::string code = naming(fmt::format("{}{}", k_computed, name));
      for (const std::string& known : m_computed_names) {
        if (const auto other = add_file(find(known, file), is_binary)) {
          code = fmt::format(".ifc \"{}\",\"{}\"\r{}\r.else\r{}\r.endif", name, known,
                             naming(path_of_copy(*other)), code);
        }
      }
      file.directives[at] = std::move(code);
    } else if (const auto other = add_file(find(name, file), is_binary)) {
      file.directives[at] = naming(path_of_copy(*other));
      file.included[at] = *other;
    }
  }
}

// A label ends with a carriage return, which ends a statement but not a line.
std::string SourceFiles::written(size_t index, bool labelled) {
  File& file = m_files[index];
  std::string text = index == 0 ? m_options.definitions : "";
  text.reserve((file.text.size() * (labelled ? 2 : 1)) + text.size() + k_padding.size());
  const char* copied = file.text.data();
  const auto add_label = [&](const char* place, size_t line) {
    text.append(std::exchange(copied, place), place).append(k_label_prefix);
    // A file may be included twice, and only an assignment can be repeated.
    text.append(std::to_string(m_labelled_lines.size())).append(index == 0 ? ":\r" : "=.\r");
    m_labelled_lines.push_back(static_cast<uint32_t>(line));
  };
  size_t at = 0;
  LabelPlacer labels;
  const auto write_line = [&](const SourceLine& line) {
    if (const char* place = labelled ? labels.place_in(line) : nullptr) {
      add_label(place, gets_encoding(line) ? at + 1 : 0);
    }
    if (const auto directive = file.directives.find(at++); directive != file.directives.end()) {
      text.append(copied, line.code.begin()).append(directive->second);
      copied = line.code.end();
    }
  };
  file.first_label = m_labelled_lines.size();
  if (labelled || !file.directives.empty()) {
    scan_source(file.text, write_line);
  }
  text.append(std::exchange(copied, file.text.end()), file.text.end()).append(k_padding);
  if (labels.needs_last_label()) {
    add_label(copied, 0);
  }
  file.end_label = m_labelled_lines.size();
  return text;
}

ToolResult SourceFiles::assemble(Assembler& assembler, const Mode& mode, bool labelled) {
  while (true) {
    m_labelled_lines.clear();
    for (size_t index = 0; index < m_files.size(); ++index) { // the list grows meanwhile
      point_directives(index);
    }
    for (size_t index = 1; index < m_files.size(); ++index) {
      if (!m_files[index].text.empty()) {
        const int copy = m_files[index].copy.get();
        if (ftruncate(copy, 0) != 0 || lseek(copy, 0, SEEK_SET) != 0 ||
            write_all(copy, written(index, labelled)) != 0) {
          throw Error(CAPS_SYSTEM_ERROR, "cannot copy {}: {}", quote(m_files[index].path),
                      errno_text(errno));
        }
      }
    }
    ToolResult result = assembler.assemble(mode, written(0, labelled));
    for (Diagnostic& diagnostic : result.diagnostics) {
      place(diagnostic);
    }
    if (!learn_computed_names(result.diagnostics)) {
      return result;
    }
  }
}

// Names the included file in place of its copy.
void SourceFiles::place(Diagnostic& diagnostic) {
  for (size_t index = 1; index < m_files.size() && !diagnostic.included.file.empty(); ++index) {
    if (diagnostic.included.file == path_of_copy(index)) {
      File& file = m_files[index];
      const size_t at = diagnostic.line - 1;
      diagnostic.included = {file.path,
                             std::string(at < file.lines().size() ? file.lines()[at].text : "")};
      return;
    }
  }
}

// Returns whether the assembler missed a file by a name that was not known yet. Throws if it missed
// one that was looked for.
bool SourceFiles::learn_computed_names(const std::vector<Diagnostic>& diagnostics) {
  const size_t known = m_computed_names.size();
  for (const Diagnostic& diagnostic : diagnostics) {
    auto name = missing_name(diagnostic);
    if (!name) {
      continue;
    }
    if (name->starts_with(k_computed)) {
      name->remove_prefix(k_computed.size());
      const auto found = std::ranges::find(m_computed_names, *name);
      if (found == m_computed_names.end()) {
        m_computed_names.emplace_back(*name);
        continue;
      }
    }
    // After one missed file the assembler's other complaints may be only its consequences.
    if (m_computed_names.size() == known) {
      const std::string& file = diagnostic.included.file;
      Strings folders{"the working folder"};
      std::ranges::transform(m_options.include_folders, std::back_inserter(folders), quote);
      throw Error(CAPS_BAD_INPUT,
                  "line {}{} includes {}, which is not in {}; name its folder with -I",
                  diagnostic.line, file.empty() ? "" : " of " + quote(file), quote(*name),
                  join(folders, " or "));
    }
  }
  return m_computed_names.size() > known;
}

void SourceFiles::for_each_instruction(const std::function<void(const Instruction&)>& visit) {
  std::vector<bool> seen(m_files.size());
  for (size_t index = 0; index < m_files.size(); ++index) { // no line leads to a computed name
    visit_file(index, seen, visit);
  }
}

void SourceFiles::visit_file(size_t index, std::vector<bool>& seen,
                             const std::function<void(const Instruction&)>& visit) {
  if (seen[index]) {
    return;
  }
  seen[index] = true;
  File& file = m_files[index];
  auto included = file.included.begin();
  const auto visit_included_before = [&](size_t line) {
    for (; included != file.included.end() && included->first < line; ++included) {
      visit_file(included->second, seen, visit);
    }
  };
  for (size_t label = file.first_label; label < file.end_label; ++label) {
    if (const size_t line = m_labelled_lines[label]; line != 0) {
      visit_included_before(line);
      visit({label, line, file.path, index == 0 ? "" : file.lines()[line - 1].text});
    }
  }
  visit_included_before(SIZE_MAX);
}

} // namespace libcaps
