#include "engine/session.hpp"

#include "engine/content_scope.hpp"
#include "engine/instruction_sets.hpp"
#include "engine/workers/dispatch.hpp"
#include "model/compiler_answers.hpp"
#include "support/hash.hpp"
#include "support/lists.hpp"
#include "toolchain/compiler.hpp"

#include <algorithm>

namespace libcaps {
namespace {

constexpr size_t k_memo_bytes = size_t{1} << 20;
constexpr size_t k_memo_overhead = 100; // of each entry
constexpr size_t k_most_brief_lines = 8;
constexpr Duration k_longest_wait_for_lock{5000};

// A flag's verdict is kept only if no file can sway it: these name a machine option, a warning, an
// optimisation level or an option of the AMDGPU back end, with at most a number for a value.
bool names_no_file(std::string_view flag) {
  constexpr std::string_view k_for_llvm = "-mllvm ";
  if (flag.starts_with("-mllvm -amdgpu-") || flag.starts_with("-mllvm --amdgpu-")) {
    flag.remove_prefix(k_for_llvm.size());
  } else if (!flag.starts_with("-m") && !flag.starts_with("-W") && !flag.starts_with("-O")) {
    return false;
  }
  const std::string_view name = flag.substr(0, flag.find('='));
  const std::string_view value = flag.substr(std::min(name.size() + 1, flag.size()));
  return std::ranges::all_of(name, [](char c) { return is_word_character(c) || c == '-'; }) &&
         (value == "true" || value == "false" || std::ranges::all_of(value, is_digit));
}

bool may_be_kept(const Question& question) {
  return question.is_safe() ||
         (question.kind == Question::Kind::flag && names_no_file(question.text));
}

} // namespace

// The questions of one call. Each step answers what it can, and leaves the rest open for the next.
class Session::Lookup {
public:
  // Reads the caches at once.
  Lookup(Session& session, std::span<const Question> questions)
      : m_session(session), m_memo(session.m_memo.get()), m_toolchain(session.m_toolchain),
        m_engine(*session.m_engine), m_store(m_toolchain.is_cacheable ? m_engine.store() : nullptr),
        m_questions(questions), m_entries(questions.size()), m_errors(questions.size()),
        m_original(questions.size()) {
    std::unordered_map<std::string_view, size_t> seen(questions.size());
    for (size_t index = 0; index < questions.size(); ++index) {
      m_original[index] = index;
      if (!may_be_kept(questions[index])) {
        m_uncacheable.push_back(&m_entries[index]);
        continue;
      }
      m_entries[index].key = questions[index].key();
      m_original[index] = seen.try_emplace(m_entries[index].key, index).first->second;
      if (m_original[index] == index) {
        m_open.push_back(&m_entries[index]);
      }
    }
    read_memo();
    m_not_in_memo = m_open;
    if (m_memo.has_used_store) { // once it is open, it is quicker than the daemon
      read_store();
      ask_daemon();
    } else {
      ask_daemon();
      read_store();
    }
  }

  [[nodiscard]] bool needs_worker() const { return !m_open.empty() || !m_uncacheable.empty(); }

  // If the cache was made with files that may be the same, hashes these and reads what it can.
  void read_restored_cache() {
    if (needs_content_scope() && has_seen_likeness(*m_store, m_toolchain)) {
      ContentHashing(m_toolchain).record(*m_store);
      read_store();
    }
  }

  // libLLVM would only warn about an unknown target, and then assemble for some other generation.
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
    std::erase_if(m_uncacheable, is_refused);
  }

  // If another process is working out the same answers, waits for them and reads them.
  void take_probe_lock() {
    m_is_brief = is_brief();
    if (m_store == nullptr || m_open.empty() || m_is_brief) {
      return;
    }
    ProbeLock& lock = m_probe_lock.emplace(m_store->folder_for_locks(),
                                           checksum(m_toolchain.fingerprint + m_open[0]->key));
    const Deadline deadline = Clock::now() + k_longest_wait_for_lock;
    for (bool is_locked = false; !is_locked && !m_open.empty();) {
      is_locked = lock.lock_or_wait(deadline);
      read_store();
    }
  }

