// The C API's handles, and its typed calls.
#include "capi/guard.hpp"
#include "capi/handle.hpp"
#include "catalogue/occupancy.hpp"
#include "config.hpp"
#include "engine/snapshot.hpp"
#include "engine/toolchain_provider.hpp"

#include <cstring>

using namespace libcaps;

namespace {

// An array, since a thread's destructors would outlive an unloaded host.
thread_local std::array<char, 2048> last_error{};

const caps_target* known_target(const caps_toolchain& toolchain, std::string_view name) {
  for (const auto* known = toolchain.known_targets.load(); known != nullptr; known = known->next) {
    if (known->target.name == name) {
      return &known->target;
    }
  }
  return nullptr;
}

const caps_target* find_target(caps_toolchain& toolchain, const char* name) {
  if (const caps_target* known = known_target(toolchain, name)) {
    return known;
  }
  const Target target = toolchain.context().one_target(name);
  if (const caps_target* known = known_target(toolchain, target.name())) {
    return known;
  }
  auto* added = new caps_toolchain::KnownTarget{
      {target, target.name(), toolchain.provider->values({&target, 1})[0].value()},
      toolchain.known_targets.load()};
  while (!toolchain.known_targets.compare_exchange_weak(added->next, added)) {}
  return &added->target;
}

} // namespace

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
    auto handle = std::make_unique<caps_toolchain>(flags == 0 ? Services::Use::everything
                                                              : Services::Use::no_cache);
    handle->named = name != nullptr ? name : "";
    handle->choice.emplace(handle->named);
    const auto session = handle->toolchains.open(handle->named, Reach::anything);
    handle->watched = session->toolchain().watched;
    handle->provider =
        std::make_shared<ToolchainProvider>(session, handle->toolchains, Reach::anything);
    *toolchain = handle.release();
  });
}

caps_status caps_open_snapshot(const char* path, caps_toolchain** toolchain) {
  return guarded([&] {
    *required(toolchain, "toolchain") = nullptr;
    auto handle = std::make_unique<caps_toolchain>(Services::Use::everything);
    handle->watched.watch(required(path, "path"));
    handle->provider = open_snapshot(path);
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
    const Question question = verdict_question(context.one_target(required(target, "target")), wave,
                                               required(source, "source"));
    const Verdict verdict = Verdict::decode(context.provider().ask({&question, 1})[0].value());
    *required(accepted, "accepted") = verdict.accepted ? 1 : 0;
  });
}

caps_status caps_occupancy(const char* target, const caps_kernel* kernel,
                           caps_occupancy_result* result) {
  return guarded([&] {
    const auto any_spelling = [&] {
      Toolchains toolchains(std::make_shared<Services>(Services::Use::no_cache));
      return Context(toolchains, Reach::anything, "").one_target(target);
    };
    const bool is_canonical = find_processor(required(target, "target")) != nullptr;
    *required(result, "result") = occupancy_of(is_canonical ? parse_target(target) : any_spelling(),
                                               *required(kernel, "kernel"));
  });
}
