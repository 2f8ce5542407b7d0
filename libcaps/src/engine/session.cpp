#include "engine/session.hpp"

#include "engine/workers/dispatch.hpp"
#include "support/hash.hpp"
#include "support/scope_exit.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_memo_bytes = size_t{1} << 20;
constexpr size_t k_memo_overhead = 100; // of each entry
constexpr Duration k_longest_wait_for_turn{5000};

} // namespace

// One call of ask(). Each step answers what it can, and leaves the rest open for the next.
class Session::Inquiry {
public:
  Inquiry(Session& session, std::span<const Question> questions, Reach reach)
      : m_session(session), m_toolchain(session.m_toolchain), m_services(*session.m_services),
        m_store(m_toolchain.is_cacheable ? m_services.store() : nullptr), m_questions(questions),
        m_reach(reach), m_entries(questions.size()), m_errors(questions.size()),
        m_original(questions.size()) {
    std::unordered_map<std::string_view, size_t> seen(questions.size());
    for (size_t index = 0; index < questions.size(); ++index) {
      m_original[index] = index;
      if (questions[index].is_safe()) {
        m_entries[index].key = questions[index].key();
        m_original[index] = seen.try_emplace(m_entries[index].key, index).first->second;
        if (m_original[index] == index) {
          m_open.push_back(&m_entries[index]);
        }
      } else if (reach == Reach::anything) {
        m_uncached.push_back(&m_entries[index]);
      } else {
        throw Error(CAPS_BAD_INPUT,
                    "the daemon assembles only plain instruction lines, and {} is not one; use "
                    "libcaps or capsctl for it",
                    quote(questions[index].text));
      }
    }
  }

  std::vector<Result<std::string>> run() {
    recall();
    const std::vector<Entry*> unremembered = m_open;
    ask_daemon();
    read_store();
    if (!m_open.empty() || !m_uncached.empty()) {
      if (m_reach == Reach::cached) {
        throw NotCached();
      }
      const ScopeExit count([this] { m_services.count(m_counters, m_store != nullptr); });
      work_out();
    } else {
      m_services.count(m_counters, m_read_store);
    }
    remember(unremembered);

    std::vector<Result<std::string>> results;
    results.reserve(m_entries.size());
    for (const size_t index : m_original) {
      const auto& error = m_errors[index];
      results.push_back(error ? Result<std::string>(*error) : m_entries[index].answer.value_or(""));
    }
    return results;
  }

private:
  [[nodiscard]] size_t index_of(const Entry* entry) const {
    return static_cast<size_t>(entry - m_entries.data());
  }

  size_t close_answered() {
    return std::erase_if(
        m_open, [this](const Entry* entry) { return entry->answer || m_errors[index_of(entry)]; });
  }

  void recall() {
    Memo& memo = m_session.m_memo.get();
    const std::lock_guard lock(memo.mutex);
    for (Entry* entry : m_open) {
      if (const auto found = memo.answers.find(entry->key); found != memo.answers.end()) {
        entry->answer = found->second;
      }
    }
    m_counters.hits += close_answered();
  }

  void remember(std::span<Entry* const> entries) {
    if (entries.size() * k_memo_overhead > k_memo_bytes) {
      return;
    }
    Memo& memo = m_session.m_memo.get();
    const std::lock_guard lock(memo.mutex);
    for (const Entry* entry : entries) {
      if (memo.bytes > k_memo_bytes) {
        memo.answers.clear();
        memo.bytes = 0;
      }
      if (entry->answer && memo.answers.emplace(entry->key, *entry->answer).second) {
        memo.bytes += entry->key.size() + entry->answer->size() + k_memo_overhead;
      }
    }
  }

  void ask_daemon() {
    DaemonClient* daemon = m_store != nullptr && !m_open.empty() ? m_services.daemon() : nullptr;
    if (daemon == nullptr) {
      return;
    }
    std::vector<std::string_view> keys;
    keys.reserve(m_open.size());
    for (const Entry* entry : m_open) {
      keys.push_back(entry->key);
    }
    auto answers = daemon->ask(m_toolchain.fingerprint, keys);
    for (size_t index = 0; index < keys.size(); ++index) {
      m_open[index]->answer = std::move(answers[index]);
    }
    close_answered();
  }

  void read_store() {
    if (m_store != nullptr && !m_open.empty()) {
      m_store->read(m_toolchain.fingerprint, m_open);
      m_counters.hits += close_answered();
      m_read_store = true;
    }
  }

