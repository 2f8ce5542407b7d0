#include "devices/inventory.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace libcaps {
namespace {

// unique_id is the card's serial number, and hive_id is made from those of linked cards.
std::string without_serial_numbers(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split_lines(text)) {
    if (!line.starts_with("unique_id") && !line.starts_with("hive_id")) {
      kept.append(line) += '\n';
    }
  }
  return kept;
}

} // namespace

void record_sysroot(const std::string& root, const std::string& archive) {
  const Topology topology(root);
  if (topology.nodes.empty()) {
    throw Error(CAPS_NO_DEVICE, "there is no KFD topology to record in {}{}", root,
                k_topology_folder);
  }
  Strings paths{root + "/sys/module/amdgpu/version", root + "/proc/sys/kernel/osrelease"};
  for (const Node& node : topology.nodes) {
    const Strings details = node.is_gpu() ? detail_paths(node) : Strings();
    paths.insert(paths.end(), details.begin(), details.end());
  }
  std::vector<SysfsFile> files = read_sysfs(paths);
  for (const Node& node : topology.nodes) {
    files.push_back(node.file);
  }
  const ScratchFolder staging(temporary_folder());
  for (const SysfsFile& file : files) {
    if (file.error == 0) {
      const std::string copy = staging.path() + file.path.substr(root.size());
      make_folders(folder_of(copy), 0755);
      const Fd output(open(copy.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
      if (const int error = write_all(output.get(), without_serial_numbers(file.text))) {
        throw Error(CAPS_SYSTEM_ERROR, "cannot write {}: {}", copy, errno_text(error));
      }
    }
  }
  Strings command{"tar", "-czf",        "-", "--owner=0", "--group=0", "--numeric-owner",
                  "-C",  staging.path()};
  for (const std::string& name : list_folder(staging.path())) {
    command.push_back(name);
  }
  const Fd packed = memory_file();
  const Fd complaints = memory_file();
  const pid_t tar = spawn(command, {"PATH=" + environment("PATH")},
                          {-1, packed.get(), complaints.get(), -1}, false);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(tar, &status, 0));
  const std::string content = memory_file_content(packed.get());
  if (status != 0 || content.empty()) {
    throw Error(CAPS_SYSTEM_ERROR, "tar failed: {}", quote(memory_file_content(complaints.get())));
  }
  replace_file(archive, content);
}

} // namespace libcaps
