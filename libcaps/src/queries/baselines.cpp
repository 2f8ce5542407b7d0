// Snapshots, and their comparison with each other and with toolchains.
#include "queries.hpp"
#include "queries/compare.hpp"
#include "support/stall.hpp"
#include "toolchain/binary.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>

namespace libcaps {
namespace {

// Of those of `wanted` that the provider knows. Any other failure throws.
Snapshot snapshot_of_known(Provider& provider, std::vector<Target> wanted, SnapshotParts parts) {
  const Description& toolchain = provider.description();
  std::erase_if(wanted, [&](const Target& target) { return !toolchain.knows(target.processor); });
  return make_snapshot(provider, wanted, parts);
}

SnapshotParts parts_in(const auto& request) {
  return {request.isa, request.builtins, request.macros};
}

// Calls `visit` with each part's option, its flag in `parts`, and its member of the entry.
void for_each_part(auto& parts, auto& entry, auto visit) {
  visit("--isa", parts.isa, entry.isa);
  visit("--builtins", parts.builtins, entry.builtins);
  visit("--macros", parts.macros, entry.macros);
}

void require_parts(const Snapshot& snapshot, SnapshotParts parts, const std::string& path) {
  for (const auto& [name, entry] : snapshot.targets) {
    for_each_part(parts, entry, [&](const char* option, bool is_wanted, const auto& part) {
      if (is_wanted && !part) {
        throw Error(CAPS_BAD_INPUT, "{} was made without {}", quote(path), option);
      }
    });
  }
}

// Moves the entries of these targets to a snapshot of their own.
Snapshot extract(Snapshot& snapshot, const std::vector<Target>& targets) {
  Snapshot part{{}, snapshot.format, snapshot.version, snapshot.toolchain};
  for (const Target& target : targets) {
    part.targets.insert(snapshot.targets.extract(target.name()));
  }
  return part;
}

bool names_target(const std::string& name) {
  return looks_like_target(name) && !S_ISREG(FileStamp::of(name).mode);
}

bool names_snapshot(const std::string& name) {
  const FileStamp file = FileStamp::of(name);
  if (!file.exists() || S_ISDIR(file.mode)) {
    return name == "-" || lower(name).ends_with(".json");
  }
  return !S_ISREG(file.mode) || inspect_binary(name).form == Binary::Form::other;
}

// One side of a diff: a snapshot or a toolchain, with all its targets if `lists` is empty.
Snapshot side_of_diff(Context& context, const std::string& name, const Strings& lists,
                      SnapshotParts parts) {
  const auto every_member = [](const Target&) { return true; };
  if (names_snapshot(name)) {
    Snapshot snapshot = read_snapshot(name);
    if (!lists.empty()) {
      snapshot = extract(snapshot, context.targets_where(lists, every_member));
    }
    require_parts(snapshot, parts, name);
    for (auto& [target, entry] : snapshot.targets) {
      for_each_part(parts, entry, [](const char*, bool is_wanted, auto& part) {
        if (!is_wanted) {
          part.reset();
        }
      });
    }
    return snapshot;
  }
  Context own(context.toolchains(), name);
  try {
    own.provider();
  } catch (const Error& error) {
    throw Error(FileStamp::of(name).exists() ? error.status() : CAPS_BAD_INPUT,
                "{} is no snapshot, target or toolchain: {}", quote(name), error.what());
  }
  const auto targets = own.targets_where(lists.empty() ? Strings{"all"} : lists, every_member);
  return snapshot_of_known(own.provider(), targets, parts);
}

// Two updates of one baseline, for different targets, must not lose each other's.
Fd lock_folder_of(const std::string& path) {
  const auto open_folder = [](const std::string& folder) {
    return Fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  };
  const std::string folder = folder_of(absolute_path(path));
  Fd lock = file_call(folder, open_folder, FileThread::Descriptors::shared);
  const Duration limit = FileTimeLimit::current();
  const Deadline deadline = Clock::now() + limit;
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (Clock::now() > deadline) {
      throw Error(
          CAPS_TIMEOUT,
          "{} is not updated: another process has held a lock on {} for {} ms (CAPS_TIMEOUT)",
          quote(path), quote(folder), limit.count());
    }
    std::this_thread::sleep_for(Duration(2));
  }
  return lock;
}

// A target of the baseline may be one that the toolchain has lost. Any other must be known.
std::vector<Target> targets_to_check(Context& context, const Snapshot& baseline,
                                     const Strings& lists) {
  if (lists.empty()) {
    return targets_in(baseline);
  }
  std::vector<Target> targets = context.targets_where(lists, [&](const Target& member) {
    return baseline.targets.contains(member.name()) ||
           context.provider().description().knows(member.processor);
  });
  for (const Target& target : targets) {
    if (!baseline.targets.contains(target.name())) {
      context.provider().require(target);
    }
  }
  return targets;
}

struct CheckedBaseline {
  Partial<api::CheckResult> result;
  Snapshot updated;
};

CheckedBaseline check_baseline(Context& context, const api::CheckRequest& request) {
  const std::string& path = request.baseline;
  const bool is_new = request.update && !request.targets.empty() && !FileStamp::of(path).exists();
  Snapshot baseline = is_new ? Snapshot() : read_snapshot(path);
  SnapshotParts parts = parts_in(request);
  for (const auto& [name, entry] : baseline.targets) {
    for_each_part(parts, entry, [](const char*, bool& is_wanted, const auto& part) {
      is_wanted = is_wanted || part;
    });
  }

  const std::vector<Target> targets = targets_to_check(context, baseline, request.targets);
  const Snapshot before = extract(baseline, targets);
  if (!request.update) {
    require_parts(before, parts_in(request), path);
  }
  Snapshot after = snapshot_of_known(context.provider(), targets, parts);
  Partial<api::Differences> found = compare(before, after);
  api::CheckResult result{std::move(found.value), context.provider().identity(), request.update};
  if (parts.builtins || parts.macros) {
    result.compiler = context.provider().compiler().identity();
  }
  after.targets.merge(baseline.targets);
  return {{std::move(result), std::move(found.errors)}, std::move(after)};
}

} // namespace

