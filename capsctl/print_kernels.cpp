// A table library or a whole document of JSON would take several times as long as reading the
// kernels does, and more memory than a command may, so both forms are written by hand.
#include "print_kernels.hpp"

#include "model/json.hpp"
#include "output.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

namespace capsctl {
namespace {

using namespace libcaps;

void append_padded(std::string& out, std::string_view text, size_t width) {
  out.append(width - std::min(width, text.size()), ' ').append(text);
}

void append_number(std::string& out, std::optional<int64_t> number, std::string_view none,
                   size_t width = 0) {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), number.value_or(0)).ptr;
  append_padded(out, number ? std::string_view(digits.data(), end) : none, width);
}

// It goes by blocks of a fixed size and with no early exit, since the compiler vectorises those.
bool is_plain_text(std::string_view text) {
  constexpr size_t block = 16;
  const auto is_unusual = [](unsigned char c) {
    return static_cast<unsigned char>(static_cast<int>(c < ' ') | static_cast<int>(c >= 0x7f) |
                                      static_cast<int>(c == '"') | static_cast<int>(c == '\\'));
  };
  std::array<unsigned char, block> unusual{};
  for (; text.size() >= block; text.remove_prefix(block)) {
    for (size_t at = 0; at < block; ++at) {
      unusual[at] |= is_unusual(text[at]);
    }
  }
  return unusual == decltype(unusual)() && std::ranges::none_of(text, is_unusual);
}

void append_json_text(std::string& out, const char* before, const std::string& text) {
  out += before;
  if (is_plain_text(text)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += Json(text).dump(-1, ' ', true, Json::error_handler_t::replace);
  }
}

void append_json_row(std::string& out, const api::KernelRow& row) {
  const auto number = [&out](std::string_view before, std::optional<int64_t> value) {
    append_number(out += before, value, "null");
  };
  append_json_text(out, "    {\"name\": ", row.name);
  if (row.demangled) {
    append_json_text(out, ", \"demangled\": ", *row.demangled);
  }
  append_json_text(out, ", \"file\": ", row.file);
  append_json_text(out, ", \"target\": ", row.target);
  number(", \"wave\": ", row.wave);
  number(", \"vgprs\": ", row.vgprs);
  number(", \"usedVgprs\": ", row.used_vgprs);
  number(", \"agprs\": ", row.agprs);
  number(", \"sgprs\": ", row.sgprs);
  number(", \"ldsBytes\": ", row.lds_bytes);
  number(", \"scratchBytes\": ", row.scratch_bytes);
  out += row.dynamic_stack ? ", \"dynamicStack\": true" : ", \"dynamicStack\": false";
  number(", \"vgprSpills\": ", row.vgpr_spills);
  number(", \"sgprSpills\": ", row.sgpr_spills);
  number(", \"workgroup\": ", row.workgroup);
  out += row.cu_mode ? ", \"cuMode\": true" : ", \"cuMode\": false";
  number(", \"wavesPerSimd\": ", row.waves_per_simd);
  if (row.limited_by) {
    append_json_text(out, ", \"limitedBy\": ", *row.limited_by);
  } else {
    append_json_text(out, R"(, "limitedBy": null, "problem": )", row.problem.value_or(""));
  }
  out += '}';
}

// The table names the files only if several have kernels; otherwise the width is 0.
size_t file_column_width(const KernelList& list) {
  const Strings paths = list.files_with_kernels();
  if (paths.size() < 2) {
    return 0;
  }
  size_t longest = std::string_view("FILE").size();
  for (const std::string& path : paths) {
    longest = std::max(longest, printable(path).size());
  }
  return longest + 2;
}

void append_table_row(std::string& out, const api::KernelRow& row, size_t file_width) {
  const auto left = [&out](std::string_view text, size_t width) {
    out.append(text).append(width - std::min(width, text.size()), ' ');
  };
  left(row.target, 15);
  append_number(out += ' ', row.vgprs, "-", 5);
  append_number(out += ' ', row.agprs, "-", 6);
  append_number(out += ' ', row.sgprs, "-", 6);
  append_number(out += ' ', row.lds_bytes, "-", 7);
  append_number(out += ' ', row.scratch_bytes, "-", 8);
  append_number(out += row.dynamic_stack ? '+' : ' ', row.vgpr_spills, "-", 8);
  append_number(out += ' ', row.sgpr_spills, "-", 8);
  append_number(out += ' ', row.waves_per_simd, "-", 6);
  out += "  ";
  left(row.limited_by.value_or("-"), 11);
  if (file_width != 0) {
    left(is_plain_text(row.file) ? row.file : printable(row.file), file_width);
  }
  const std::string& name = row.demangled ? *row.demangled : row.name;
  if (is_plain_text(name)) {
    out += name;
  } else {
    out += printable(name);
  }
  out += '\n';
}

template <typename Append> void print_rows(const KernelList& list, Append append) {
  constexpr size_t block = size_t{64} << 10;
  api::KernelRow row;
  std::string out;
  for (size_t index = 0; index < list.size(); ++index) {
    list.fill(index, row);
    append(out, row, index);
    if (out.size() >= block) {
      print(out);
      out.clear();
    }
  }
  print(out);
}

} // namespace

void print_kernel_table(const KernelList& list) {
  const size_t file_width = file_column_width(list);
  std::string problem;
  print_rows(list, [&](std::string& out, const api::KernelRow& row, size_t index) {
    if (index == 0) {
      out += "TARGET          VGPRS  AGPRS  SGPRS     LDS  SCRATCH  VSPILLS  SSPILLS  WAVES  "
             "LIMIT      ";
      out += file_width != 0 ? fmt::format("{:{}}KERNEL\n", "FILE", file_width) : "KERNEL\n";
    }
    append_table_row(out, row, file_width);
    if (row.problem && problem.empty()) {
      problem = *row.problem;
    }
  });
  if (!problem.empty()) {
    tell("some kernels have no occupancy; for the first, " + problem);
  }
}

void print_kernel_json(const KernelList& list) {
  print("{\n  \"kernels\": [");
  print_rows(list, [](std::string& out, const api::KernelRow& row, size_t index) {
    append_json_row(out += index == 0 ? "\n" : ",\n", row);
  });
  print(list.size() == 0 ? "]" : "\n  ]");
  const Partial<api::KernelsResult> shortfalls{{}, list.errors};
  Json rest = parse_json(dump_json(result_to_json(shortfalls)), "the errors");
  rest.erase("kernels");
  for (const auto& [name, value] : rest.items()) {
    print(fmt::format(",\n  \"{}\": {}", name, dump_json(value)));
  }
  print("\n}\n");
}

} // namespace capsctl
