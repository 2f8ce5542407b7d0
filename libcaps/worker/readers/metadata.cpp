#include "readers/metadata.hpp"

#define MSGPACK_NO_BOOST
#include <algorithm>
#include <msgpack/null_visitor.hpp>
#include <msgpack/unpack.hpp>

namespace libcaps {
namespace {

constexpr int k_deepest_msgpack = 64;

// Takes the kernels as the parser passes them. Nine tenths of a note describe arguments, and
// building a tree of those would take most of the time of `kernels`.
class NoteVisitor : public msgpack::null_visitor {
public:
  explicit NoteVisitor(Metadata& metadata) : m_metadata(metadata) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): msgpack finds these by name
  bool start_map(uint32_t /*size*/) {
    if (++m_depth == k_kernel_depth && m_is_in_kernels) {
      check_limit(m_metadata.kernels.size(), k_most_kernels / 2, "kernels in a code object");
      m_metadata.kernels.emplace_back();
    }
    return m_depth < k_deepest_msgpack;
  }
  bool start_array(uint32_t /*size*/) {
    ++m_depth;
    return m_depth < k_deepest_msgpack && (m_depth != k_kernel_depth || !m_is_in_kernels);
  }
  bool end_map() { return --m_depth >= 0; }
  bool end_array() { return --m_depth >= 0; }
  bool start_map_key() { return m_is_key = true; }
  bool end_map_key() { return !(m_is_key = false); }

  bool visit_str(const char* start, uint32_t size) {
    if (m_depth <= k_kernel_depth) {
      take_text({start, size});
    }
    return true;
  }

  bool visit_boolean(bool value) {
    if (is_in_kernel() && m_key == ".uses_dynamic_stack") {
      m_metadata.kernels.back().usage.dynamic_stack = value;
    }
    return true;
  }

