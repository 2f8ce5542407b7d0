#include "settings.hpp"

#include "config.hpp"
#include "engine/store/location.hpp"
#include "queries/arguments.hpp"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace capsd {
namespace {

constexpr auto k_setting_names = std::to_array<std::string_view>(
    {"socket", "cacheDir", "cacheSize", "toolchains", "workers", "workerIdleSeconds", "idleSeconds",
     "connectionsPerUser", "warm", "logLevel"});

void apply(const Json& file, Settings& settings) {
  if (!file.is_object()) {
    throw Error(CAPS_BAD_INPUT, "it is not a JSON object");
  }
  for (const auto& entry : file.items()) {
    if (std::ranges::count(k_setting_names, entry.key()) == 0) {
      throw Error(CAPS_BAD_INPUT, "{} is not a setting{}", quote(entry.key()),
                  suggestion(entry.key(), k_setting_names));
    }
  }
  const Arguments given(file);
  const auto count = [&](const char* name, size_t usual, size_t most) {
    const size_t value = given.has(name) ? given.number(name) : usual;
    if (value == 0 || value > most) {
      throw Error(CAPS_BAD_INPUT, "{} must be from 1 to {}", name, most);
    }
    return value;
  };
  const auto seconds = [&](const char* name, Duration usual) {
    return std::chrono::seconds(count(name, static_cast<size_t>(usual.count() / 1000), 86400));
  };
  settings.socket = given.text("socket");
  settings.cache_folder = given.text("cacheDir");
  settings.toolchains = given.texts("toolchains");
  settings.workers = count("workers", settings.workers, 64);
  settings.worker_idle = seconds("workerIdleSeconds", settings.worker_idle);
  settings.connection_idle = seconds("idleSeconds", settings.connection_idle);
  settings.connections_per_user = count("connectionsPerUser", settings.connections_per_user, 65536);
  settings.warms = !given.has("warm") || given.flag("warm");
  if (const Json& size = given["cacheSize"]; !size.is_null()) {
    settings.cache_size =
        parse_size(size.is_string() ? given.text("cacheSize") : dump_json(size), "cacheSize");
  }
  if (given.has("logLevel")) {
    settings.log_level = lower(given.text("logLevel"));
  }
  if (std::ranges::count(split("debug info warning error", " "), settings.log_level) == 0) {
    throw Error(CAPS_BAD_INPUT, "logLevel must be debug, info, warning or error");
  }
}

} // namespace

CommandLine parse_command_line(int argc, char** argv) {
  CommandLine line;
  CLI::App app("Answers libcaps's questions for every user of this host, in the foreground.",
               "capsd");
  app.set_version_flag("--version", fmt::format("capsd {}", k_version));
  app.add_option("--socket", line.given.socket,
                 fmt::format("Listen here, not at {}", k_default_socket));
  app.add_option("--cache-dir", line.given.cache_folder, "Keep the cache in this folder");
  app.add_option("--toolchain", line.given.toolchains,
                 "Serve this toolchain, not all that are installed; the first is the default");
  app.add_option("--config", line.config_file,
                 fmt::format("Read this JSON file, not {}/capsd.json", k_config_folder));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    exit(app.exit(error) == 0 ? 0 : severity(CAPS_BAD_INPUT));
  }
  return line;
}

Settings load_settings(const CommandLine& command_line) {
  Settings settings;
  const bool is_named = !command_line.config_file.empty();
  const std::string path =
      is_named ? command_line.config_file : fmt::format("{}/capsd.json", k_config_folder);
  if (is_named || access(path.c_str(), F_OK) == 0) {
    const Json file = parse_json(read_input(path), quote(path));
    try {
      apply(file, settings);
    } catch (const Error& error) {
      throw Error(CAPS_BAD_INPUT, "{}: {}", path, error.what());
    }
  }
  const Settings& given = command_line.given;
  const auto first_set = [](std::initializer_list<std::string> choices) {
    const auto* found = std::ranges::find_if_not(choices, &std::string::empty);
    return found == choices.end() ? "" : *found;
  };
  const std::string variable = environment("CAPS_SOCKET");
  settings.socket = first_set(
      {given.socket, settings.socket, lower(variable) == "none" ? "" : variable, k_default_socket});
  settings.cache_folder = first_set({given.cache_folder, settings.cache_folder});
  settings.toolchains = given.toolchains.empty() ? settings.toolchains : given.toolchains;
  settings.cache_size = settings.cache_size != 0 ? settings.cache_size : cache_size_limit();
  return settings;
}

} // namespace capsd
