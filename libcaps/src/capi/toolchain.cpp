// The C API's handles, and its typed calls.
#include "capi/guard.hpp"
#include "capi/handle.hpp"
#include "capi/sized.hpp"
#include "catalogue/occupancy.hpp"
#include "config.hpp"
#include "engine/snapshot_provider.hpp"
#include "engine/toolchain_provider.hpp"
#include "queries.hpp"

using namespace libcaps;

namespace {

// An array, since a thread's destructors would outlive an unloaded host.
thread_local std::array<char, 2048> last_error{};

template <typename Filter>
const caps_target* known_target(const caps_toolchain& toolchain, Filter is_wanted) {
  for (const auto* known = toolchain.known_targets.load(); known != nullptr; known = known->next) {
    if (is_wanted(known->target)) {
      return &known->target;
    }
  }
  return nullptr;
}

const caps_target* find_target(caps_toolchain& toolchain, const char* name) {
  const auto* known =
      known_target(toolchain, [name](const auto& each) { return each.name == name; });
  if (known != nullptr && (toolchain.snapshot || toolchain.session->is_reusable())) {
    return known;
  }
  const FileTimeLimit limit(toolchain.time_limit);
  Context context = toolchain.context();
  const Target target = context.one_target(name);
  caps_target found{target, target.name(), context.provider().values({&target, 1})[0].value()};
  known = known_target(toolchain, [&found](const caps_target& each) {
    return each.name == found.name && each.values == found.values;
  });
  if (known != nullptr) {
    return known;
  }
  auto* added = new caps_toolchain::KnownTarget{std::move(found), toolchain.known_targets.load()};
  while (!toolchain.known_targets.compare_exchange_weak(added->next, added)) {}
  return &added->target;
}

// Paths are made absolute now, since the host may change its folder before they are first used.
EngineSettings settings_of(const caps_options& options) {
  const std::string folder = options.cache_dir != nullptr ? options.cache_dir : "";
  const std::string socket = options.socket != nullptr ? options.socket : "";
  return {.cache_folder = folder.empty() ? folder : absolute_path(folder),
          .socket = socket.empty() || lower(socket) == "none" ? socket : absolute_path(socket),
          .time_limit = Duration(options.timeout_ms)};
}

} // namespace

Context caps_toolchain::context() {
  return {toolchains, snapshot ? snapshot
                               : std::make_shared<ToolchainProvider>(
                                     toolchains.for_new_call(session), toolchains)};
}