  bool visit_positive_integer(uint64_t value) {
    if (m_depth <= k_kernel_depth + 1 && m_depth >= k_kernel_depth && m_is_in_kernels) {
      take_number(static_cast<uint32_t>(std::min<uint64_t>(value, INT32_MAX)));
    }
    return true;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

private:
  static constexpr int k_kernel_depth = 3; // a map, in a list, in the note's map

  [[nodiscard]] bool is_in_kernel() const { return m_depth == k_kernel_depth && m_is_in_kernels; }

  void take_text(std::string_view text) {
    if (m_is_key) {
      m_key = text;
      m_is_in_kernels = m_depth == 1 ? text == "amdhsa.kernels" : m_is_in_kernels;
    } else if (m_depth == 1 && m_key == "amdhsa.target") {
      m_metadata.target = text;
    } else if (is_in_kernel() && m_key == ".name") {
      check_limit(text.size(), k_longest_name, "bytes in a kernel's name");
      m_metadata.kernels.back().name = text;
    } else if (is_in_kernel() && m_key == ".symbol") {
      m_metadata.kernels.back().symbol = text;
    }
  }

  void take_number(uint32_t value) {
    KernelUsage& usage = m_metadata.kernels.back().usage;
    if (m_depth != k_kernel_depth) {
      if (m_key == ".reqd_workgroup_size" && value != 0) { // a list of three factors
        const uint64_t so_far = usage.requires_workgroup ? usage.largest_workgroup : 1;
        usage.largest_workgroup =
            static_cast<uint32_t>(std::min<uint64_t>(so_far * value, INT32_MAX));
        usage.requires_workgroup = true;
      }
    } else if (m_key == ".vgpr_count") {
      usage.used_vgprs = value;
    } else if (m_key == ".agpr_count") {
      usage.agprs = value;
    } else if (m_key == ".sgpr_count") {
      usage.sgprs = value;
    } else if (m_key == ".group_segment_fixed_size") {
      usage.lds_bytes = value;
    } else if (m_key == ".private_segment_fixed_size") {
      usage.scratch_bytes = value;
    } else if (m_key == ".vgpr_spill_count") {
      usage.vgpr_spills = static_cast<int32_t>(value);
    } else if (m_key == ".sgpr_spill_count") {
      usage.sgpr_spills = static_cast<int32_t>(value);
    } else if (m_key == ".wavefront_size") {
      usage.wave = static_cast<uint8_t>(value);
    } else if (m_key == ".max_flat_workgroup_size" && !usage.requires_workgroup) {
      usage.largest_workgroup = value;
    }
  }

  Metadata& m_metadata;
  std::string_view m_key;
  int m_depth = 0;
  bool m_is_key = false;
  bool m_is_in_kernels = false;
};

using Node = msgpack::object;

// Its texts point into `bytes`.
msgpack::object_handle msgpack_tree(Bytes bytes, std::string_view what) {
  check_limit(bytes.size(), k_largest_index, fmt::format("bytes in {}", what));
  const size_t most = bytes.size(); // no list can have more items than that
  try {
    return msgpack::unpack(
        bytes.data(), bytes.size(), [](msgpack::type::object_type, size_t, void*) { return true; },
        nullptr, msgpack::unpack_limit(most, most, most, most, most, k_deepest_msgpack));
  } catch (const msgpack::unpack_error&) {
    damaged(fmt::format("{} is not MessagePack", what));
  }
}

std::span<const msgpack::object_kv> pairs_in(const Node& node) {
  return node.type == msgpack::type::MAP ? std::span(node.via.map.ptr, node.via.map.size)
                                         : std::span<msgpack::object_kv>();
}

std::span<const Node> items_in(const Node& node) {
  return node.type == msgpack::type::ARRAY ? std::span(node.via.array.ptr, node.via.array.size)
                                           : std::span<Node>();
}

std::string_view text_in(const Node& node) {
  return node.type == msgpack::type::STR ? std::string_view(node.via.str.ptr, node.via.str.size)
                                         : "";
}

const Node& child_of(const Node& node, std::string_view key) {
  static const Node none;
  const auto pairs = pairs_in(node);
  const auto found =
      std::ranges::find(pairs, key, [](const auto& pair) { return text_in(pair.key); });
  return found != pairs.end() ? found->val : none;
}

uint64_t number_in(const Node& node, std::string_view key) {
  const Node& child = child_of(node, key);
  if (child.type != msgpack::type::POSITIVE_INTEGER) {
    damaged(fmt::format("its index lacks the number `{}`", key));
  }
  return child.via.u64;
}

void add_placeholders(const Node& node, Strings& names) {
  if (text_in(child_of(node, "type")) == "Placeholder") {
    check_limit(names.size(), 4 * k_most_needed, "files named in an index");
    names.emplace_back(text_in(child_of(node, "value")));
  }
  for (const msgpack::object_kv& pair : pairs_in(node)) {
    add_placeholders(pair.val, names);
  }
  for (const Node& item : items_in(node)) {
    add_placeholders(item, names);
  }
}

} // namespace

void add_metadata(Bytes note, Metadata& metadata) {
  NoteVisitor visitor(metadata);
  if (!msgpack::parse(note.data(), note.size(), visitor)) {
    damaged("the metadata of its kernels is malformed");
  }
}

Strings placeholders_in(Bytes index) {
  const msgpack::object_handle tree = msgpack_tree(index, "an index of Tensile's");
  if (tree->type != msgpack::type::MAP) {
    damaged("it is no index of Tensile's");
  }
  Strings names;
  add_placeholders(*tree, names);
  return names;
}

void read_kpack_reference(Bytes section, BinaryFile& file) {
  const msgpack::object_handle tree = msgpack_tree(section, "a reference to kpack archives");
  file.kpack_name = text_in(child_of(*tree, "kernel_name"));
  for (const Node& path : items_in(child_of(*tree, "kpack_search_paths"))) {
    check_limit(file.kpack_paths.size(), k_most_needed, "paths of kpack archives");
    file.kpack_paths.emplace_back(text_in(path));
  }
  if (file.kpack_name.empty() || file.kpack_paths.empty()) {
    damaged("its reference to kpack archives names none");
  }
}

KpackIndex read_kpack_index(Bytes bytes) {
  const msgpack::object_handle tree = msgpack_tree(bytes, "a kpack index");
  const Node& table = child_of(*tree, "toc");
  if (table.type != msgpack::type::MAP) {
    damaged("its index has no table of contents");
  }
  KpackIndex index;
  for (const auto& [key, targets] : pairs_in(table)) {
    for (const auto& [target, entry] : pairs_in(targets)) {
      index.bundles[std::string(text_in(key))].push_back(
          {std::string(text_in(target)), number_in(entry, "ordinal")});
    }
  }
  const std::string_view scheme = text_in(child_of(*tree, "compression_scheme"));
  if (!scheme.empty() && scheme != "none" && scheme != "zstd-per-kernel") {
    unreadable("code that is compressed by " + quote(scheme));
  }
  if (scheme != "none" && !child_of(*tree, "zstd_offset").is_nil()) {
    index.zstd_offset = number_in(*tree, "zstd_offset");
  }
  for (const Node& blob : items_in(child_of(*tree, "blobs"))) {
    index.blobs.emplace_back(number_in(blob, "offset"), number_in(blob, "size"));
  }
  return index;
}

} // namespace libcaps
