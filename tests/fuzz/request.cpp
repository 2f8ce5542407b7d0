#include "request.hpp"

#include "log.hpp"
#include "service.hpp"

#include <cstdlib>

std::string reply_to(std::string request) {
  using namespace capsd;
  static auto* const service = [] {
    set_log_level("error");
    auto* toolchains =
        new ServedToolchains(std::make_shared<Engine>(Engine::Use::no_daemon), [](const auto&) {});
    toolchains->serve({});
    return new Service(*toolchains);
  }();
  // The seeds cannot know the engine's hash, and without it Ask reads none of its questions.
  if (const size_t at = request.find("ENGINE"); at != std::string::npos) {
    request.replace(at, std::string_view("ENGINE").size(), k_catalogue_hash);
  }
  std::atomic<bool> wants_heartbeat;
  return service->answer(request, false, wants_heartbeat).value_or(Reply()).text;
}

// Every request gets one framed reply, and none of them is an internal error. No worker runs.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string reply = reply_to({data, size});
  if (!reply.empty() && (reply.find('\0') != reply.size() - 1 ||
                         reply.starts_with(R"({"error":"io.libcaps.Caps.SystemError")"))) {
    abort();
  }
  return 0;
}
