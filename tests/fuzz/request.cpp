#include "log.hpp"
#include "service.hpp"

#include <cstdlib>

// Every request gets one framed reply, and none of them is an internal error. No worker runs.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace capsd;
  static auto* const service = [] {
    set_log_level("error");
    auto* toolchains = new ServedToolchains(std::make_shared<Services>(Services::Use::no_daemon),
                                            [](const auto&) {});
    toolchains->serve({""});
    return new Service(*toolchains);
  }();
  try {
    std::atomic<bool> wants_heartbeat;
    const std::string reply = service->answer({data, size}, Reach::cached, wants_heartbeat).text;
    if (!reply.empty() && (reply.find('\0') != reply.size() - 1 ||
                           reply.starts_with(R"({"error":"io.libcaps.Caps.SystemError")"))) {
      abort();
    }
  } catch (const NotCached&) {
    return 0;
  }
  return 0;
}
