#include "model/json_view.hpp"

#include "support/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace libcaps {
namespace {

class JsonWriter {
public:
  explicit JsonWriter(int indent) : m_indent(indent) {}

  void write(const JsonView& view, int depth) {
    if (view.type == CAPS_ARRAY || view.type == CAPS_OBJECT) {
      write_items(view, depth);
    } else if (view.type == CAPS_STRING) {
      write_string(*std::get<const std::string*>(view.value));
    } else if (const auto* real = std::get_if<double>(&view.value)) {
      m_text += dump_json(Json(*real));
    } else if (view.type == CAPS_NUMBER) {
      m_text += std::to_string(std::get<int64_t>(view.value));
    } else if (view.type == CAPS_BOOLEAN) {
      m_text += std::get<int64_t>(view.value) != 0 ? "true" : "false";
    } else {
      m_text += "null";
    }
  }

  std::string take() { return std::move(m_text); }

private:
  void write_items(const JsonView& view, int depth) {
    const bool is_object = view.type == CAPS_OBJECT;
    m_text += is_object ? '{' : '[';
    for (const JsonView& item : view.items) {
      m_text.append(&item == view.items.data() ? 0 : 1, ',');
      start_line(depth + 1);
      if (is_object) {
        write_string(item.name);
        m_text += m_indent < 0 ? ":" : ": ";
      }
      write(item, depth + 1);
    }
    if (!view.items.empty()) {
      start_line(depth);
    }
    m_text += is_object ? '}' : ']';
  }

  // Nearly every text is plain ASCII. The library escapes the others.
  void write_string(std::string_view text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) {
      (m_text += '"').append(text) += '"';
    } else {
      m_text += dump_json(Json(text));
    }
  }

  void start_line(int depth) {
    if (m_indent >= 0) {
      (m_text += '\n').append(static_cast<size_t>(depth) * static_cast<size_t>(m_indent), ' ');
    }
  }

  int m_indent;
  std::string m_text;
};

} // namespace

const JsonView* JsonView::member(std::string_view wanted) const {
  if (type != CAPS_OBJECT) {
    return nullptr;
  }
  const auto found = std::ranges::lower_bound(
      items, wanted, {}, [](const JsonView& item) { return std::string_view(item.name); });
  return found != items.end() && found->name == wanted ? &*found : nullptr;
}

std::string dump_json(const JsonView& view, int indent) {
  JsonWriter writer(indent);
  writer.write(view, 0);
  return writer.take();
}

} // namespace libcaps
