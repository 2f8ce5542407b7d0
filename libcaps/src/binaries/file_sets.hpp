// Files that are made one for each target, of which a GPU needs only its own.
#pragma once

#include "binaries/contents.hpp"

namespace libcaps {

// The files of a set that are named for one processor.
struct Variant {
  // A GPU needs one file of each part. The files of a part differ in their features.
  using Part = std::vector<const BinaryFile*>;

  std::string processor;
  std::vector<Part> parts;
  Strings absent_files; // that a kernel folder should hold for this processor
};

// A file that belongs to no set is a set of its own.
struct FileSet {
  std::string path; // with a * for the processor, unless it is a file or a kernel folder
  bool is_per_target = false;
  std::vector<Variant> variants;
};

// The sets point into `files`.
std::vector<FileSet> file_sets(std::span<const BinaryFile> files);

// The last processor or family that the path names, such as "gfx90a" or "gfx11xx"; or "".
std::string_view processor_in_path(std::string_view path);

// What a GPU takes from one bundle.
struct Loaded {
  const BinaryFile* file;
  const Bundle* bundle;
  const CodeObject* code; // null if the bundle has none for it
};

struct Coverage {
  const Variant* variant = nullptr; // null if none is for the GPU; `bundles` is then those of all
  std::vector<Loaded> bundles;
  size_t lacking = 0;

  [[nodiscard]] size_t faults() const {
    return lacking + (variant != nullptr ? variant->absent_files.size() : 0);
  }
};

Coverage coverage_of(const FileSet& set, const Target& gpu);

} // namespace libcaps
