// The way of a question: the memo in this process, then capsd, then the store, then a worker.
#pragma once

#include "engine/engine.hpp"
#include "model/answers.hpp"

#include <atomic>
#include <unordered_map>

namespace libcaps {

// An answer or an error for each question.
using Answers = std::vector<Result<std::string>>;

// One toolchain, as its files were when it was found. Thread-safe, and usable after fork().
class Session {
public:
  Session(Toolchain toolchain, std::shared_ptr<Engine> engine)
      : m_toolchain(std::move(toolchain)), m_engine(std::move(engine)) {}

  [[nodiscard]] const Toolchain& toolchain() const { return m_toolchain; }

  // Both throw if the toolchain can answer nothing at all.
  Answers ask(std::span<const Question> questions);
  Description description();

  // The same, or nothing if that would take a worker.
  std::optional<Answers> ask_caches(std::span<const Question> questions);
  std::optional<Description> cached_description();

  // The session of the clang beside this toolchain, found again if its files have changed. Throws
  // CAPS_NO_TOOLCHAIN.
  std::shared_ptr<Session> compiler();

  // False once the toolchain has proved to be a wrapper. What that runs may change unseen, so the
  // answers in this session's memo must serve no later call.
  bool is_reusable();

private:
  class Lookup;

  struct Memo {
    std::mutex mutex;
    std::unordered_map<std::string, std::string> answers;
    size_t bytes = 0;
    std::optional<Description> description;
    std::string content_scope;
    std::atomic<bool> has_used_store = false;
    std::shared_ptr<Session> compiler;
  };

  Answers work_out(const Description& described, std::vector<const Question*> questions);
  std::optional<Description> remembered_description();
  Description remember_description(const Answers& answers);

  Toolchain m_toolchain;
  std::shared_ptr<Engine> m_engine;
  PerProcess<Memo> m_memo;
};

} // namespace libcaps