caps_status libcaps::fail(caps_status status, const char* message) noexcept {
  last_error[std::string_view(message).copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

const char* caps_last_error() { return last_error.data(); }

const char* caps_status_name(caps_status status) { return status_name(status); }

const char* caps_version() { return k_version; }

caps_status caps_open(const char* name, unsigned flags, caps_toolchain** toolchain) {
  const caps_options options{.size = sizeof(caps_options), .flags = flags};
  return caps_open_with(name, &options, toolchain);
}

caps_status caps_open_with(const char* name, const caps_options* options,
                           caps_toolchain** toolchain) {
  return guarded([&] {
    *required(toolchain, "toolchain") = nullptr;
    const caps_options given = options != nullptr ? read_sized(options, "options") : caps_options{};
    if ((given.flags & ~CAPS_NO_CACHE) != 0) {
      throw Error(CAPS_BAD_INPUT, "caps_open has no flags {}", given.flags);
    }
    auto handle = std::make_unique<caps_toolchain>(
        given.flags == 0 ? Engine::Use::everything : Engine::Use::no_cache, settings_of(given));
    const FileTimeLimit limit(handle->time_limit);
    handle->named = name != nullptr ? name : "";
    handle->choice.emplace(handle->named);
    handle->session = handle->toolchains.open(handle->named);
    handle->path = handle->session->toolchain().path;
    handle->watched = handle->session->toolchain().watched;
    *toolchain = handle.release();
  });
}

caps_status caps_open_snapshot(const char* path, caps_toolchain** toolchain) {
  return guarded([&] {
    *required(toolchain, "toolchain") = nullptr;
    auto handle = std::make_unique<caps_toolchain>(Engine::Use::everything);
    const FileTimeLimit limit;
    handle->watched.watch(required(path, "path"));
    handle->snapshot = open_snapshot(path);
    handle->path = path;
    *toolchain = handle.release();
  });
}

int caps_is_current(const caps_toolchain* toolchain) {
  bool is_current = false;
  guarded([&] {
    const FileTimeLimit limit(required(toolchain, "toolchain")->time_limit);
    is_current = toolchain->watched.unchanged() &&
                 (!toolchain->choice || toolchain->choice == ToolchainChoice(toolchain->named));
  });
  return is_current ? 1 : 0;
}

caps_status caps_describe(const caps_toolchain* toolchain, caps_toolchain_info* info) {
  return guarded([&] {
    Session* session = required(toolchain, "toolchain")->session.get();
    write_sized(
        {.path = toolchain->path.c_str(),
         .fingerprint = session != nullptr ? session->toolchain().fingerprint.c_str() : nullptr,
         .is_cacheable = session == nullptr || session->is_reusable() ? 1 : 0},
        info, "info");
  });
}

void caps_close(caps_toolchain* toolchain) {
  for (auto* known = toolchain != nullptr ? toolchain->known_targets.load() : nullptr;
       known != nullptr;) {
    delete std::exchange(known, known->next);
  }
  delete toolchain;
}

caps_status caps_find_target(caps_toolchain* toolchain, const char* name,
                             const caps_target** target) {
  return guarded([&] {
    *required(target, "target") = nullptr;
    *target = find_target(*required(toolchain, "toolchain"), required(name, "name"));
  });
}

const char* caps_target_name(const caps_target* target) {
  return target != nullptr ? target->name.c_str() : nullptr;
}

caps_status caps_get(const caps_target* target, const char* key, int64_t* value) {
  return guarded([&] {
    const Key& found = key_named(required(key, "key"));
    const Value answer = required(target, "target")->values[index_of(found)];
    *required(value, "value") =
        is_known(answer) ? answer : known_value(found, target->target, answer);
  });
}

size_t caps_key_count() { return section_keys().size(); }

caps_status caps_key_at(size_t index, caps_key_info* key) {
  return guarded([&] {
    if (index >= caps_key_count()) {
      throw Error(CAPS_BAD_INPUT, "there is no key {}; there are {}", index, caps_key_count());
    }
    const Key& found = section_keys()[index];
    const Key& bare = bare_key(found);
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): the catalogue's texts end in a NUL
    write_sized({.name = found.name().data(),
                 .section = found.section().data(),
                 .meaning = found.meaning().data(),
                 .bare_meaning = is_bare(bare) ? bare.meaning().data() : nullptr,
                 .caveat = found.caveat().empty() ? nullptr : found.caveat().data()},
                key, "key");
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  });
}

caps_status caps_try_assemble(caps_toolchain* toolchain, const char* target, const char* source,
                              int wave, int* accepted) {
  return guarded([&] {
    const FileTimeLimit limit(required(toolchain, "toolchain")->time_limit);
    Context context = toolchain->context();
    const Question question = verdict_question(context.one_target(required(target, "target"), wave),
                                               wave, required(source, "source"));
    const Verdict verdict = Verdict::decode(context.provider().ask({&question, 1})[0].value());
    *required(accepted, "accepted") = verdict.accepted ? 1 : 0;
  });
}

caps_status caps_occupancy(const char* target, const caps_kernel* kernel,
                           caps_occupancy_result* result) {
  return guarded([&] {
    required(kernel, "kernel");
    const Processor* entry = find_processor(required(target, "target"));
    if (!takes_constants_from_toolchain(entry)) { // the usual case, in which a tuner calls it often
      *required(result, "result") = occupancy_of(parse_target(target), *kernel);
      return;
    }
    const FileTimeLimit limit;
    Toolchains toolchains(std::make_shared<Engine>());
    Context context(toolchains);
    const Target named = context.one_target(target, static_cast<int>(kernel->wave));
    const bool asks = takes_constants_from_toolchain(named.entry);
    *required(result, "result") =
        occupancy_of(named, *kernel, asks ? context.provider().constants(named) : Constants());
  });
}