  void work_out() {
    const bool describes =
        m_questions.size() == 1 && m_questions[0].kind == Question::Kind::description;
    const Description description = describes ? Description() : m_session.description();
    if (!describes) {
      refuse_unknown_targets(description);
    }
    bool is_stored = m_store != nullptr && description.is_self_contained && !m_open.empty();
    std::optional<ProbeLock> turn;
    if (is_stored) {
      turn.emplace(m_store->shared_folder(), checksum(m_toolchain.fingerprint + m_open[0]->key));
      const Deadline deadline = Clock::now() + k_longest_wait_for_turn;
      for (bool is_mine = false; !is_mine && !m_open.empty();) {
        is_mine = turn->lock_or_wait(deadline);
        read_store();
      }
    }
    std::vector<Entry*> entries = m_open;
    entries.insert(entries.end(), m_uncached.begin(), m_uncached.end());
    const auto place = [this](const Entry* entry) {
      return std::pair(m_questions[index_of(entry)].mode(), entry);
    };
    if (!std::ranges::is_sorted(entries, {}, place)) {
      std::ranges::sort(entries, {}, place); // those that can share a run, together
    }
    ask_worker(entries, description);

    std::erase_if(m_open, [](const Entry* entry) { return !entry->answer; });
    if (describes && !m_open.empty()) {
      is_stored =
          is_stored && Description::decode(m_open[0]->answer.value_or("")).is_self_contained;
    }
    if (is_stored && !m_open.empty()) {
      m_store->write(m_toolchain.fingerprint, m_open);
    }
  }

  // libLLVM would only warn, and then assemble for some other generation.
  void refuse_unknown_targets(const Description& description) {
    const auto is_refused = [&](const Entry* entry) {
      const std::string_view target = m_questions[index_of(entry)].target;
      const std::string_view processor = target.substr(0, target.find(':'));
      if (target.empty() || description.knows(processor)) {
        return false;
      }
      m_errors[index_of(entry)] =
          Error(CAPS_UNSUPPORTED_TARGET, "the toolchain {} does not know {}", m_toolchain.path,
                processor);
      return true;
    };
    std::erase_if(m_open, is_refused);
    std::erase_if(m_uncached, is_refused);
  }

  void ask_worker(std::span<Entry* const> entries, const Description& description) {
    if (entries.empty()) {
      return;
    }
    std::vector<const Question*> questions;
    questions.reserve(entries.size());
    for (const Entry* entry : entries) {
      questions.push_back(&m_questions[index_of(entry)]);
    }
    const Deadline start = Clock::now();
    const auto answers = dispatch(m_services.workers(), m_toolchain, description, questions);
    for (size_t at = 0; at < entries.size(); ++at) {
      if (const Error* error = answers[at].error()) {
        m_errors[index_of(entries[at])] = *error;
        ++m_counters.failures;
      } else {
        entries[at]->answer = answers[at].value();
      }
      m_counters.probes += questions[at]->kind == Question::Kind::probes ? 1 : 0;
    }
    m_counters.misses += entries.size();
    m_counters.probe_calls += 1;
    m_counters.probe_microseconds += static_cast<uint64_t>(
        std::chrono::floor<std::chrono::microseconds>(Clock::now() - start).count());
  }

  Session& m_session;
  const Toolchain& m_toolchain;
  Services& m_services;
  Store* m_store;
  std::span<const Question> m_questions;
  Reach m_reach;
  std::vector<Entry> m_entries;
  std::vector<std::optional<Error>> m_errors;
  std::vector<size_t> m_original; // for each question, the first that is the same
  std::vector<Entry*> m_open;
  std::vector<Entry*> m_uncached;
  Counters m_counters;
  bool m_read_store = false;
};

std::vector<Result<std::string>> Session::ask(std::span<const Question> questions, Reach reach) {
  return Inquiry(*this, questions, reach).run();
}

Description Session::description(Reach reach) {
  Memo& memo = m_memo.get();
  std::unique_lock lock(memo.mutex);
  if (!memo.description) {
    lock.unlock();
    const Question question;
    Description described = Description::decode(ask({&question, 1}, reach)[0].value());
    lock.lock();
    memo.description = std::move(described);
  }
  return *memo.description;
}

bool Session::is_cacheable(Reach reach) {
  return m_toolchain.is_cacheable && description(reach).is_self_contained;
}

} // namespace libcaps
