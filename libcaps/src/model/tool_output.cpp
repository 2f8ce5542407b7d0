#include "model/tool_output.hpp"

#include "model/source.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

namespace libcaps {
namespace {

constexpr std::string_view k_bundle_mark = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view k_bundle_start = "# __CLANG_OFFLOAD_BUNDLE____START__ ";
constexpr std::string_view k_bundle_end = "# __CLANG_OFFLOAD_BUNDLE____END__ ";
constexpr std::string_view k_triton_heading = "// -----// AMDGCN Dump //----- //";
constexpr std::string_view k_object_heading = "file format ";
constexpr std::string_view k_section_heading = "Disassembly of section ";

// Every source is searched for the marks, and memmem is several times faster than find().
bool has_mark(std::string_view file, std::string_view mark) {
  return memmem(file.data(), file.size(), mark.data(), mark.size()) != nullptr;
}

// The "gfx90a:xnack+" of a bundle's id or of an .amdgcn_target directive; empty if there is none.
std::string target_id_in(std::string_view text) {
  text.remove_prefix(std::min(text.find("gfx"), text.size()));
  return std::string(text.substr(0, text.find_first_of("\" \t")));
}

std::string_view without_address(std::string_view code) {
  const size_t digits = std::min(code.find_first_not_of("0123456789abcdef"), code.size());
  return digits >= 8 ? code.substr(digits) : code;
}

// The name in a listing's "0000000000001900 <name>:"; empty for any other line.
std::string_view listed_symbol(const SourceLine& line) {
  if (!line.code.ends_with(">:")) {
    return {};
  }
  const std::string_view rest = trim(without_address(line.code));
  return rest.starts_with('<') ? rest.substr(1, rest.size() - 3) : "";
}

// The "elf64-amdgpu" of "kernel.o: file format elf64-amdgpu"; empty for any other line.
std::string_view listed_format(const SourceLine& line) {
  const size_t at = line.code.rfind(k_object_heading);
  if (at == std::string_view::npos || line.kind == SourceLine::Kind::metadata ||
      !trim({line.text.begin(), line.code.begin() + at}).ends_with(':')) {
    return {};
  }
  const std::string_view format = line.code.substr(at + k_object_heading.size());
  const auto is_allowed = [](char c) { return is_word_character(c) || c == '-'; };
  return std::ranges::all_of(format, is_allowed) ? format : "";
}

class ToolOutputReader {
public:
  explicit ToolOutputReader(std::string_view file) : m_file(file), m_lines(scan_source(file)) {}

  std::optional<ToolOutput> read() {
    if (any_line([](const SourceLine& line) { return line.text.starts_with(k_bundle_start); })) {
      read_bundle();
    } else if (any_line(is_triton_heading)) {
      read_triton_dump();
    } else if (any_line(is_listing_heading)) {
      read_listing();
    } else {
      refuse_host_assembly();
      return std::nullopt;
    }
    if (m_output.parts.empty()) {
      throw Error(CAPS_BAD_INPUT, "the file is a tool's output with no code for an AMD GPU");
    }
    return std::move(m_output);
  }

private:
  bool any_line(auto holds) const { return std::ranges::any_of(m_lines, holds); }

  // The index of the first such line from `from` on, or the number of lines.
  size_t find_line(size_t from, auto holds) const {
    while (from < m_lines.size() && !holds(m_lines[from])) {
      ++from;
    }
    return from;
  }

  // The program's own output may have left the line open, as pytest's dots do.
  static bool is_triton_heading(const SourceLine& line) {
    return trim(line.text).ends_with(k_triton_heading);
  }

  static bool is_listing_heading(const SourceLine& line) {
    return line.code.starts_with(k_section_heading) || !listed_symbol(line).empty() ||
           !listed_format(line).empty();
  }

