#include "engine/job.hpp"

#include "support/fields.hpp"
#include "support/file.hpp"

namespace libcaps {

std::string Job::encoded() const {
  FieldWriter row;
  row.number(number).number(round_size);
  row.number(static_cast<uint64_t>(kind)).text(target).number(wave64 ? 1 : 0);
  row.text(toolchain.encoded()).text(folder).text(options.encoded());
  return row.texts(texts).take(); // last, so that a large source is copied only once
}

Job Job::decode(std::string_view message) {
  FieldReader row(message);
  const auto text = [&row] { return std::string(row.text()); };
  return {row.number(),
          row.number(),
          static_cast<Question::Kind>(row.number()),
          text(),
          row.number() != 0,
          Description::decode(row.text()),
          text(),
          AssemblerOptions::decode(row.text()),
          row.texts()};
}

std::string JobReply::encoded() const {
  return FieldWriter().number(number).number(status).texts(answers).take();
}

JobReply JobReply::decode(std::string_view message) {
  FieldReader row(message);
  return {row.number(), static_cast<caps_status>(row.number()), row.texts()};
}

Transfer Channel::send(std::string_view message, Deadline deadline) const {
  // A short message goes in one piece, to wake its reader only once. A long one is not copied.
  const std::string_view start = message.substr(0, size_t{1} << 16);
  const Transfer result =
      send_all(m_socket, FieldWriter().number(message.size()).take().append(start), deadline);
  return result == Transfer::done ? send_all(m_socket, message.substr(start.size()), deadline)
                                  : result;
}

Transfer Channel::receive(std::string& message, Deadline deadline) {
  while (true) {
    if (const size_t colon = m_received.find(':'); colon != std::string::npos) {
      const uint64_t size = FieldReader(m_received).number();
      if (m_received.size() - colon > size) {
        // The buffer becomes the message, so that a large one is neither copied nor kept.
        message = std::exchange(m_received, m_received.substr(colon + 1 + size));
        message.resize(colon + 1 + size);
        message.erase(0, colon + 1);
        return Transfer::done;
      }
      m_received.reserve(std::min<uint64_t>(colon + 1 + size, k_largest_input));
    }
    if (const Transfer result = receive_some(m_socket, m_received, deadline);
        result != Transfer::done) {
      return result;
    }
  }
}

} // namespace libcaps
