#include "service.hpp"

#include "caps_interface.hpp"
#include "config.hpp"
#include "log.hpp"
#include "queries/status.hpp"
#include "remote_toolchains.hpp"
#include "service_interface.hpp"
#include "support/stall.hpp"
#include "wire/operations.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace capsd {
namespace {

constexpr std::string_view k_service = "org.varlink.service";
constexpr Duration k_file_limit_for_status{250}; // its client waits for 400 ms

// Each reply is made as text, without its NUL.
std::string error_reply(std::string_view interface, std::string_view name, Json parameters) {
  return dump_json(Json{{"error", fmt::format("{}.{}", interface, name)},
                        {"parameters", std::move(parameters)}});
}

std::string error_reply(caps_status status, std::string_view message) {
  return error_reply(k_interface, status_name(status), {{"message", message}});
}

std::string success(const auto& parameters) {
  return R"({"parameters":)" + dump_json(parameters) + "}";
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

// One call of a method.
class Service::Call {
public:
  Call(Service& service, RemoteToolchains& toolchains, Reply& reply)
      : m_service(service), m_toolchains(toolchains), m_reply(reply) {}

  std::string dispatch(const std::string& method, Json parameters) {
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
      return success(Json{{"vendor", "libcaps"},
                          {"product", "capsd"},
                          {"version", k_version},
                          {"url", "man:capsd(8)"},
                          {"interfaces", Json::array({k_interface, k_service})}});
    }
    if (interface == k_service && name == "GetInterfaceDescription") {
      return describe_interface(std::move(parameters));
    }
    if (interface == k_interface && name == "Ask") {
      api::AskRequest request;
      read_arguments(std::move(parameters), arguments_of(request));
      return success(to_json(ask(request)));
    }
    if (interface == k_interface && name == "Status") {
      return success(to_json(status()));
    }
    if (interface == k_interface && operation != nullptr && operation->is_served) {
      return perform(*operation, std::move(parameters));
    }
    return error_reply(k_service, "MethodNotFound", {{"method", method}});
  }

private:
  static std::string describe_interface(Json parameters) {
    std::string name;
    read_arguments(std::move(parameters),
                   {{.name = "interface", .is_required = true, .field = &name}});
    if (name != k_interface && name != k_service) {
      return error_reply(k_service, "InterfaceNotFound", {{"interface", name}});
    }
    return success(
        Json{{"description", name == k_service ? k_service_interface : k_caps_interface}});
  }

  std::string perform(const Operation& operation, Json parameters) {
    if (operation.reads_driver && !m_toolchains.ask_to_wait()) {
      return "";
    }
    std::string id;
    read_arguments({{"toolchain", member(parameters, "toolchain")}},
                   {{.name = "toolchain", .field = &id}});
    parameters.erase("toolchain");
    Context context(m_toolchains, id);
    Errors errors;
    const JsonDocument result = operation.run(context, std::move(parameters), errors);
    const JsonView* targets = result.member("targets");
    if (std::ranges::count(errors, CAPS_TIMEOUT, &Error::status) > 0) {
      m_toolchains.ask_to_wait();
    }
    if (!errors.empty() && targets != nullptr && targets->items.empty()) {
      throw Error(*worst_of(errors));
    }
    if (errors.empty() && !operation.reads_driver) {
      m_reply.depends_on = m_toolchains.used();
    }
    return success(result);
  }

  // The fingerprint names the files themselves, so these answers never lapse.
  api::AskResult ask(const api::AskRequest& request) {
    if (request.catalogue != k_catalogue_hash) {
      return {};
    }
    std::vector<Question> questions;
    std::ranges::transform(request.questions, std::back_inserter(questions), Question::from_key);
    const auto session = m_service.m_toolchains.with_fingerprint(request.fingerprint);
    if (!session || !session->toolchain().is_cacheable) {
      return {};
    }
    // The client will find any failure out for itself, and so is told of none.
    const Result<Answers> answers = attempt([&] {
      return m_toolchains.describe(*session).is_self_contained
                 ? m_toolchains.ask(*session, questions)
                 : Answers();
    });
    if (answers.error() != nullptr && !m_toolchains.must_wait()) {
      log(Level::warning, answers.error()->what());
    }
    if (answers.error() != nullptr || answers.value().empty()) {
      return {};
    }
    std::vector<std::optional<std::string>> texts;
    for (const Result<std::string>& answer : answers.value()) {
      texts.push_back(answer.error() == nullptr ? std::optional(answer.value()) : std::nullopt);
    }
    if (std::ranges::count(texts, std::optional<std::string>()) == 0) {
      m_reply.depends_on.emplace();
    }
    return {std::move(texts)};
  }

  api::DaemonStatusResult status() {
    Engine& engine = m_toolchains.engine();
    Counters counters = engine.counted();
    counters.hits += m_service.repeated_replies;
    api::DaemonStatusResult status{.version = k_version,
                                   .catalogue = std::string(k_catalogue_hash),
                                   .pid = getpid(),
                                   .workers = static_cast<int64_t>(engine.workers().count()),
                                   .connections = static_cast<int64_t>(m_service.connections),
                                   .counters = counters_in_answer(counters),
                                   .cache = engine.store()->report(false)};
    // The first look starts the clock on all that have stalled, so the second waits only once.
    m_service.m_toolchains.current();
    const FileTimeLimit limit(k_file_limit_for_status);
    const Partial<Sessions> served = m_service.m_toolchains.current();
    for (const auto& session : served.value) {
      status.toolchains.push_back({session->toolchain().path, session->toolchain().fingerprint});
    }
    append_messages(status.problems, served.errors);
    if (const std::lock_guard lock(m_service.m_problem_mutex); !m_service.m_problem.empty()) {
      status.problems.push_back(m_service.m_problem);
    }
    return status;
  }

  Service& m_service;
  RemoteToolchains& m_toolchains;
  Reply& m_reply;
};

std::optional<bool> Reply::still_holds() const {
  for (const auto& session : items_of(depends_on)) {
    if (const auto unchanged = session->toolchain().watched.unchanged_if_local();
        unchanged != true) {
      return unchanged;
    }
  }
  return true;
}

Reply refusal(const std::string& message) {
  return {error_reply(CAPS_BAD_INPUT, message) + '\0', true};
}

void Service::set_problem(std::string problem) {
  const std::lock_guard lock(m_problem_mutex);
  m_problem = std::move(problem);
}

std::optional<Reply> Service::answer(std::string_view request, bool may_wait,
                                     std::atomic<bool>& wants_heartbeat) {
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
  const FileTimeLimit limit(may_wait ? k_file_limit : k_quick_file_limit);
  RemoteToolchains toolchains(m_toolchains, may_wait);
  Reply reply;
  std::string message;
  try {
    Json& parameters = call["parameters"];
    parameters = parameters.is_null() ? Json::object() : std::move(parameters);
    if (!parameters.is_object()) {
      throw InvalidArgument("parameters", "must be an object");
    }
    message = Call(*this, toolchains, reply).dispatch(method, std::move(parameters));
  } catch (const InvalidArgument& error) {
    message = error_reply(k_service, "InvalidParameter", {{"parameter", error.name()}});
  } catch (const Error& error) {
    if (error.status() == CAPS_TIMEOUT && !may_wait) {
      return std::nullopt;
    }
    const bool is_ours = error.status() == CAPS_TOOLCHAIN_FAILED || error.status() == CAPS_TIMEOUT;
    log(is_ours ? Level::warning : Level::debug, error.what());
    message = error_reply(error.status(), error.what());
    reply.met_upgrade = error.status() == CAPS_TOOLCHAIN_CHANGED;
  } catch (const std::exception& error) {
    log(Level::error, error.what());
    message = error_reply(CAPS_SYSTEM_ERROR, error.what());
  }
  if (toolchains.must_wait()) {
    return std::nullopt;
  }
  reply.text = member(call, "oneway") == true ? "" : std::move(message) + '\0';
  return reply;
}

} // namespace capsd