Partial<Snapshot> run_snapshot(Context& context, const api::SnapshotRequest& request) {
  const std::vector<Target> targets = context.targets(request.targets);
  return {make_snapshot(context.provider(), targets, parts_in(request))};
}

Partial<api::DiffResult> run_diff(Context& context, const api::DiffRequest& request) {
  if (names_target(request.a) != names_target(request.b)) {
    throw Error(CAPS_BAD_INPUT, "a target can be compared only with a target; to compare one "
                                "target in two toolchains or snapshots, name it with --targets");
  }
  Partial<api::Differences> found;
  if (names_target(request.a)) {
    const std::array both{context.one_target(request.a), context.one_target(request.b)};
    found = compare(make_snapshot(context.provider(), both, parts_in(request)), both[0], both[1]);
  } else {
    const Strings lists = lower(join(request.targets, " ")) == "all" ? Strings() : request.targets;
    const Snapshot before = side_of_diff(context, request.a, lists, parts_in(request));
    const Snapshot after = side_of_diff(context, request.b, lists, parts_in(request));
    if (before.targets.empty() && after.targets.empty()) {
      throw Error(CAPS_UNSUPPORTED_TARGET, "neither side knows any of the targets");
    }
    found = compare(before, after);
  }
  return {{std::move(found.value)}, std::move(found.errors)};
}

Partial<api::CheckResult> run_check(Context& context, const api::CheckRequest& request) {
  const std::string& path = request.baseline;
  if (!request.update) {
    return check_baseline(context, request).result;
  }
  if (path == "-") {
    throw Error(CAPS_BAD_INPUT, "a baseline on stdin cannot be updated");
  }
  // The toolchain is asked before the lock is taken, so that others wait for it only briefly.
  const FileStamp before = FileStamp::of(path);
  CheckedBaseline checked = check_baseline(context, request);
  const Fd lock = lock_folder_of(path);
  if (before.is_too_recent() || FileStamp::of(path) != before) {
    checked = check_baseline(context, request);
  }
  if (checked.updated.targets.empty()) {
    throw Error(CAPS_UNSUPPORTED_TARGET,
                "{} knows none of the baseline's targets, so it is left as it is",
                context.provider().path());
  }
  replace_file(path, snapshot_text(std::move(checked.updated)));
  return std::move(checked.result);
}

} // namespace libcaps
