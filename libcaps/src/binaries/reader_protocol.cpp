#include "binaries/reader_protocol.hpp"

#include "support/fields.hpp"

#include <cstring>

namespace libcaps {
namespace {

// A message starts with its kind and the size of its body.
constexpr size_t k_reader_header_size = 1 + sizeof(uint32_t);

} // namespace

std::string encode(std::span<const ReaderJob> jobs) {
  FieldWriter row;
  for (const ReaderJob& job : jobs) {
    row.number(static_cast<uint64_t>(job.kind)).text(job.path).number(job.is_named ? 1 : 0);
    row.texts(job.folders).number(job.machine);
  }
  return row.take();
}

std::vector<ReaderJob> decode_reader_jobs(std::string_view text) {
  std::vector<ReaderJob> jobs;
  for (FieldReader row(text); !row.done();) {
    jobs.push_back({static_cast<ReaderJob::Kind>(row.number()), std::string(row.text()),
                    row.number() != 0, row.texts(), static_cast<uint32_t>(row.number())});
  }
  return jobs;
}

std::string encode(std::span<const FolderEntry> entries) {
  FieldWriter row;
  for (const FolderEntry& entry : entries) {
    row.text(entry.path).number(static_cast<uint64_t>(entry.kind)).number(entry.is_link ? 1 : 0);
    row.number(entry.identity.first).number(entry.identity.second);
  }
  return row.take();
}

std::vector<FolderEntry> decode_folder_entries(std::string_view text) {
  std::vector<FolderEntry> entries;
  for (FieldReader row(text); !row.done();) {
    entries.push_back({std::string(row.text()),
                       static_cast<FolderEntry::Kind>(row.number()),
                       row.number() != 0,
                       {row.number(), row.number()}});
  }
  return entries;
}

Transfer ReaderChannel::send(ReaderMessage kind, std::string_view body, Deadline deadline) {
  constexpr size_t worth_copying = 1 << 16; // to save a system call
  const auto size = static_cast<uint32_t>(body.size());
  m_unsent += static_cast<char>(kind);
  m_unsent.append(reinterpret_cast<const char*>(&size), sizeof size);
  m_unsent.append(body.substr(0, worth_copying));
  if (kind == ReaderMessage::file && m_unsent.size() < worth_copying) {
    return Transfer::done;
  }
  const Transfer sent = send_all(m_socket, std::exchange(m_unsent, {}), deadline);
  return sent == Transfer::done && body.size() > worth_copying
             ? send_all(m_socket, body.substr(worth_copying), deadline)
             : sent;
}

Transfer ReaderChannel::receive(ReaderMessage& kind, std::string_view& body, Deadline deadline) {
  for (;;) {
    const std::string_view rest = std::string_view(m_received).substr(m_used);
    uint32_t size = 0;
    if (rest.size() >= k_reader_header_size) {
      std::memcpy(&size, &rest[1], sizeof size);
      if (rest.size() - k_reader_header_size >= size) {
        kind = static_cast<ReaderMessage>(rest[0]);
        body = rest.substr(k_reader_header_size, size);
        m_used += k_reader_header_size + size;
        return Transfer::done;
      }
    }
    m_received.erase(0, std::exchange(m_used, 0));
    if (size > m_received.capacity()) {
      m_received.reserve(size + size / 8);
    }
    if (const Transfer got = receive_some(m_socket, m_received, deadline); got != Transfer::done) {
      return got;
    }
  }
}

} // namespace libcaps