  void ask_worker(const Description& description) {
    std::vector<Entry*> entries = m_open;
    append(entries, m_uncacheable);
    if (entries.empty()) {
      return;
    }
    // Questions can share a run of the assembler only if they are next to each other.
    const auto by_mode = [this](const Entry* entry) {
      return std::pair(m_questions[index_of(entry)].mode(), entry);
    };
    if (!std::ranges::is_sorted(entries, {}, by_mode)) {
      std::ranges::sort(entries, {}, by_mode);
    }
    const auto questions =
        transformed(entries, [this](const Entry* entry) { return &m_questions[index_of(entry)]; });
    if (description.is_self_contained && needs_content_scope()) {
      m_hashing.emplace(m_toolchain); // while the worker's first runs leave a processor idle
    }
    const Deadline start = Clock::now();
    const Answers answers = m_session.work_out(description, questions);
    for (size_t at = 0; at < entries.size(); ++at) {
      const std::optional<Error> own =
          answers[at].error() == nullptr && questions[at]->is_for_compiler()
              ? decode_failure(answers[at].value())
              : std::nullopt;
      if (const Error* error = own ? &*own : answers[at].error()) {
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

  // Stores what the worker answered.
  void write_store(const Description& description) {
    std::erase_if(m_open, [](const Entry* entry) { return !entry->answer; });
    if (m_store == nullptr) {
      return;
    }
    // The daemon takes no flags. With this beside them, the next caller need not ask it at all.
    if (std::ranges::any_of(m_open, [this](auto* entry) { return !is_safe(entry); })) {
      Entry described{Question{Question::Kind::description}.key(), description.encoded()};
      m_store->write(m_toolchain.fingerprint, std::array{&described});
    }
    if (m_hashing) {
      m_hashing->record(*m_store);
    }
    for (const bool for_compiler : {false, true}) {
      const std::vector<Entry*> entries = open_for(for_compiler);
      if (const std::string scope = entries.empty() ? "" : scope_for(for_compiler);
          !scope.empty()) {
        m_is_brief ? m_store->write_later(scope, entries) : m_store->write(scope, entries);
      }
    }
  }

  Answers finish() {
    m_engine.count(m_counters, m_has_read_store || m_counters.misses > 0);
    write_memo();
    Answers answers;
    answers.reserve(m_entries.size());
    for (const size_t index : m_original) {
      const auto& error = m_errors[index];
      answers.push_back(error ? Result<std::string>(*error) : m_entries[index].answer.value_or(""));
    }
    return answers;
  }

private:
  [[nodiscard]] size_t index_of(const Entry* entry) const {
    return static_cast<size_t>(entry - m_entries.data());
  }

  [[nodiscard]] bool is_safe(const Entry* entry) const {
    return m_questions[index_of(entry)].is_safe();
  }

  // A running worker judges a few lines in less time than it takes to share them at once.
  [[nodiscard]] bool is_brief() const {
    const auto is_line = [this](const Entry* entry) {
      return m_questions[index_of(entry)].kind == Question::Kind::line;
    };
    return m_open.size() <= k_most_brief_lines && m_toolchain.backend != Backend::executable &&
           std::ranges::all_of(m_open, is_line) && m_engine.workers().has_idle(m_toolchain);
  }

  [[nodiscard]] std::vector<Entry*> open_for(bool compiler) const {
    std::vector<Entry*> entries;
    std::ranges::copy_if(m_open, std::back_inserter(entries), [&](const Entry* entry) {
      return m_questions[index_of(entry)].is_for_compiler() == compiler;
    });
    return entries;
  }

  // An assembler answers in less time than it takes to hash its files, so only a compiler's answers
  // are kept by content. Empty while that is not known.
  std::string scope_for(bool compiler) {
    return compiler ? content_scope() : m_toolchain.fingerprint;
  }

  std::string content_scope() {
    std::unique_lock lock(m_memo.mutex);
    if (m_memo.content_scope.empty()) {
      lock.unlock();
      const std::string scope = recorded_content_scope(*m_store, m_toolchain);
      lock.lock();
      m_memo.content_scope = scope;
    }
    return m_memo.content_scope;
  }

  bool needs_content_scope() {
    return m_store != nullptr && !open_for(true).empty() && content_scope().empty();
  }

  size_t close_answered() {
    return std::erase_if(m_open, [](const Entry* entry) { return entry->answer.has_value(); });
  }

  void read_memo() {
    const std::lock_guard lock(m_memo.mutex);
    for (Entry* entry : m_open) {
      if (const auto found = m_memo.answers.find(entry->key); found != m_memo.answers.end()) {
        entry->answer = found->second;
      }
    }
    m_counters.hits += close_answered();
  }

  void write_memo() {
    if (m_not_in_memo.size() * k_memo_overhead > k_memo_bytes) {
      return;
    }
    const std::lock_guard lock(m_memo.mutex);
    for (const Entry* entry : m_not_in_memo) {
      if (m_memo.bytes > k_memo_bytes) {
        m_memo.answers.clear();
        m_memo.bytes = 0;
      }
      if (entry->answer && m_memo.answers.emplace(entry->key, *entry->answer).second) {
        m_memo.bytes += entry->key.size() + entry->answer->size() + k_memo_overhead;
      }
    }
  }

  void ask_daemon() {
    DaemonClient* daemon = m_store != nullptr && !m_open.empty() ? m_engine.daemon() : nullptr;
    if (daemon != nullptr) {
      std::vector<Entry*> safe = m_open;
      std::erase_if(safe, [this](const Entry* entry) { return !is_safe(entry); });
      daemon->ask(m_toolchain.fingerprint, safe);
      close_answered();
    }
  }

  void read_store() {
    if (m_store != nullptr && !m_open.empty()) {
      for (const bool for_compiler : {false, true}) {
        const std::vector<Entry*> entries = open_for(for_compiler);
        if (const std::string scope = entries.empty() ? "" : scope_for(for_compiler);
            !scope.empty()) {
          m_store->read(scope, entries);
        }
      }
      if (const size_t hits = close_answered(); hits > 0) {
        m_counters.hits += hits;
        m_memo.has_used_store = true;
      }
      m_has_read_store = true;
    }
  }

  Session& m_session;
  Memo& m_memo;
  const Toolchain& m_toolchain;
  Engine& m_engine;
  Store* m_store;
  std::span<const Question> m_questions;
  std::vector<Entry> m_entries;
  std::vector<std::optional<Error>> m_errors;
  std::vector<size_t> m_original; // for each question, the first that is the same
  std::vector<Entry*> m_open;
  std::vector<Entry*> m_uncacheable;
  std::vector<Entry*> m_not_in_memo;
  std::optional<ProbeLock> m_probe_lock;
  std::optional<ContentHashing> m_hashing;
  Counters m_counters;
  bool m_has_read_store = false;
  bool m_is_brief = false;
};

Answers Session::ask(std::span<const Question> questions) {
  Lookup lookup(*this, questions);
  lookup.read_restored_cache();
  if (lookup.needs_worker()) {
    const Description described = description();
    lookup.refuse_unknown_targets(described);
    if (described.is_self_contained) {
      lookup.take_probe_lock();
      lookup.ask_worker(described);
      lookup.write_store(described);
    } else {
      lookup.ask_worker(described);
    }
  }
  return lookup.finish();
}

// The questions are in the order of their kinds, so those for instruction sets stand together.
Answers Session::work_out(const Description& described, std::vector<const Question*> questions) {
  const auto put_to_worker = [&](std::span<const Question* const> asked) {
    return dispatch(m_engine->workers(), m_toolchain, described, asked, m_engine->time_limit());
  };
  const auto sets =
      std::ranges::equal_range(questions, Question::Kind::instruction_set, {}, &Question::kind);
  if (sets.empty()) {
    return put_to_worker(questions);
  }
  const auto targets =
      transformed(sets, [](const Question* set) { return TargetAndWave{set->target}; });
  const Question table{Question::Kind::mnemonics};
  const std::vector<Question> parts =
      existence_questions(targets, candidates_in(ask({&table, 1})[0].value()).mnemonics);
  const auto pointers = transformed(parts, [](const Question& part) { return &part; });
  const Answers of_sets = joined_by_target(put_to_worker(pointers), targets.size());

  const auto place = sets.begin() - questions.begin();
  questions.erase(sets.begin(), sets.end());
  Answers answers = put_to_worker(questions);
  answers.insert(answers.begin() + place, of_sets.begin(), of_sets.end());
  return answers;
}

std::optional<Answers> Session::ask_caches(std::span<const Question> questions) {
  Lookup lookup(*this, questions);
  return lookup.needs_worker() ? std::nullopt : std::optional(lookup.finish());
}

Description Session::description() {
  if (std::optional<Description> known = remembered_description()) {
    return std::move(*known);
  }
  const Question question{Question::Kind::description};
  Lookup lookup(*this, {&question, 1});
  lookup.take_probe_lock();
  lookup.ask_worker({});
  Description described = remember_description(lookup.finish());
  if (described.is_self_contained) {
    lookup.write_store(described);
  }
  return described;
}

std::optional<Description> Session::cached_description() {
  if (std::optional<Description> known = remembered_description()) {
    return known;
  }
  const Question question{Question::Kind::description};
  const std::optional<Answers> answers = ask_caches({&question, 1});
  return answers ? std::optional(remember_description(*answers)) : std::nullopt;
}

std::shared_ptr<Session> Session::compiler() {
  Memo& memo = m_memo.get();
  std::unique_lock lock(memo.mutex);
  std::shared_ptr<Session> session = memo.compiler;
  lock.unlock();
  if (!session || !session->toolchain().watched.unchanged()) {
    session = std::make_shared<Session>(find_compiler(m_toolchain), m_engine);
    lock.lock();
    memo.compiler = session;
  }
  return session;
}

// A session with no description has taken all its answers from a cache, which a wrapper's never
// reach.
bool Session::is_reusable() {
  Memo& memo = m_memo.get();
  const std::lock_guard lock(memo.mutex);
  return m_toolchain.is_cacheable && (!memo.description || memo.description->is_self_contained);
}

std::optional<Description> Session::remembered_description() {
  Memo& memo = m_memo.get();
  const std::lock_guard lock(memo.mutex);
  return memo.description;
}

Description Session::remember_description(const Answers& answers) {
  Description described = Description::decode(answers.front().value());
  Memo& memo = m_memo.get();
  const std::lock_guard lock(memo.mutex);
  return memo.description.emplace(std::move(described));
}

} // namespace libcaps
