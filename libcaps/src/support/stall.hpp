// A call on a stalled file system cannot be interrupted. So one that could stall is made on a
// thread of its own, which the caller leaves behind when the time is up.
#pragma once

#include "support/socket.hpp"

#include <functional>
#include <memory>
#include <sys/stat.h>

namespace libcaps {

// How long a toolchain, a driver or a file may take over one step: 10 seconds, or CAPS_TIMEOUT.
Duration time_limit();

// While one exists, its thread's file calls throw CAPS_TIMEOUT rather than wait longer. Each
// interface makes one for a call. A worker needs none, since its host keeps the time. Nor does
// a FileThread, but one that is made there holds as anywhere else.
class FileTimeLimit {
public:
  // Zero is time_limit().
  explicit FileTimeLimit(Duration limit = {});
  FileTimeLimit(const FileTimeLimit&) = delete;
  FileTimeLimit& operator=(const FileTimeLimit&) = delete;
  ~FileTimeLimit();

  static Duration current();

private:
  std::optional<Duration> m_outer;
};

// What stat() gives, if the kernel can tell without waiting that the file is on a local disk or the
// root file system. The mode is 0 if there is no such file.
std::optional<struct stat> local_status(const std::string& path);

// The same test, for a file that may have yet to be made.
bool is_local(const std::string& path);

// Whether a call on this path needs a FileThread.
bool may_stall(const std::string& path);

// Runs work that may outlive its caller, and so must own all that it uses.
class FileThread {
public:
  // A child of the host that inherited a stalled file would hang as it closed it, so a thread has
  // descriptors of its own unless it is to hand one over.
  enum class Descriptors { own, shared };

  FileThread(Duration limit, std::function<void()> work, Descriptors = Descriptors::own);
  FileThread(FileThread&&) = default;
  ~FileThread();

  // Throws what the work threw, or CAPS_TIMEOUT once one of its steps has passed the limit.
  void wait();

  struct State;

private:
  std::shared_ptr<State> m_state;
};

// On a FileThread, the time that is spent on one path. If another thread is already stalled on that
// path this throws at once, so that threads do not pile up. Elsewhere it does nothing.
class FileStep {
public:
  explicit FileStep(const std::string& path);
  FileStep(const FileStep&) = delete;
  FileStep& operator=(const FileStep&) = delete;
  ~FileStep();

  // Starts the time of the current step anew.
  static void note_progress();

private:
  std::string m_outer_path;
};

// The result of `work`, which runs on a FileThread.
template <typename Work>
auto on_file_thread(Duration limit, Work work,
                    FileThread::Descriptors descriptors = FileThread::Descriptors::own) {
  const auto result = std::make_shared<decltype(work())>();
  FileThread(limit, [result, work = std::move(work)] { *result = work(); }, descriptors).wait();
  return std::move(*result);
}

// The result of `call(path)`, within the caller's FileTimeLimit.
template <typename Call>
auto file_call(const std::string& path, Call call,
               FileThread::Descriptors descriptors = FileThread::Descriptors::own) {
  const auto step = [call = std::move(call)](const std::string& own_path) {
    const FileStep timed(own_path);
    return call(own_path);
  };
  return may_stall(path)
             ? on_file_thread(
                   FileTimeLimit::current(), [step, path] { return step(path); }, descriptors)
             : step(path);
}

// What stat() gives, within the caller's FileTimeLimit. The mode is 0 if it fails.
struct stat file_status(const std::string& path);

} // namespace libcaps
