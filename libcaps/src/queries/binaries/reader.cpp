#include "queries/binaries/reader.hpp"

#include "engine/workers/launch.hpp"
#include "support/lists.hpp"

namespace libcaps {

void Reader::start() {
  Strings arguments{std::to_string(m_time_limit.count())};
  append(arguments, m_kernel_targets);
  m_child = launch_reader(arguments);
  m_channel = std::make_unique<ReaderChannel>(m_child->socket());
}

// False if the reader had to be ended. The time limit starts anew at each sign of progress.
bool Reader::await(const ReaderJob& job, Answer& answer) {
  constexpr Duration progress_interval{250};
  std::string current = job.path;
  for (Deadline deadline = Clock::now() + m_time_limit;;) {
    ReaderMessage kind = ReaderMessage::failed;
    std::string_view body;
    if (m_context.show_progress) {
      m_context.show_progress(m_files_read, current);
    }
    const Transfer got =
        m_channel->receive(kind, body, std::min(deadline, Clock::now() + progress_interval));
    if (got == Transfer::closed) {
      answer.error = error_in_file(job.path, CAPS_SYSTEM_ERROR, "the reader " + m_child->stop());
      return false;
    }
    if (got == Transfer::timed_out) {
      if (Clock::now() < deadline) {
        continue;
      }
      answer.error =
          error_in_file(job.path, CAPS_TIMEOUT,
                        fmt::format("reading it made no progress for {} ms (CAPS_TIMEOUT)",
                                    m_time_limit.count()));
      return false;
    }
    deadline = Clock::now() + m_time_limit;
    if (kind == ReaderMessage::progress) {
      current = body;
    } else if (kind == ReaderMessage::file) {
      answer.files.push_back(decode_binary_file(body));
    } else if (kind == ReaderMessage::failed) {
      answer.error = error_in_file(job.path, CAPS_BAD_INPUT, body);
      return true;
    } else {
      answer.entries = decode_folder_entries(body);
      return true;
    }
  }
}

std::vector<Reader::Answer> Reader::run(std::span<const ReaderJob> jobs) {
  constexpr size_t batch_size = 1024;
  std::vector<Answer> answers;
  answers.reserve(jobs.size());
  while (answers.size() < jobs.size()) {
    if (!m_child) {
      start();
    }
    const auto batch =
        jobs.subspan(answers.size(), std::min(batch_size, jobs.size() - answers.size()));
    // If this fails, so does the wait for the first answer, which can say why.
    (void)m_channel->send(ReaderMessage::jobs, encode(batch), Clock::now() + m_time_limit);
    for (const ReaderJob& job : batch) {
      if (!await(job, answers.emplace_back())) {
        m_child.reset();
        break;
      }
      m_files_read += job.kind == ReaderJob::Kind::read ? 1 : 0;
    }
  }
  return answers;
}

} // namespace libcaps
