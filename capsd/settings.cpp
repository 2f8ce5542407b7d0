#include "settings.hpp"

#include "catalogue/target.hpp"
#include "config.hpp"
#include "engine/store/location.hpp"
#include "model/json.hpp"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace capsd {
namespace {

size_t within(std::optional<uint32_t> given, const char* name, size_t usual, size_t most) {
  if (given && (*given == 0 || *given > most)) {
    throw Error(CAPS_BAD_INPUT, "{} must be from 1 to {}", name, most);
  }
  return given ? *given : usual;
}

Duration seconds_within_day(std::optional<uint32_t> given, const char* name, Duration usual) {
  return std::chrono::seconds(
      within(given, name, static_cast<size_t>(usual.count() / 1000), 86400));
}

void apply(Json file, Settings& settings) {
  if (!file.is_object()) {
    throw Error(CAPS_BAD_INPUT, "it is not a JSON object");
  }
  if (const Json& size = member(file, "cacheSize"); size.is_number()) {
    file["cacheSize"] = dump_json(size);
  }
  std::optional<std::string> cache_size;
  std::optional<uint32_t> workers;
  std::optional<uint32_t> worker_idle;
  std::optional<uint32_t> idle;
  std::optional<uint32_t> connections;
  read_arguments(
      std::move(file),
      {{.name = "socket", .field = &settings.socket},
       {.name = "cacheDir", .field = &settings.cache_folder},
       {.name = "cacheSize", .field = &cache_size},
       {.name = "toolchains", .field = &settings.toolchains},
       {.name = "workers", .field = &workers},
       {.name = "workerIdleSeconds", .field = &worker_idle},
       {.name = "idleSeconds", .field = &idle},
       {.name = "connectionsPerUser", .field = &connections},
       {.name = "warm", .field = &settings.warms},
       {.name = "warmBuiltins", .field = &settings.builtin_targets},
       {.name = "logLevel", .choices = "debug|info|warning|error", .field = &settings.log_level}});
  for (const std::string& list : settings.builtin_targets) {
    for (const TargetItem& item : parse_target_list(list)) {
      if (const auto* word = std::get_if<TargetWord>(&item);
          word != nullptr && *word != TargetWord::all) {
        throw Error(CAPS_BAD_INPUT, "warmBuiltins cannot hold `native`; name the targets");
      }
    }
  }
  settings.cache_size = cache_size ? parse_size(*cache_size, "cacheSize") : 0;
  settings.workers = within(workers, "workers", settings.workers, 64);
  settings.worker_idle = seconds_within_day(worker_idle, "workerIdleSeconds", settings.worker_idle);
  settings.connection_idle = seconds_within_day(idle, "idleSeconds", settings.connection_idle);
  settings.connections_per_user =
      within(connections, "connectionsPerUser", settings.connections_per_user, 65536);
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
  app.add_flag("--check-config", line.only_checks,
               "Exit at once, with 2 if the settings are wrong");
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
  if (is_named || access_error(path, F_OK) == 0) {
    Json file = parse_json(read_input(path), quote(path));
    try {
      apply(std::move(file), settings);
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
