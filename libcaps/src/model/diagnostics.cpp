#include "model/diagnostics.hpp"

#include <algorithm>
#include <array>

namespace libcaps {
namespace {

constexpr size_t k_longest_message = 500;

struct Heading {
  std::string_view file;
  size_t line = 0;
  size_t column = 0;
  std::string_view severity;
  std::string_view message;
};

std::optional<size_t> take_last_number(std::string_view& place) {
  const size_t colon = place.rfind(':');
  const auto number =
      colon == std::string_view::npos ? std::nullopt : parse_number(place.substr(colon + 1));
  if (number) {
    place = place.substr(0, colon);
  }
  return number;
}

std::optional<Heading> parse_heading(std::string_view text) {
  for (size_t at = text.find(": "); at != std::string_view::npos; at = text.find(": ", at + 1)) {
    const std::string_view rest = text.substr(at + 2);
    for (const std::string_view severity : {"error: ", "warning: ", "note: "}) {
      if (!rest.starts_with(severity)) {
        continue;
      }
      Heading heading{text.substr(0, at), 0, 0, severity, rest.substr(severity.size())};
      const auto last = take_last_number(heading.file);
      if (!last) {
        return std::nullopt;
      }
      const auto first = take_last_number(heading.file);
      heading.line = first.value_or(*last);
      heading.column = first ? *last : 0;
      return heading;
    }
  }
  return std::nullopt;
}

bool is_caret_line(std::string_view text) {
  return contains(text, "^") && text.find_first_not_of(" \t~^") == std::string_view::npos;
}

// A place in another file has no field of its own, so it goes into the message.
std::string message_of(const Heading& heading, bool is_in_source) {
  if (is_in_source || heading.file.starts_with('<')) {
    return ascii_message(heading.message);
  }
  return ascii_message(fmt::format("{}:{}: {}", heading.file, heading.line, heading.message));
}

} // namespace

std::string ascii_message(std::string_view message) {
  std::string text = printable(trim(message).substr(0, k_longest_message));
  std::ranges::replace_if(text, [](unsigned char c) { return c > 0x7f; }, '?');
  return text;
}

std::vector<Diagnostic> parse_diagnostics(std::string_view log, std::string_view source_name) {
  std::vector<Diagnostic> diagnostics;
  const std::vector<std::string_view> lines = split_lines(log);
  for (size_t at = 0; at < lines.size(); ++at) {
    const std::optional<Heading> heading = parse_heading(lines[at]);
    if (!heading) {
      continue;
    }
    // The echo of the source line is skipped, because it could be made to look like a diagnostic.
    if (at + 2 < lines.size() && is_caret_line(lines[at + 2]) && heading->column > 0) {
      at += 2;
    }
    const bool is_ours = heading->file.ends_with(source_name);
    const bool is_included = heading->file.starts_with("/proc/");
    const bool is_in_source = is_ours || is_included;
    const auto place = [&](Diagnostic& diagnostic) {
      if (is_in_source) {
        diagnostic.line = heading->line;
        diagnostic.included.file = is_included ? heading->file : "";
      }
    };
    if (heading->severity == "note: ") {
      // A macro may include a file, and then the line in that file says more than the invocation.
      if (!diagnostics.empty() && diagnostics.back().included.file.empty() &&
          contains(heading->message, "macro instantiation")) {
        place(diagnostics.back());
      }
      continue;
    }
    // The triple is our choice, so a warning about it says nothing about the source.
    if (!is_in_source && heading->severity == "warning: " && contains(heading->message, "triple")) {
      continue;
    }
    diagnostics.push_back({0, heading->severity == "error: ", message_of(*heading, is_in_source)});
    place(diagnostics.back());
  }
  return diagnostics;
}

} // namespace libcaps
