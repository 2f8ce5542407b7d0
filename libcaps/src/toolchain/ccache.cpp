#include "toolchain/ccache.hpp"

#include "support/error.hpp"
#include "support/file.hpp"
#include "toolchain/binary.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace libcaps {
namespace {

// The options that sway which compiler runs.
struct CcacheConfig {
  std::string cache_dir;
  std::string compiler;
  std::string path;
  std::string prefix_command;
  std::string safe_dirs;
  bool is_certain = true;

  std::string* option(std::string_view key) {
    return key == "cache_dir"        ? &cache_dir
           : key == "compiler"       ? &compiler
           : key == "path"           ? &path
           : key == "prefix_command" ? &prefix_command
           : key == "safe_dirs"      ? &safe_dirs
                                     : nullptr;
  }

  void read(const std::string& file, WatchedPaths& watched) {
    std::string text;
    if (!S_ISREG(watched.watch(file).mode) || read_file(file, text, k_largest_input) != 0) {
      return;
    }
    const std::string* previous = nullptr;
    for (const std::string_view line : split_lines(text)) {
      if (trim(line).empty() || trim(line).starts_with('#')) {
        continue;
      }
      const size_t equals = line.find('=');
      std::string* value = option(trim(line.substr(0, equals)));
      // An indented line is an option to an old ccache, and goes on with the last one to a new.
      if (contains(k_blanks, line.substr(0, 1)) && (value != nullptr || previous != nullptr)) {
        is_certain = false;
      }
      if (value != nullptr) {
        *value = trim(line.substr(equals + 1));
      }
      previous = value;
    }
  }

  // Puts the values of $NAME and ${NAME} in their places.
  std::string expanded(std::string_view text, WatchedPaths& watched) {
    std::string result;
    for (size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
      result += text.substr(0, dollar);
      const bool has_braces = text.substr(dollar + 1).starts_with('{');
      text.remove_prefix(dollar + (has_braces ? 2 : 1));
      const std::string name(leading_word(text));
      const std::optional<std::string> value = watched.variable(name);
      text.remove_prefix(name.size());
      is_certain = is_certain && value && (!has_braces || text.starts_with('}'));
      text.remove_prefix(has_braces && !text.empty() ? 1 : 0);
      result += value.value_or("");
    }
    return result.append(text);
  }
};

std::string ccache_user_folder(CcacheConfig& config, WatchedPaths& watched) {
  if (std::string named = watched.variable("CCACHE_DIR").value_or(""); !named.empty()) {
    return named;
  }
  if (!config.cache_dir.empty()) {
    return config.expanded(config.cache_dir, watched);
  }
  const std::string home = watched.variable("HOME").value_or("");
  config.is_certain = config.is_certain && !home.empty();
  // This folder is watched only while it is absent, since its stamp changes as ccache works.
  std::string legacy = home + "/.ccache";
  if (S_ISDIR(FileStamp::of(legacy).mode)) {
    return legacy;
  }
  watched.watch(legacy);
  return watched.variable("XDG_CONFIG_HOME").value_or(home + "/.config") + "/ccache";
}

CcacheConfig read_ccache_config(const std::string& real, WatchedPaths& watched) {
  CcacheConfig config;
  if (const auto only_file = watched.variable("CCACHE_CONFIGPATH")) {
    config.read(*only_file, watched);
  } else {
    config.read("/etc/ccache.conf", watched);
    if (const std::string prefix = folder_of(folder_of(real)); prefix != "/usr") {
      // Whether this build reads /etc or its own prefix was settled when it was compiled.
      config.read(prefix + "/etc/ccache.conf", watched);
      config.is_certain =
          config.is_certain &&
          (config.cache_dir + config.compiler + config.path + config.prefix_command).empty();
    }
    config.read(ccache_user_folder(config, watched) + "/ccache.conf", watched);
  }
  const auto old_name = watched.variable("CCACHE_CC");
  const auto new_name = watched.variable("CCACHE_COMPILER");
  config.is_certain = config.is_certain && (!old_name || !new_name || old_name == new_name);
  config.compiler = config.expanded(new_name.value_or(old_name.value_or(config.compiler)), watched);
  config.path = config.expanded(watched.variable("CCACHE_PATH").value_or(config.path), watched);

  // distcc and icecc only take the same compiler to another host; other prefixes may do anything.
  // In a safe folder, each build directory may have a ccache.conf that names another compiler.
  const std::string prefix = watched.variable("CCACHE_PREFIX").value_or(config.prefix_command);
  config.is_certain =
      config.is_certain &&
      watched.variable("CCACHE_SAFE_DIRS").value_or(config.safe_dirs).empty() &&
      (prefix.empty() ||
       (!contains(prefix, " ") && (base_name(prefix) == "distcc" || base_name(prefix) == "icecc")));
  return config;
}

} // namespace

bool is_ccache(const std::string& real) {
  return base_name(real) == "ccache" && inspect_binary(real).form == Binary::Form::executable;
}

std::string find_past_ccache(std::string_view name, std::string_view search_path,
                             WatchedPaths& watched) {
  for (const std::string_view folder : split(search_path, ":")) {
    if (std::string path = fmt::format("{}/{}", folder, name);
        watched.watch(path).exists() && access_error(path, X_OK) == 0 &&
        !base_name(real_path(path)).starts_with("ccache")) {
      return path;
    }
  }
  return "";
}

std::string ccache_compiler(const std::string& real, const std::string& compiler,
                            WatchedPaths& watched) {
  const CcacheConfig config = read_ccache_config(real, watched);
  if (!config.is_certain) {
    return "";
  }
  const std::string& name = config.compiler.empty() ? compiler : config.compiler;
  if (contains(name, "/")) {
    return name;
  }
  std::string path = find_past_ccache(
      name, config.path.empty() ? watched.variable("PATH").value_or("") : config.path, watched);
  if (path.empty()) {
    throw Error(CAPS_NO_TOOLCHAIN, "ccache finds no compiler {} on {}", quote(name),
                config.path.empty() ? "PATH" : "its path " + quote(config.path));
  }
  return path;
}

} // namespace libcaps
