#include "engine/content_scope.hpp"

#include "engine/question.hpp"
#include "support/hash.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr std::string_view k_content_key = "content";

std::optional<std::string> read_row(Store& store, const std::string& scope, std::string_view key) {
  Entry entry{std::string(key)};
  store.read(scope, std::array{&entry});
  return entry.answer;
}

void write_row(Store& store, const std::string& scope, std::string_view key, std::string answer) {
  Entry entry{std::string(key), std::move(answer)};
  store.write(scope, std::array{&entry});
}

// The file is read, not mapped: one that an upgrade truncates would give the host SIGBUS.
std::string digest_of_file(const ToolchainFile& file) {
  const FileStep step(file.path);
  const Fd input(open(file.path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string piece(size_t{256} << 10, '\0');
  std::string digests;
  for (uint64_t left = file.stamp.size(); left > 0;) {
    const size_t size = std::min<uint64_t>(left, piece.size());
    if (TEMP_FAILURE_RETRY(read(input.get(), piece.data(), size)) != static_cast<ssize_t>(size)) {
      return "";
    }
    digests += digest({piece.data(), size});
    left -= size;
    FileStep::note_progress();
  }
  return digest(digests);
}

} // namespace

std::string recorded_content_scope(Store& store, const Toolchain& toolchain) {
  return read_row(store, toolchain.fingerprint, k_content_key).value_or("");
}

bool has_seen_likeness(Store& store, const Toolchain& toolchain) {
  return read_row(store, digest(toolchain.likeness), k_content_key).has_value();
}

ContentHashing::ContentHashing(const Toolchain& toolchain) : m_toolchain(toolchain) {
  for (const ToolchainFile& file : toolchain.files) {
    const auto result = std::make_shared<std::string>();
    m_files.push_back(
        {result, {FileTimeLimit::current(), [result, file] { *result = digest_of_file(file); }}});
  }
}

void ContentHashing::record(Store& store) {
  std::string facts = m_toolchain.likeness;
  for (auto& [result, thread] : m_files) {
    thread.wait();
    if (result->empty()) {
      return;
    }
    facts += " " + *result;
  }
  if (!m_toolchain.files_unchanged()) {
    return;
  }
  const std::string scope = digest(facts);
  write_row(store, m_toolchain.fingerprint, k_content_key, scope);
  write_row(store, digest(m_toolchain.likeness), k_content_key, "");

  // The description is kept under both, so that a restored cache needs no worker for it.
  const std::string key = Question{Question::Kind::description}.key();
  if (auto saved = read_row(store, scope, key)) {
    write_row(store, m_toolchain.fingerprint, key, std::move(*saved));
  } else if (auto own = read_row(store, m_toolchain.fingerprint, key)) {
    write_row(store, scope, key, std::move(*own));
  }
}

} // namespace libcaps
