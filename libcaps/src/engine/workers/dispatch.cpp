#include "engine/workers/dispatch.hpp"

#include "engine/workers/stalled_input.hpp"
#include "support/scope_exit.hpp"
#include "support/scratch.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <ranges>

namespace libcaps {
namespace {

constexpr size_t k_jobs_per_round = 64;
constexpr size_t k_most_questions_in_short_work = 16;
constexpr Duration k_time_per_line{1};

// A failed job is cut into many pieces, and not halved, because each try may cost a time-out.
constexpr size_t k_pieces_after_failure = 32;

// The questions of one job.
struct Task {
  std::span<const Question* const> questions;
  bool runs_alone = false; // set once it has been running when a worker died
  std::optional<Result<Strings>> outcome;

  [[nodiscard]] const Question& first() const { return *questions.front(); }
};

// A list of mnemonics is large enough to be a job by itself, unless each job must start a program.
bool can_share_job(const Question& a, const Question& b, Backend backend) {
  const bool is_list = a.kind == Question::Kind::existence;
  return (is_list ? backend == Backend::executable : a.is_batched()) && a.mode() == b.mode();
}

class Dispatcher {
public:
  Dispatcher(WorkerPool& pool, const Toolchain& toolchain, const Description& description,
             std::span<const Question* const> questions, Duration time_limit)
      : m_pool(pool), m_toolchain(toolchain), m_description(description), m_questions(questions),
        m_time_limit(time_limit), m_answers(questions.size(), std::string()) {
    // A job should be large enough to hide the cost of starting a run, and small enough that each
    // thread gets one.
    const size_t largest = toolchain.backend == Backend::llvm_library ? 1024 : 8192;
    const size_t size = std::clamp<size_t>(questions.size() / usable_processors(), 256, largest);
    while (!questions.empty()) {
      // A job for a compiler spreads its own work over the processors.
      const size_t most = questions[0]->is_for_compiler() ? largest : size;
      size_t count = 1;
      while (count < std::min(most, questions.size()) &&
             can_share_job(*questions[0], *questions[count], toolchain.backend)) {
        ++count;
      }
      m_pending.push_back({questions.first(count)});
      questions = questions.subspan(count);
    }
  }

  std::vector<Result<std::string>> run() {
    while (!m_pending.empty()) {
      const size_t count = m_pending.front().runs_alone ? 1 : k_jobs_per_round;
      std::vector<Task> round;
      for (; round.size() < count && !m_pending.empty(); m_pending.pop_front()) {
        round.push_back(std::move(m_pending.front()));
      }
      run_round(round);
      for (const Task& task : round | std::views::reverse) {
        if (!task.outcome) {
          m_pending.push_front(task);
        }
      }
      for (const Task& task : round) {
        if (task.outcome) {
          record_outcome(task, *task.outcome);
        }
      }
    }
    return std::move(m_answers);
  }

private:
  [[nodiscard]] Job job_of(const Task& task, size_t number, size_t round_size) const {
    const Question& first = task.first();
    Job job{number,
            round_size,
            first.kind,
            first.target,
            first.wave64,
            m_description,
            first.is_safe() ? "" : real_path("."),
            first.options ? *first.options : AssemblerOptions()};
    job.texts.reserve(task.questions.size());
    for (const Question* question : task.questions) {
      job.texts.push_back(question->text);
    }
    return job;
  }

  [[nodiscard]] Duration limit_for(const Task& task) const {
    if (task.first().is_for_compiler()) { // it takes several runs, and a snippet's may be long
      const int64_t per_run = task.first().kind == Question::Kind::flag ? 8 : 100;
      return m_time_limit * (task.first().kind == Question::Kind::snippet
                                 ? 6
                                 : 1 + (std::ssize(task.questions) / per_run));
    }
    const auto lines = std::ranges::count(task.first().text, '\n') + std::ssize(task.questions) - 1;
    return m_time_limit + (k_time_per_line * lines);
  }

  // Sends the tasks to one worker, and gives an outcome to each that finishes. If the worker hangs
  // or dies, the task that caused it gets an error, and the others are left to be sent again.
  void run_round(std::span<Task> tasks) {
    std::unique_ptr<Worker> worker;
    {
      std::unique_ptr<Worker> taken =
          m_pool.take(m_toolchain, m_questions.size() > k_most_questions_in_short_work ||
                                       tasks[0].first().is_for_compiler());
      const ScopeExit put_back([&] { m_pool.put_back(std::move(worker)); });
      Transfer state = Transfer::done;
      for (size_t number = 0; number < tasks.size() && state == Transfer::done; ++number) {
        state = taken->channel.send(job_of(tasks[number], number, tasks.size()).encoded(),
                                    Clock::now() + m_time_limit);
      }
      // Jobs start in order, so a task's time limit counts from when all before it have finished.
      for (Task& front : tasks) {
        const Deadline deadline = Clock::now() + limit_for(front);
        while (!front.outcome && state == Transfer::done) {
          state = receive_reply(*taken, tasks, deadline);
        }
        if (!front.outcome) {
          handle_lost_worker(front, state, taken->process->stop());
          break;
        }
      }
      worker = state == Transfer::done ? std::move(taken) : nullptr;
    }
    if (!m_toolchain.files_unchanged()) {
      throw toolchain_changed(m_toolchain);
    }
  }

