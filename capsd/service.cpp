#include "service.hpp"

#include "caps_interface.hpp"
#include "config.hpp"
#include "log.hpp"
#include "queries/operations.hpp"
#include "service_interface.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace capsd {
namespace {

constexpr std::string_view k_service = "org.varlink.service";

std::string framed(const Json& message) { return dump_json(message) + '\0'; }

Json error_reply(std::string_view interface, std::string_view name, Json parameters) {
  return {{"error", fmt::format("{}.{}", interface, name)}, {"parameters", std::move(parameters)}};
}

Json error_reply(caps_status status, std::string_view message) {
  return error_reply(k_interface, status_name(status), {{"message", message}});
}

Json success(Json parameters) {
  Json reply;
  reply["parameters"] = std::move(parameters);
  return reply;
}

size_t lines_in(const Json& list) {
  size_t lines = list.size();
  for (const Json& item : list) {
    if (const auto* text = item.get_ptr<const std::string*>()) {
      lines += static_cast<size_t>(std::ranges::count(*text, '\n'));
    }
  }
  return lines;
}

} // namespace

// One call. It lends the operation the daemon's toolchains, and notes which were used.
class Service::Call final : public Toolchains {
public:
  Call(Service& service, Reach reach, Reply& reply)
      : Toolchains(service.m_toolchains.services()), m_service(service),
        m_served(service.m_toolchains), m_reach(reach), m_reply(reply) {}

  Json dispatch(const std::string& method, Json& parameters) {
    const size_t dot = std::min(method.rfind('.'), method.size());
    const std::string interface = method.substr(0, dot);
    const std::string name = method.substr(std::min(dot + 1, method.size()));
    if (interface != k_interface && interface != k_service) {
      return error_reply(k_service, "InterfaceNotFound", {{"interface", interface}});
    }
    for (const auto& [argument, value] : parameters.items()) {
      if (lines_in(value) > k_most_lines_per_call) {
        throw Error(CAPS_BAD_INPUT, "{} is past the limit of {} lines in one call", quote(argument),
                    k_most_lines_per_call);
      }
    }
    const Operation* operation = find_operation(name);
    if (interface == k_service && name == "GetInfo") {
      return success({{"vendor", "libcaps"},
                      {"product", "capsd"},
                      {"version", k_version},
                      {"url", "man:capsd(8)"},
                      {"interfaces", Json::array({k_interface, k_service})}});
    }
    if (interface == k_service && name == "GetInterfaceDescription") {
      return describe_interface(Arguments(parameters).with("interface").text("interface"));
    }
    if (interface == k_interface && name == "Ask") {
      return success(ask(Arguments(parameters)));
    }
    if (interface == k_interface && name == "Status") {
      return success(status());
    }
    if (interface == k_interface && operation != nullptr && !operation->is_local) {
      return success(perform(*operation, parameters));
    }
    return error_reply(k_service, "MethodNotFound", {{"method", method}});
  }

  std::shared_ptr<Session> open(const std::string& id, Reach reach) override {
    if (id.empty()) {
      return lend(m_served.default_session());
    }
    // A toolchain that is not yet described must not delay one that is.
    for (const Reach tried : {Reach::cached, reach}) {
      bool some_not_cached = false;
      for (const auto& session : m_served.current()) {
        try {
          if (session->description(tried).id == id) {
            return lend(session);
          }
        } catch (const NotCached&) {
          some_not_cached = true;
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): it has no id
        }
      }
      if (some_not_cached && reach == Reach::cached) {
        throw NotCached();
      }
    }
    throw Error(CAPS_NO_TOOLCHAIN, "the daemon has no toolchain with the id {}", quote(id));
  }

  ServedToolchains::Sessions all() override {
    m_is_repeatable = false;
    return m_served.current();
  }