  [[nodiscard]] size_t offset_of(size_t index) const {
    return index < m_lines.size() ? static_cast<size_t>(m_lines[index].text.data() - m_file.data())
                                  : m_file.size();
  }

  void add_part(std::string target, size_t begin, size_t end, std::string_view content) {
    const size_t offset = offset_of(begin);
    m_output.parts.push_back({std::move(target), begin, offset,
                              std::string(content.substr(offset, offset_of(end) - offset))});
  }

  // Blank lines are not worth a mention.
  void set_aside(std::string_view what, size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) {
      if (!trim(m_lines[index].text).empty()) {
        add_set_aside(m_output.set_aside, what, index + 1, 1);
      }
    }
  }

  // With --offload-new-driver, -S gives the host's assembly, with the code objects in it as data.
  void refuse_host_assembly() const {
    if (any_line([](const SourceLine& line) {
          return line.name.starts_with(".asci") && contains(line.code, k_bundle_mark);
        })) {
      throw Error(CAPS_BAD_INPUT, "the file is the host's assembly, with the GPU's code in it as "
                                  "data; compile with --cuda-device-only");
    }
  }

  void read_bundle() {
    const auto is_start = [](const SourceLine& line) {
      return line.text.starts_with(k_bundle_start);
    };
    const auto is_boundary = [&](const SourceLine& line) {
      return is_start(line) || line.text.starts_with(k_bundle_end);
    };
    for (size_t at = 0; at < m_lines.size();) {
      const size_t start = find_line(at, is_start);
      set_aside("text outside the offload bundle", at, start);
      if (start == m_lines.size()) {
        break;
      }
      const std::string_view id = trim(m_lines[start].text.substr(k_bundle_start.size()));
      const size_t end = find_line(start + 1, is_boundary);
      if (end == m_lines.size() || is_start(m_lines[end])) {
        throw Error(CAPS_BAD_INPUT, "the part {} that starts at line {} is cut short", quote(id),
                    start + 1);
      }
      if (std::string target = target_id_in(id); target.empty()) {
        set_aside(id.starts_with("host") ? "the host's part" : "the part for " + printable(id),
                  start + 1, end);
      } else if (m_lines[start + 1].text.starts_with("; ModuleID")) {
        throw Error(CAPS_BAD_INPUT,
                    "the part for {} is LLVM IR, not assembly; compile without -fgpu-rdc and "
                    "-emit-llvm",
                    quote(target));
      } else {
        add_part(std::move(target), start + 1, end, m_file);
      }
      at = end + 1;
    }
  }

  // Nothing marks the end of a kernel, and the program's own output follows it. The compiler ends
  // with the metadata, and then at most a few directives and labels.
  void read_triton_dump() {
    for (size_t at = 0; at < m_lines.size();) {
      const size_t heading = find_line(at, is_triton_heading);
      set_aside("text around Triton's kernels", at, std::min(heading + 1, m_lines.size()));
      if (heading == m_lines.size()) {
        break;
      }
      size_t end = find_line(heading + 1, [](const SourceLine& line) {
        return line.name == ".end_amdgpu_metadata" || is_triton_heading(line);
      });
      end = find_line(end, [](const SourceLine& line) {
        return !trim(line.text).starts_with('.') || is_triton_heading(line);
      });
      const size_t named =
          find_line(heading, [](const SourceLine& line) { return line.name == ".amdgcn_target"; });
      if (end > heading + 1) {
        add_part(named < end ? target_id_in(m_lines[named].code) : "", heading + 1, end, m_file);
      }
      at = end;
    }
  }

  // Each object is a part. The address and the bytes of an instruction are a comment already.
  void read_listing() {
    m_listing = m_file;
    const auto is_object = [](const SourceLine& line) { return !listed_format(line).empty(); };
    for (size_t begin = 0; begin < m_lines.size();) {
      const size_t end = find_line(begin + 1, is_object);
      const std::string_view format = listed_format(m_lines[begin]);
      if (format.empty() || contains(format, "amdgpu")) {
        read_listed_object(begin, end);
      } else {
        set_aside(fmt::format("the listing of {} code", printable(format)), begin, end);
      }
      begin = end;
    }
  }

