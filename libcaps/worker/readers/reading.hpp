// The state that the parsers share while one file on disk is read.
#pragma once

#include "binaries/contents.hpp"
#include "readers/bytes.hpp"

#include <functional>
#include <unordered_map>

namespace libcaps {

struct Reading {
  Strings kernel_targets; // the processors whose kernels are wanted, or k_every_target
  std::function<void(const BinaryFile&)> report;
  std::function<void(std::string_view path)> show_progress; // it also holds off the time limit

  // The file on disk, if there is one.
  int descriptor = -1;
  Bytes mapping;

  uint64_t unpacked = 0;
  uint64_t members = 0;
  uint64_t code_objects = 0;
  uint64_t kernels = 0;
  uint64_t nesting = 0;

  [[nodiscard]] bool wants_kernels(const Target& code) const;
  void count_unpacked(uint64_t size);

  // The first bytes of `part`. For a part of the file on disk they are copied, since a page fault
  // costs ten times as much, and a large library has a header in each of hundreds of pages.
  [[nodiscard]] std::string peek(Bytes part, size_t size) const;
};

// Gathers what the parsers find in one file, or in one member of a wheel.
class FileBuilder {
public:
  FileBuilder(Reading& shared, std::string path) : reading(shared), file{std::move(path)} {}

  // The bundle that the next code goes to. It is dropped if it gets none.
  void start_bundle(bool is_compressed = false, std::string key = "");

  // If its kernels are wanted, `image` must last until read_kernels().
  void add_code(CodeObject code, Bytes image, uint32_t dynamic_lds_bytes = 0);

  // Of all code that was added since the last call, on several threads.
  void read_kernels();

  // Forgets all but the first `count` bundles.
  void drop_bundles_after(size_t count);

  void show_progress() const { reading.show_progress(file.path); }
  BinaryFile finish();

  Reading& reading;
  BinaryFile file;

private:
  struct Waiting {
    size_t bundle;
    size_t code;
    Bytes image;
    uint32_t dynamic_lds_bytes;
  };

  uint32_t name_number(std::string_view symbol);
  void demangle_names();

  std::optional<Bundle> m_next_bundle;
  std::vector<Waiting> m_waiting;
  std::unordered_multimap<uint64_t, uint32_t> m_names_by_hash;
  uint64_t m_name_bytes = 0;
};

} // namespace libcaps
