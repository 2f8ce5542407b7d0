// The C API's handles, and its typed calls.
#include "capi/guard.hpp"
#include "capi/handle.hpp"
#include "catalogue/occupancy.hpp"
#include "config.hpp"
#include "engine/snapshot_provider.hpp"
#include "engine/toolchain_provider.hpp"
#include "queries.hpp"

#include <cstring>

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
  return guarded([&] {
    *required(toolchain, "toolchain") = nullptr;
    if ((flags & ~CAPS_NO_CACHE) != 0) {
      throw Error(CAPS_BAD_INPUT, "caps_open has no flags {}", flags);
    }
    auto handle = std::make_unique<caps_toolchain>(flags == 0 ? Engine::Use::everything
                                                              : Engine::Use::no_cache);
    handle->named = name != nullptr ? name : "";
    handle->choice.emplace(handle->named);
    handle->session = handle->toolchains.open(handle->named);
    handle->watched = handle->session->toolchain().watched;
    *toolchain = handle.release();
  });
}

caps_status caps_open_snapshot(const char* path, caps_toolchain** toolchain) {
  return guarded([&] {
    *required(toolchain, "toolchain") = nullptr;
    auto handle = std::make_unique<caps_toolchain>(Engine::Use::everything);
    handle->watched.watch(required(path, "path"));
    handle->snapshot = open_snapshot(path);
    *toolchain = handle.release();
  });
}

int caps_is_current(const caps_toolchain* toolchain) {
  bool is_current = false;
  guarded([&] {
    is_current = required(toolchain, "toolchain")->watched.unchanged() &&
                 (!toolchain->choice || toolchain->choice == ToolchainChoice(toolchain->named));
  });
  return is_current ? 1 : 0;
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

caps_status caps_try_assemble(caps_toolchain* toolchain, const char* target, const char* source,
                              int wave, int* accepted) {
  return guarded([&] {
    Context context = required(toolchain, "toolchain")->context();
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
    Toolchains toolchains(std::make_shared<Engine>());
    Context context(toolchains);
    const Target named = context.one_target(target, static_cast<int>(kernel->wave));
    const bool asks = takes_constants_from_toolchain(named.entry);
    *required(result, "result") =
        occupancy_of(named, *kernel, asks ? context.provider().constants(named) : Constants());
  });
}
