#include "readers/reading.hpp"

#include "binaries/code_choice.hpp"
#include "binaries/reader_protocol.hpp"
#include "parallel.hpp"
#include "readers/code_object.hpp"
#include "readers/unpack.hpp"
#include "support/process.hpp"

#include <algorithm>
#include <atomic>
#include <cxxabi.h>
#include <mutex>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr size_t k_most_threads = 8;

// A thread is started only for each `per_thread` of the items.
size_t threads_for(size_t items, size_t per_thread) {
  return std::min({items / per_thread, usable_processors(), k_most_threads});
}

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {
    return "";
  }
  const std::unique_ptr<char, decltype(&free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
  return text && strlen(text.get()) <= k_longest_name ? text.get() : "";
}

} // namespace

bool Reading::wants_kernels(const Target& code) const {
  return std::ranges::any_of(kernel_targets, [&](const std::string& processor) {
    return processor == k_every_target || is_for_processor(code, {processor});
  });
}

void Reading::count_unpacked(uint64_t size) {
  check_limit(unpacked += size, k_unpacked_allowance + (mapping.size() * k_unpacked_per_byte),
              "unpacked bytes for a file of its size");
}

std::string Reading::peek(Bytes part, size_t size) const {
  std::string start(std::min(size, part.size()), '\0');
  const auto offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(mapping.data());
  if (descriptor < 0 || offset >= mapping.size()) {
    part.copy(start.data(), start.size());
  } else if (pread(descriptor, start.data(), start.size(), static_cast<off_t>(offset)) !=
             std::ssize(start)) {
    throw Error(CAPS_SYSTEM_ERROR, "it shrank or failed while it was read");
  }
  return start;
}

void FileBuilder::start_bundle(bool is_compressed, std::string key) {
  m_next_bundle = {{}, is_compressed, std::move(key)};
}

void FileBuilder::add_code(CodeObject code, Bytes image, uint32_t dynamic_lds_bytes) {
  check_limit(++reading.code_objects, k_most_code_objects, "code objects");
  if (m_next_bundle) {
    file.bundles.push_back(std::move(*m_next_bundle));
    m_next_bundle.reset();
    show_progress();
  }
  std::vector<CodeObject>& entries = file.bundles.back().code;
  check_limit(entries.size() + 1, k_most_bundle_entries, "entries in a bundle");
  if (code.form == CodeObject::Form::machine_code && reading.wants_kernels(code.target)) {
    m_waiting.push_back({file.bundles.size() - 1, entries.size(), image, dynamic_lds_bytes});
  }
  entries.push_back(std::move(code));
}

uint32_t FileBuilder::name_number(std::string_view symbol) {
  const uint64_t hash = std::hash<std::string_view>()(symbol);
  for (auto [known, end] = m_names_by_hash.equal_range(hash); known != end; ++known) {
    if (file.kernel_names[known->second].symbol == symbol) {
      return known->second;
    }
  }
  constexpr size_t overhead = 128; // so that a great many short names reach the limit too
  check_limit(m_name_bytes += symbol.size() + overhead, k_most_name_bytes,
              "bytes of kernels' names");
  file.kernel_names.push_back({std::string(symbol)});
  return m_names_by_hash.emplace(hash, file.kernel_names.size() - 1)->second;
}

void FileBuilder::read_kernels() {
  const std::vector<Waiting> all = std::exchange(m_waiting, {});
  std::mutex mutex;
  in_parallel(all.size(), threads_for(all.size(), 4), [&](size_t index) {
    const Waiting& waiting = all[index];
    CodeObject& code = file.bundles[waiting.bundle].code[waiting.code];
    std::vector<NamedKernel> kernels = kernels_of(waiting.image, code.target);
    const std::scoped_lock lock(mutex);
    check_limit(reading.kernels += kernels.size(), k_most_kernels, "kernels");
    code.kernels.reserve(kernels.size());
    for (NamedKernel& kernel : kernels) {
      kernel.usage.name = name_number(kernel.name);
      kernel.usage.lds_bytes += waiting.dynamic_lds_bytes;
      code.kernels.push_back(kernel.usage);
    }
    code.kernels_were_read = true;
    show_progress();
  });
}

void FileBuilder::drop_bundles_after(size_t count) {
  file.bundles.resize(count);
  m_waiting.clear();
}

// A name can be made to grow without end as it is demangled, so that is done in this process too.
void FileBuilder::demangle_names() {
  std::atomic<uint64_t> bytes = m_name_bytes;
  const size_t count = file.kernel_names.size();
  in_parallel(count, threads_for(count, 1000), [&](size_t index) {
    KernelName& name = file.kernel_names[index];
    if (bytes < k_most_name_bytes) { // the rest stay mangled, which is better than no answer
      name.demangled = demangled(name.symbol);
      bytes += name.demangled.size();
    }
  });
}

BinaryFile FileBuilder::finish() {
  read_kernels();
  if (m_name_bytes > k_most_name_bytes / 16) {
    Unpacked::free_spare_memory();
  }
  demangle_names();
  return std::move(file);
}

} // namespace libcaps
