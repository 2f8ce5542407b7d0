#include "devices/caller.hpp"

#include "support/error.hpp"
#include "support/stall.hpp"

#include <algorithm>
#include <grp.h>
#include <unistd.h>

namespace libcaps {
namespace {

Environment device_environment() {
  Environment variables;
  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    if (name.size() < text.size() &&
        (name.starts_with("HSA_") || name.ends_with("_VISIBLE_DEVICES"))) {
      variables.emplace(name, text.substr(name.size() + 1));
    }
  }
  return variables;
}

// In a container a group of the host often has no name, and its number is what the user needs.
std::string group_name(gid_t id) {
  std::vector<char> buffer(65536);
  group entry{};
  group* found = nullptr;
  getgrgid_r(id, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? printable(found->gr_name) : std::to_string(id);
}

// A user namespace, such as a rootless container, shows each group that it does not map as 65534.
// Only the host's own namespace maps all 4294967295 of them.
bool is_unmapped_group(gid_t id) {
  std::string map;
  return id == 65534 && read_file("/proc/self/gid_map", map, 65536) == 0 &&
         !contains(map, "4294967295");
}

// What would let this process open a file whose permissions refuse it. A group is named only if
// its members may read and write the file, and the kernel would then judge this process as one.
std::string permission_advice(const std::string& path) {
  constexpr mode_t group_access = S_IRGRP | S_IWGRP;
  const struct stat file = file_status(path);
  if (file.st_mode == 0) {
    return "";
  }
  if (is_unmapped_group(file.st_gid)) {
    return "; its group is outside this user namespace, so the container must keep the host's "
           "groups";
  }
  const bool is_member = file.st_gid == getgid() || group_member(file.st_gid) != 0;
  if ((file.st_mode & group_access) != group_access || file.st_uid == getuid() || is_member ||
      file.st_gid == 0) { // nobody should be told to join root's group
    return fmt::format("; its owner or its mode ({:04o}) must change", file.st_mode & ACCESSPERMS);
  }
  return fmt::format("; join the group {}, then log in again", group_name(file.st_gid));
}

// The file is not opened, since that would wake the GPU. access() obeys a device cgroup too.
std::string access_problem(const std::string& path) {
  const int error = access_error(path, R_OK | W_OK);
  if (error == 0) {
    return "";
  }
  std::string problem = fmt::format("cannot open {}: {}", printable(path), errno_text(error));
  if (error == EACCES) {
    problem += permission_advice(path);
  } else if (error == ENOENT || error == EPERM) {
    problem += "; a container or a sandbox must be given this device";
  }
  return problem;
}

} // namespace

std::string Caller::kfd_problem() const {
  return render_nodes || dev_folder.empty() ? "" : access_problem(dev_folder + "/kfd");
}

std::string Caller::render_node_problem(uint64_t minor) const {
  if (render_nodes) {
    return std::ranges::count(*render_nodes, minor) > 0
               ? ""
               : fmt::format("renderD{} is not among the caller's render nodes", minor);
  }
  return dev_folder.empty() ? ""
                            : access_problem(fmt::format("{}/dri/renderD{}", dev_folder, minor));
}

void Caller::unset_hip_variables() {
  for (const char* name : k_hip_device_variables) {
    environment.erase(name);
  }
}

Caller this_caller(const std::string& root) {
  const std::string folder = root + "/dev";
  const bool is_recording = !root.empty() && access_error(folder, F_OK) != 0;
  return {device_environment(), is_recording ? "" : folder};
}

} // namespace libcaps
