// The way of a question: the memo in this process, then capsd, then the store, then a worker.
#pragma once

#include "engine/services.hpp"
#include "model/answers.hpp"

#include <unordered_map>

namespace libcaps {

// How far a caller may go for an answer.
enum class Reach {
  cached, // throws NotCached instead of waiting for a worker
  safe,   // refuses sources that are not plain lines
  anything
};

struct NotCached : std::exception {};

// One toolchain, as its files were when it was found. Thread-safe, and usable after fork().
class Session {
public:
  Session(Toolchain toolchain, std::shared_ptr<Services> services)
      : m_toolchain(std::move(toolchain)), m_services(std::move(services)) {}

  [[nodiscard]] const Toolchain& toolchain() const { return m_toolchain; }

  // An answer or an error for each question. Throws if the toolchain can answer nothing at all.
  std::vector<Result<std::string>> ask(std::span<const Question> questions,
                                       Reach reach = Reach::anything);

  Description description(Reach reach = Reach::anything);

  // Whether its answers hold for as long as its files do. Not so for a wrapper.
  bool is_cacheable(Reach reach = Reach::anything);

private:
  class Inquiry;

  struct Memo {
    std::mutex mutex;
    std::unordered_map<std::string, std::string> answers;
    size_t bytes = 0;
    std::optional<Description> description;
  };

  Toolchain m_toolchain;
  std::shared_ptr<Services> m_services;
  PerProcess<Memo> m_memo;
};

} // namespace libcaps