private:
  // What a wrapper runs may change unseen, so nothing of it outlasts the call.
  std::shared_ptr<Session> lend(const std::shared_ptr<Session>& session) {
    if (session->is_cacheable(m_reach)) {
      return m_used.emplace_back(session);
    }
    m_is_repeatable = false;
    return session_for(session->toolchain());
  }

  static Json describe_interface(const std::string& name) {
    if (name != k_interface && name != k_service) {
      return error_reply(k_service, "InterfaceNotFound", {{"interface", name}});
    }
    return success({{"description", name == k_service ? k_service_interface : k_caps_interface}});
  }

  Json perform(const Operation& operation, Json& parameters) {
    Context context(*this, m_reach, Arguments(parameters).text("toolchain"));
    parameters.erase("toolchain");
    Json result = operation.run(context, parameters);
    const std::optional<Error> error = worst_error_in(result);
    if (error && result.contains("targets") && result["targets"].empty()) {
      throw Error(*error);
    }
    if (!error && m_is_repeatable && operation.name != "Devices") {
      m_reply.depends_on = std::move(m_used);
    }
    return result;
  }

  // The fingerprint names the files themselves, so these answers never lapse.
  Json ask(const Arguments& arguments) {
    std::vector<Question> questions;
    for (const std::string& key : arguments.text("catalogue") == k_catalogue_hash
                                      ? arguments.texts("questions")
                                      : Strings()) {
      questions.push_back(Question::from_key(key));
    }
    Json result{{"answers", nullptr}};
    const auto session = m_served.with_fingerprint(arguments.text("fingerprint"));
    try {
      if (questions.empty() || !session || !session->is_cacheable(m_reach)) {
        return result;
      }
      for (const Result<std::string>& answer : session->ask(questions, m_reach)) {
        result["answers"].push_back(answer.error() == nullptr ? Json(answer.value()) : Json());
      }
      if (std::ranges::none_of(result["answers"], &Json::is_null)) {
        m_reply.depends_on.emplace();
      }
    } catch (const Error& error) {
      log(Level::warning, error.what()); // the client will find it out for itself
    }
    return result;
  }

  Json status() {
    Counters counters = services().counted();
    counters.hits += m_service.repeated_replies;
    Json cache = store_json(services().store()->report(false));
    cache.erase("answers");
    cache.erase("scopes");
    Json toolchains = Json::array();
    for (const auto& session : m_served.current()) {
      toolchains.push_back(
          {{"path", session->toolchain().path}, {"fingerprint", session->toolchain().fingerprint}});
    }
    return {{"version", k_version},
            {"catalogue", k_catalogue_hash},
            {"pid", getpid()},
            {"workers", services().workers().count()},
            {"connections", m_service.connections.load()},
            {"counters", counters_json(counters)},
            {"toolchains", std::move(toolchains)},
            {"cache", std::move(cache)}};
  }

  Service& m_service;
  ServedToolchains& m_served;
  Reach m_reach;
  Reply& m_reply;
  ServedToolchains::Sessions m_used;
  bool m_is_repeatable = true;
};

bool Reply::still_holds() const {
  return depends_on && std::ranges::all_of(*depends_on, [](const auto& session) {
           return session->toolchain().watched.unchanged();
         });
}

Reply refusal(const std::string& message) {
  return {framed(error_reply(CAPS_BAD_INPUT, message)), true};
}

Reply Service::answer(std::string_view request, Reach reach, std::atomic<bool>& wants_heartbeat) {
  Json call;
  try {
    call = parse_json(request, "the message");
  } catch (const Error& error) {
    return refusal(error.what());
  }
  if (!member(call, "method").is_string()) {
    return refusal("the message names no method");
  }
  const std::string method = call["method"];
  wants_heartbeat = member(call, "more") == true && member(call, "oneway") != true &&
                    method == fmt::format("{}.Ask", k_interface);
  Reply reply;
  Json message;
  try {
    Json& parameters = call["parameters"];
    parameters = parameters.is_null() ? Json::object() : std::move(parameters);
    if (!parameters.is_object()) {
      throw InvalidArgument("parameters", "must be an object");
    }
    message = Call(*this, reach, reply).dispatch(method, parameters);
  } catch (const NotCached&) {
    throw;
  } catch (const InvalidArgument& error) {
    message = error_reply(k_service, "InvalidParameter", {{"parameter", error.name()}});
  } catch (const Error& error) {
    const bool is_ours = error.status() == CAPS_TOOLCHAIN_FAILED || error.status() == CAPS_TIMEOUT;
    log(is_ours ? Level::warning : Level::debug, error.what());
    message = error_reply(error.status(), error.what());
    reply.met_upgrade = error.status() == CAPS_TOOLCHAIN_CHANGED;
  } catch (const std::exception& error) {
    log(Level::error, error.what());
    message = error_reply(CAPS_SYSTEM_ERROR, error.what());
  }
  reply.text = member(call, "oneway") == true ? "" : framed(message);
  return reply;
}

} // namespace capsd
