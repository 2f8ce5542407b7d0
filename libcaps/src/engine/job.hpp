// The messages between a worker and the process that started it.
#pragma once

#include "engine/question.hpp"
#include "model/answers.hpp"
#include "support/socket.hpp"

namespace libcaps {

// Questions that differ only in their text.
struct Job {
  uint64_t number = 0;
  uint64_t round_size = 0; // how many jobs the host sends before it waits for all their replies
  Question::Kind kind = Question::Kind::description;
  std::string target;
  bool wave64 = false;
  Description toolchain; // as the host knows it, so that a worker need not ask or remember
  std::string folder;    // where a source's .include starts
  AssemblerOptions options;
  Strings texts;

  [[nodiscard]] std::string encoded() const;
  static Job decode(std::string_view message);
};

struct JobReply {
  uint64_t number = 0;
  caps_status status = CAPS_OK;
  Strings answers; // one for each text, or else the error's message

  [[nodiscard]] std::string encoded() const;
  static JobReply decode(std::string_view message);
};

// Messages over a stream socket, each with its length in front.
class Channel {
public:
  explicit Channel(int socket) : m_socket(socket) {}

  [[nodiscard]] Transfer send(std::string_view message, Deadline deadline) const;
  Transfer receive(std::string& message, Deadline deadline);

private:
  int m_socket;
  std::string m_received;
};

} // namespace libcaps
