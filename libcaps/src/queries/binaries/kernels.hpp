#pragma once

#include "queries/binaries/read.hpp"

namespace libcaps {

// The answer to `kernels`, as places in what was read. A large library has a hundred thousand
// kernels with long names, so capsctl prints from this and never holds their rows at once.
class KernelList {
public:
  KernelList(Context& context, const api::KernelsRequest& request);

  [[nodiscard]] size_t size() const { return m_items.size(); }

  // Their paths, whether or not the filters left any of their kernels.
  [[nodiscard]] Strings files_with_kernels() const;

  // Overwrites all of `row`, whose texts keep their memory.
  void fill(size_t index, api::KernelRow& row) const;

  Errors errors;

private:
  // A code object, and the chip on which it would run.
  struct Source {
    const BinaryFile* file;
    const CodeObject* code;
    const Target* chip;
    std::string target;
  };

  struct Item {
    uint32_t source;
    const KernelUsage* kernel;
  };

  void add_loaded_by(const Gpu& gpu);
  void add_source(const BinaryFile& file, const CodeObject& code, const Target& chip);
  void check_workgroup() const;
  void select(const api::KernelsRequest& request);
  void sort_by(std::string_view key);
  [[nodiscard]] uint32_t workgroup_of(const KernelUsage& kernel) const;
  [[nodiscard]] Result<caps_occupancy_result> occupancy(const Item& item) const;

  uint32_t m_workgroup;
  std::vector<Gpu> m_gpus;
  Binaries m_binaries;
  std::map<std::string, Target> m_chips;
  std::vector<Source> m_sources;
  std::vector<Item> m_items;
};

} // namespace libcaps