  void read_listed_object(size_t begin, size_t end) {
    const char* const headings = "llvm-objdump's headings";
    // Tables of sections and symbols may come between an object's heading and its first section.
    bool is_code = listed_format(m_lines[begin]).empty();
    const char* other_lines = headings;
    std::set<std::string_view> branch_targets;
    for (size_t index = begin; index < end; ++index) {
      SourceLine& line = m_lines[index];
      if (line.code.starts_with(k_section_heading)) {
        const std::string_view section = line.code.substr(k_section_heading.size());
        is_code = section.starts_with(".text") || !section.starts_with('.');
        other_lines = "sections of data";
        erase(index, headings);
      } else if (!is_code) {
        erase(index, other_lines);
      } else if (line.code == "...") {
        erase(index, "runs of zeros");
      } else if (line.name.starts_with("R_AMDGPU_")) { // its address was read as a label
        erase(index, "relocations");
      } else if (line.name == ".long" || line.name == ".byte") {
        set_aside("bytes that were not disassembled", index, index + 1);
      } else if (line.name.starts_with("s_") &&
                 (contains(line.name, "branch") || line.name.starts_with("s_call"))) {
        branch_targets.insert(line.code.substr(line.code.find_last_of(" \t") + 1));
      }
    }
    keep_labels(begin, end, branch_targets);
  }

  // Turns each symbol that a branch names into a label, and adds the lines as parts. Some versions
  // of llvm-objdump count from L0 again in each function, which must then be a part of its own.
  void keep_labels(size_t begin, size_t end, const std::set<std::string_view>& branch_targets) {
    std::set<std::string_view> defined;
    size_t function = begin;
    for (size_t index = begin; index < end; ++index) {
      const std::string_view name = listed_symbol(m_lines[index]);
      if (name.empty()) {
        continue;
      }
      function = name[0] == 'L' && parse_number(name.substr(1)) ? function : index;
      if (defined.contains(name) && function > begin) {
        add_listed_part(std::exchange(begin, function), function);
        defined.clear();
      }
      erase(index, "llvm-objdump's headings");
      if (branch_targets.contains(name) && defined.insert(name).second) {
        m_listing.replace(offset_of(index), name.size() + 3, fmt::format("\"{}\":", name));
      }
    }
    add_listed_part(begin, end);
  }

  void add_listed_part(size_t begin, size_t end) {
    if (find_line(begin, [](const SourceLine& line) { return !line.code.empty(); }) < end) {
      add_part("", begin, end, m_listing);
    }
  }

  void erase(size_t index, std::string_view what) {
    set_aside(what, index, index + 1);
    SourceLine& line = m_lines[index];
    m_listing.replace(offset_of(index), line.text.size(), line.text.size(), ' ');
    line.code = line.name = {};
  }

  std::string_view m_file;
  std::vector<SourceLine> m_lines;
  std::string m_listing; // the file, with what is no assembly erased
  ToolOutput m_output;
};

} // namespace

void add_set_aside(std::vector<SetAside>& all, std::string_view what, size_t first_line,
                   size_t lines) {
  const auto found = std::ranges::find(all, what, &SetAside::what);
  if (found == all.end()) {
    all.push_back({std::string(what), first_line, lines});
  } else {
    found->first_line = std::min(found->first_line, first_line);
    found->lines += lines;
  }
}

std::optional<ToolOutput> read_tool_output(std::string_view file) {
  for (const std::string_view mark :
       {k_bundle_mark, k_triton_heading, k_object_heading, k_section_heading, {">:"}}) {
    if (has_mark(file, mark)) {
      return ToolOutputReader(file).read();
    }
  }
  return std::nullopt;
}

} // namespace libcaps
