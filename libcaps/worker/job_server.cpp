// One thread listens for jobs, and others run them. The main thread only watches the socket, so it
// notices that the host has gone even while an assembler spins.
#include "job_server.hpp"

#include "assemblers/job_runner.hpp"
#include "support/process.hpp"

#include <condition_variable>
#include <csignal>
#include <deque>
#include <malloc.h>
#include <poll.h>
#include <thread>
#include <unistd.h>

namespace libcaps {
namespace {

constexpr size_t k_most_threads = 8;
constexpr size_t k_large_reply = size_t{1} << 20;

class JobServer {
public:
  JobServer(std::string toolchain, std::string fingerprint)
      : m_toolchain(std::move(toolchain)), m_fingerprint(std::move(fingerprint)) {}

  [[noreturn]] void serve(Duration idle_limit) {
    std::thread([this, idle_limit] { listen(idle_limit); }).detach();
    while (!wait_for(Child::k_socket, POLLRDHUP, k_never)) {}
    const std::lock_guard lock(m_mutex);
    end();
  }

private:
  [[noreturn]] void listen(Duration idle_limit) {
    while (true) {
      std::string message;
      const Transfer result = m_channel.receive(message, Clock::now() + idle_limit);
      std::unique_lock lock(m_mutex);
      if (result == Transfer::done) {
        Job job = Job::decode(std::exchange(message, {}));
        ++m_unanswered;
        if (job.round_size == 1) { // nothing more will come, so no other thread need be woken
          run(job, lock);
        } else {
          enqueue(std::move(job));
        }
      } else if (result == Transfer::closed || m_unanswered == 0) {
        end();
      }
    }
  }

  void enqueue(Job job) {
    m_jobs.push_back(std::move(job));
    if (m_threads == 0) {
      start_thread();
    } else if (m_runner) {
      add_threads();
    }
    m_arrived.notify_one();
  }

  void add_threads() {
    // comgr gets one thread, since it takes a global lock and reports some errors on stderr.
    const size_t most = m_is_comgr ? 1 : std::min(usable_processors(), k_most_threads);
    try {
      while (!m_jobs.empty() && m_threads < std::min(most, m_unanswered)) {
        start_thread();
      }
    } catch (const std::system_error&) { // NOLINT(bugprone-empty-catch): one thread is enough
    }
  }

  void start_thread() {
    std::thread([this] { work(); }).detach();
    ++m_threads;
  }

  [[noreturn]] void work() {
    std::unique_lock lock(m_mutex);
    while (true) {
      m_arrived.wait(lock, [this] { return !m_jobs.empty(); });
      const Job job = std::move(m_jobs.front());
      m_jobs.pop_front();
      run(job, lock);
    }
  }

  // The lock is released meanwhile.
  void run(const Job& job, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    const std::string reply = answer(job).encoded();
    if (reply.size() > k_large_reply) { // the host is about to need as much memory as this run did
      malloc_trim(0);
    }
    {
      const std::lock_guard sending(m_send_mutex);
      (void)m_channel.send(reply, k_never);
    }
    lock.lock();
    --m_unanswered;
  }

  JobReply answer(const Job& job) {
    try {
      if (!m_runner) { // there is one thread until this has succeeded
        auto runner = std::make_unique<JobRunner>(m_toolchain, m_fingerprint);
        const std::lock_guard lock(m_mutex);
        m_is_comgr = runner->backend() == Backend::comgr;
        m_runner = std::move(runner);
        add_threads();
      }
      if (!job.folder.empty() && chdir(job.folder.c_str()) != 0) {
        throw Error(CAPS_SYSTEM_ERROR, "cannot enter {}: {}", job.folder, errno_text(errno));
      }
      return {job.number, CAPS_OK, m_runner->run(job)};
    } catch (const Error& error) {
      return {job.number, error.status(), {error.what()}};
    } catch (const std::bad_alloc&) {
      return {job.number, CAPS_TOOLCHAIN_FAILED, {"ran out of memory"}};
    }
  }

  [[noreturn]] void end() const {
    if (m_is_comgr && m_unanswered > 0) {
      // comgr is still writing to its scratch folder. Executing this program again ends that thread
      // and releases the folder's lock, so that the folder can be removed.
      execl("/proc/self/exe", "caps-worker", "sweep", m_temporary_folder.c_str(), nullptr);
    }
    if (getpgrp() == getpid()) {
      kill(0, SIGKILL);
    }
    _exit(0);
  }

  std::string m_toolchain;
  std::string m_fingerprint;
  std::string m_temporary_folder = temporary_folder(); // read before comgr changes TMPDIR
  Channel m_channel{Child::k_socket};
  std::mutex m_send_mutex;

  std::mutex m_mutex;
  std::condition_variable m_arrived;
  std::deque<Job> m_jobs;
  size_t m_unanswered = 0;
  size_t m_threads = 0;
  std::unique_ptr<JobRunner> m_runner;
  bool m_is_comgr = false;
};

} // namespace

void serve_jobs(const std::string& toolchain, const std::string& fingerprint, Duration idle_limit) {
  // The stack size is fixed, because its default is `ulimit -s`, which clusters set to anything
  // from 2 MiB to gigabytes.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{8} << 20);
  pthread_setattr_default_np(&attributes);
  // Each run of LLVM allocates and frees about a megabyte. By default that would go back to the
  // kernel each time, and faulting it in again would take longer than the run.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  mallopt(M_TOP_PAD, 2 << 20);
  JobServer(toolchain, fingerprint).serve(idle_limit);
}

} // namespace libcaps
