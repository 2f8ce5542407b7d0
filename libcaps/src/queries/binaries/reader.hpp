#pragma once

#include "binaries/contents.hpp"
#include "binaries/reader_protocol.hpp"
#include "queries/context.hpp"
#include "support/process.hpp"

namespace libcaps {

// The host's side of caps-reader. A job that kills or stalls it costs only its own answer.
class Reader {
public:
  struct Answer {
    std::vector<FolderEntry> entries;
    std::vector<BinaryFile> files;
    std::optional<Error> error;
  };

  // `kernel_targets` are the processors whose kernels are wanted, or k_every_target.
  Reader(Context& context, Strings kernel_targets)
      : m_context(context), m_kernel_targets(std::move(kernel_targets)) {}

  // One answer for each job.
  std::vector<Answer> run(std::span<const ReaderJob> jobs);
  Answer run(const ReaderJob& job) { return std::move(run({&job, 1})[0]); }

private:
  void start();
  bool await(const ReaderJob& job, Answer& answer);

  Context& m_context;
  Strings m_kernel_targets;
  Duration m_time_limit = m_context.toolchains().engine().time_limit();
  std::unique_ptr<Child> m_child;
  std::unique_ptr<ReaderChannel> m_channel;
  size_t m_files_read = 0;
};

} // namespace libcaps