  Transfer receive_reply(Worker& worker, std::span<Task> tasks, Deadline deadline) const {
    std::string message;
    const Transfer state = worker.channel.receive(message, deadline);
    if (state == Transfer::done) {
      JobReply reply = JobReply::decode(message);
      auto& outcome = tasks[reply.number].outcome;
      if (reply.status == CAPS_OK) {
        outcome.emplace(std::move(reply.answers));
      } else {
        outcome.emplace(failure(reply.status, reply.answers.at(0)));
      }
    }
    return state;
  }

  void handle_lost_worker(Task& task, Transfer state, const std::string& ending) const {
    if (auto stalled =
            state == Transfer::timed_out ? find_stalled_input(task.first()) : std::nullopt) {
      task.outcome.emplace(std::move(*stalled));
      return;
    }
    if (m_toolchain.backend == Backend::comgr || task.first().is_for_compiler()) {
      sweep_scratch_folders(temporary_folder());
    }
    if (state == Transfer::timed_out) {
      task.outcome.emplace(failure(
          CAPS_TIMEOUT, fmt::format("timed out: no answer in {} ms", limit_for(task).count())));
    } else if (task.runs_alone) {
      task.outcome.emplace(failure(CAPS_TOOLCHAIN_FAILED, ending));
    }
    // A first death proves nothing, since the worker may have ended when idle, been killed, or
    // crashed on another job. The task is tried again by itself.
    task.runs_alone = true;
  }

  [[nodiscard]] Error failure(caps_status status, const std::string& words) const {
    const bool needs_subject = status == CAPS_TOOLCHAIN_FAILED || status == CAPS_TIMEOUT;
    return Error(status, "{}{}",
                 needs_subject ? fmt::format("the toolchain {} ", m_toolchain.path) : "", words);
  }

  void record_outcome(const Task& task, const Result<Strings>& outcome) {
    const Error* error = outcome.error();
    if (error == nullptr) {
      for (size_t index = 0; index < task.questions.size(); ++index) {
        answers_of(task)[index] = outcome.value().at(index);
      }
      return;
    }
    const bool hung = error->status() == CAPS_TIMEOUT;
    const bool text_may_be_cause = hung || error->status() == CAPS_TOOLCHAIN_FAILED;
    if (text_may_be_cause && task.questions.size() > 1 && is_healthy(task.first())) {
      split(task);
      return;
    }
    std::ranges::fill(answers_of(task), *error);
    if (hung && !m_pending.empty()) {
      // Tasks that would hang in the same way fail now, so that the caller waits only once. They
      // are those with the same text, or all of them if the toolchain is stuck.
      const bool healthy = is_healthy(task.first());
      std::erase_if(m_pending, [&](const Task& other) {
        const bool would_hang =
            !healthy || (!task.first().text.empty() && other.questions.size() == 1 &&
                         other.first().text == task.first().text);
        if (would_hang) {
          std::ranges::fill(answers_of(other), *error);
        }
        return would_hang;
      });
    }
  }

  void split(const Task& task) {
    const size_t size = ((task.questions.size() - 1) / k_pieces_after_failure) + 1;
    for (auto rest = task.questions; !rest.empty();) {
      const size_t count = std::min(size, rest.size());
      m_pending.push_front({rest.first(count)});
      rest = rest.subspan(count);
    }
  }

  // Whether the assembler still answers for the question's target.
  bool is_healthy(const Question& failed) {
    const auto [entry, is_new] = m_health.try_emplace(failed.target, false);
    if (is_new && !failed.target.empty()) {
      const Question control{Question::Kind::line, failed.target, false, "s_nop 0"};
      const std::array<const Question*, 1> questions{&control};
      entry->second =
          dispatch(m_pool, m_toolchain, m_description, questions, m_time_limit)[0].error() ==
          nullptr;
    }
    return entry->second;
  }

  std::span<Result<std::string>> answers_of(const Task& task) {
    const auto first = static_cast<size_t>(task.questions.data() - m_questions.data());
    return std::span(m_answers).subspan(first, task.questions.size());
  }

  WorkerPool& m_pool;
  const Toolchain& m_toolchain;
  const Description& m_description;
  std::span<const Question* const> m_questions;
  Duration m_time_limit;
  std::vector<Result<std::string>> m_answers;
  std::deque<Task> m_pending;
  std::map<std::string, bool> m_health;
};

} // namespace

std::vector<Result<std::string>> dispatch(WorkerPool& pool, const Toolchain& toolchain,
                                          const Description& description,
                                          std::span<const Question* const> questions,
                                          Duration time_limit) {
  return Dispatcher(pool, toolchain, description, questions, time_limit).run();
}

} // namespace libcaps
