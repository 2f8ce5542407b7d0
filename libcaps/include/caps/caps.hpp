// libcaps for C++17: ownership and types over <caps/caps.h>, which documents each call.
//
// A call that gives a Result reports its errors there, and works with -fno-exceptions -fno-rtti.
// The other calls throw Error, and are declared only where exceptions are on.
//
// The calls that give a struct are templates only so that a file that uses none compiles quickly.
#pragma once

#include <caps/results.hpp>

#include <algorithm>
#include <chrono>

namespace caps {

// As caps_options.
struct Options {
  unsigned flags = 0;
  std::chrono::milliseconds timeout{};
  std::string cache_dir;
  std::string socket;
};

// A file of assembly, and what an assembler would be told with it.
struct Source {
  std::string text;
  std::string path; // .include looks beside it; may be empty
  std::vector<std::string> include_dirs;
  std::vector<std::string> defsyms;  // each NAME=VALUE
  std::vector<std::string> features; // each +NAME or -NAME
};

using Key = caps_key_info;
using Kernel = caps_kernel;
using Occupancy = caps_occupancy_result;

namespace detail {

inline const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

// A C call would judge only what comes before a NUL.
inline bool has_nul(const std::string& source) { return source.find('\0') != std::string::npos; }

inline Failure nul_in_source() { return {CAPS_BAD_INPUT, "the source holds a NUL byte", {}}; }

inline std::string json_of(const std::string& text) {
  std::string json = "\"";
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < 0x20 || c == '"' || c == '\\') {
      const char* const digits = "0123456789abcdef";
      json += {'\\', 'u', '0', '0', digits[code >> 4], digits[code & 15]};
    } else {
      json += c;
    }
  }
  return json + '"';
}

inline std::string json_of(const std::vector<std::string>& texts) {
  std::string items;
  for (const std::string& text : texts) {
    items += (items.empty() ? "" : ",") + json_of(text);
  }
  return "[" + items + "]";
}

// The arguments that Assemble and Spell share, as members of a JSON object.
inline std::string members_of(const Source& source, int wave) {
  return "\"source\":" + json_of(source.text) + ",\"name\":" + json_of(source.path) +
         ",\"includeDirs\":" + json_of(source.include_dirs) +
         ",\"defsyms\":" + json_of(source.defsyms) + ",\"features\":" + json_of(source.features) +
         ",\"wave\":" + std::to_string(wave);
}

// Runs a C call that takes a list of paths.
template <typename Call>
Result<Value> with_paths(const std::vector<std::string>& paths, Call call) {
  std::vector<const char*> texts;
  texts.reserve(paths.size() + 1);
  for (const std::string& path : paths) {
    if (has_nul(path)) {
      return Failure{CAPS_BAD_INPUT, "a path holds a NUL byte", {}};
    }
    texts.push_back(path.c_str());
  }
  return Value::of([&](auto result) { return call(texts.data(), texts.size(), result); });
}

} // namespace detail

// Every key of one target. It keeps its toolchain open.
class Target {
public:
  [[nodiscard]] std::string name() const { return caps_target_name(m_target.get()); }

  // CAPS_ABSENT for a key that the target lacks.
  Result<int64_t> get(const char* key) const {
    int64_t value = 0;
    const caps_status status = caps_get(m_target.get(), key, &value);
    return status == CAPS_OK ? Result<int64_t>(value) : detail::last_failure(status);
  }
  Result<int64_t> get(const std::string& key) const { return get(key.c_str()); }

#ifdef __cpp_exceptions
  // Throws for a mistyped key, and for one that the target lacks.
  int64_t operator[](const char* key) const {
    int64_t value = 0;
    detail::check(caps_get(m_target.get(), key, &value));
    return value;
  }
  int64_t operator[](const std::string& key) const { return (*this)[key.c_str()]; }

  // Empty for a key that the target lacks.
  [[nodiscard]] std::optional<int64_t> find(const std::string& key) const {
    int64_t value = 0;
    const caps_status status = caps_get(m_target.get(), key.c_str(), &value);
    if (status == CAPS_ABSENT) {
      return std::nullopt;
    }
    detail::check(status);
    return value;
  }
#endif

private:
  friend class Toolchain;
  explicit Target(std::shared_ptr<const caps_target> target) : m_target(std::move(target)) {}

  std::shared_ptr<const caps_target> m_target;
};

// Copies share one handle.
class Toolchain {
public:
  static Result<Toolchain> open(const std::string& name = "", const Options& options = {}) {
    if (options.timeout.count() < 0) {
      return Failure{CAPS_BAD_INPUT, "the timeout is negative", {}};
    }
    caps_options given{};
    given.size = sizeof(given);
    given.flags = options.flags;
    given.timeout_ms =
        static_cast<uint32_t>(std::min<int64_t>(options.timeout.count(), UINT32_MAX));
    given.cache_dir = options.cache_dir.c_str();
    given.socket = options.socket.c_str();
    return opened_by(
        [&](auto handle) { return caps_open_with(detail::or_null(name), &given, handle); });
  }

  static Result<Toolchain> open_snapshot(const std::string& path) {
    return opened_by([&](auto handle) { return caps_open_snapshot(path.c_str(), handle); });
  }

  [[nodiscard]] caps_toolchain* handle() const { return m_handle.get(); }
  [[nodiscard]] bool is_current() const { return caps_is_current(handle()) != 0; }

  // The library or program that does the work, or the snapshot.
  [[nodiscard]] std::string path() const {
    caps_toolchain_info info{};
    info.size = sizeof(info);
    return caps_describe(handle(), &info) == CAPS_OK ? info.path : "";
  }

  Result<Target> find_target(const std::string& name) const {
    const caps_target* found = nullptr;
    const caps_status status = caps_find_target(handle(), name.c_str(), &found);
    return status == CAPS_OK ? Result<Target>(Target({m_handle, found}))
                             : detail::last_failure(status);
  }

  // Whether the source assembles.
  Result<bool> accepts(const std::string& target, const std::string& source, int wave = 0) const {
    if (detail::has_nul(source)) {
      return detail::nul_in_source();
    }
    int accepted = 0;
    const caps_status status =
        caps_try_assemble(handle(), target.c_str(), source.c_str(), wave, &accepted);
    return status == CAPS_OK ? Result<bool>(accepted != 0) : detail::last_failure(status);
  }

  // The operation Assemble: each source alone, on each of a list of targets.
  template <typename T = results::AssembleResult>
  Result<T> verdicts(const std::string& targets, const std::vector<std::string>& sources,
                     int wave = 0, unsigned flags = 0) const {
    return detail::typed<T>(run_assemble(targets, sources, wave, flags));
  }

  // The same for one source, with the assembler's options.
  template <typename T = results::AssembleResult>
  Result<T> assemble_source(const std::string& targets, const Source& source, int wave = 0,
                            unsigned flags = 0) const {
    std::string members = detail::members_of(source, wave);
    members += (flags & CAPS_ENCODING) != 0 ? ",\"encoding\":true" : "";
    members += (flags & CAPS_VERIFY) != 0 ? ",\"verify\":true" : "";
    members += (flags & CAPS_INSTRUCTIONS) != 0 ? ",\"instructions\":true" : "";
    return detail::typed<T>(
        run("Assemble", "{" + members + ",\"targets\":" + detail::json_of(targets) + "}"));
  }

  // The operation Spell. `from` is the target that the source was written for, or empty.
  template <typename T = results::SpellResult>
  Result<T> spell_source(const std::string& target, const Source& source,
                         const std::string& from = "", int wave = 0) const {
    std::string members = detail::members_of(source, wave);
    members += from.empty() ? "" : ",\"from\":" + detail::json_of(from);
    return detail::typed<T>(
        run("Spell", "{" + members + ",\"target\":" + detail::json_of(target) + "}"));
  }

  // The operation Has. Both arguments are lists.
  template <typename T = results::HasResult>
  Result<T> existence(const std::string& targets, const std::string& mnemonics) const {
    return detail::typed<T>(Value::of([&](auto result) {
      return caps_has(handle(), targets.c_str(), mnemonics.c_str(), result);
    }));
  }

  // The operation Builtins. existence() and has() take builtins too.
  template <typename T = results::BuiltinsResult>
  Result<T> builtins(const std::string& targets, const std::vector<std::string>& patterns = {},
                     int wave = 0) const {
    return run_for<T>("Builtins", targets, wave, ",\"patterns\":" + detail::json_of(patterns));
  }

  // The operation Flags. Each is judged alone, and may hold several words.
  template <typename T = results::FlagsResult>
  Result<T> flags(const std::string& targets, const std::vector<std::string>& each,
                  int wave = 0) const {
    return run_for<T>("Flags", targets, wave, ",\"flags\":" + detail::json_of(each));
  }

  // The operation Macros.
  template <typename T = results::MacrosResult>
  Result<T> macros(const std::string& targets, int wave = 0) const {
    return run_for<T>("Macros", targets, wave, "");
  }

  // The operation Compile, for HIP. Its includes are looked for beside `path`, if that holds it.
  template <typename T = results::CompileResult>
  Result<T> compile(const std::string& targets, const std::string& source,
                    const std::vector<std::string>& options = {}, const std::string& path = "",
                    int wave = 0) const {
    return run_for<T>("Compile", targets, wave,
                      ",\"source\":" + detail::json_of(source) + ",\"flags\":" +
                          detail::json_of(options) + ",\"name\":" + detail::json_of(path));
  }

  // The operation Matrix.
  template <typename T = results::MatrixResult>
  Result<T> matrix_instructions(const std::string& targets, const std::string& dtype = "") const {
    return detail::typed<T>(Value::of([&](auto result) {
      return caps_matrix(handle(), targets.c_str(), detail::or_null(dtype), result);
    }));
  }

  // Any operation, with its arguments as a JSON object.
  Result<Value> run(const std::string& operation, const std::string& arguments = "") const {
    return Value::of([&](auto result) {
      return caps_call(handle(), operation.c_str(), detail::or_null(arguments), result);
    });
  }

#ifdef __cpp_exceptions
  explicit Toolchain(const std::string& name = "", unsigned flags = 0)
      : Toolchain(opened_by([&](auto handle) {
                    return caps_open(detail::or_null(name), flags, handle);
                  }).value()) {}

  Toolchain(const std::string& name, const Options& options)
      : Toolchain(open(name, options).value()) {}

  static Toolchain from_snapshot(const std::string& path) { return open_snapshot(path).value(); }

  [[nodiscard]] Target target(const std::string& name) const { return find_target(name).value(); }

  [[nodiscard]] bool try_assemble(const std::string& target, const std::string& source,
                                  int wave = 0) const {
    return accepts(target, source, wave).value();
  }

  [[nodiscard]] bool has(const std::string& target, const std::string& mnemonic) const {
    const Value all = Value::from(
        [&](auto result) { return caps_has(handle(), target.c_str(), mnemonic.c_str(), result); });
    for (const Value& answers : all["targets"].items()) {
      for (const Value& answer : answers.items()) {
        if (!answer["exists"].boolean()) {
          return false;
        }
      }
    }
    return true;
  }

  // Canonical names, of those that have the key or mnemonic `with` if one is given.
  [[nodiscard]] std::vector<std::string> targets(const std::string& list = "all",
                                                 const std::string& with = "") const {
    const Value found = Value::from([&](auto result) {
      return caps_targets(handle(), list.c_str(), detail::or_null(with), result);
    });
    std::vector<std::string> names;
    for (const Value& name : found["targets"].items()) {
      names.push_back(name.string());
    }
    return names;
  }

  [[nodiscard]] Value show(const std::string& targets) const {
    return Value::from([&](auto result) { return caps_show(handle(), targets.c_str(), result); });
  }

  [[nodiscard]] Value explain(const std::string& target, const std::string& key) const {
    return Value::from(
        [&](auto result) { return caps_explain(handle(), target.c_str(), key.c_str(), result); });
  }

  [[nodiscard]] Value assemble(const std::string& targets, const std::vector<std::string>& sources,
                               int wave = 0, unsigned flags = 0) const {
    return run_assemble(targets, sources, wave, flags).value();
  }

  // The matrix instructions of one target.
  [[nodiscard]] std::vector<Value> matrix(const Target& target,
                                          const std::string& dtype = "") const {
    const Value all = Value::from([&](auto result) {
      return caps_matrix(handle(), target.name().c_str(), detail::or_null(dtype), result);
    });
    return all["targets"][target.name()].items();
  }

  [[nodiscard]] Value spell(const std::string& target, const std::string& source,
                            const std::string& from = "") const {
    if (detail::has_nul(source)) {
      return Result<Value>(detail::nul_in_source()).value();
    }
    return Value::from([&](auto result) {
      return caps_spell(handle(), target.c_str(), detail::or_null(from), source.c_str(), result);
    });
  }

  [[nodiscard]] Value call(const std::string& operation, const std::string& arguments = "") const {
    return run(operation, arguments).value();
  }
#endif

private:
  explicit Toolchain(std::shared_ptr<caps_toolchain> handle) : m_handle(std::move(handle)) {}

  template <typename Open> static Result<Toolchain> opened_by(Open open) {
    caps_toolchain* handle = nullptr;
    if (const caps_status status = open(&handle); status != CAPS_OK) {
      return detail::last_failure(status);
    }
    return Toolchain(std::shared_ptr<caps_toolchain>(handle, caps_close));
  }

  template <typename T>
  Result<T> run_for(const std::string& operation, const std::string& targets, int wave,
                    const std::string& members) const {
    return detail::typed<T>(run(operation, "{\"targets\":" + detail::json_of(targets) +
                                               ",\"wave\":" + std::to_string(wave) + members +
                                               "}"));
  }

  Result<Value> run_assemble(const std::string& targets, const std::vector<std::string>& sources,
                             int wave, unsigned flags) const {
    std::vector<const char*> texts;
    texts.reserve(sources.size());
    for (const std::string& source : sources) {
      if (detail::has_nul(source)) {
        return detail::nul_in_source();
      }
      texts.push_back(source.c_str());
    }
    return Value::of([&](auto result) {
      return caps_assemble(handle(), targets.c_str(), texts.data(), texts.size(), wave, flags,
                           result);
    });
  }

  std::shared_ptr<caps_toolchain> m_handle;
};

// Every key, in the order of the catalogue.
inline std::vector<Key> keys() {
  std::vector<Key> all(caps_key_count());
  for (size_t index = 0; index < all.size(); ++index) {
    all[index].size = sizeof(Key);
    caps_key_at(index, &all[index]);
  }
  return all;
}

inline Result<Occupancy> find_occupancy(const std::string& target, const Kernel& kernel) {
  Occupancy result{};
  const caps_status status = caps_occupancy(target.c_str(), &kernel, &result);
  return status == CAPS_OK ? Result<Occupancy>(result) : detail::last_failure(status);
}

// The operation Devices.
template <typename T = results::DevicesResult>
Result<T> find_devices(const std::string& sysroot = "") {
  return detail::typed<T>(
      Value::of([&](auto result) { return caps_devices(detail::or_null(sysroot), result); }));
}

// The host's GPUs as Kubernetes labels ("nfd") or as Slurm's gres.conf ("gres"), in `text`.
template <typename T = results::DevicesResult>
Result<T> format_devices(const std::string& format, const std::string& sysroot = "") {
  const std::string arguments =
      "{\"format\":" + detail::json_of(format) + ",\"sysroot\":" + detail::json_of(sysroot) + "}";
  return detail::typed<T>(Value::of(
      [&](auto result) { return caps_call(nullptr, "Devices", arguments.c_str(), result); }));
}

// The operations Inspect, Runs and Kernels. `on` is as for caps_runs() and caps_kernels().
template <typename T = results::InspectResult>
Result<T> inspect(const std::vector<std::string>& paths) {
  return detail::typed<T>(detail::with_paths(paths, caps_inspect));
}

template <typename T = results::RunsResult>
Result<T> runs(const std::vector<std::string>& paths, const std::string& on = "",
               bool no_follow = false) {
  return detail::typed<T>(detail::with_paths(paths, [&](auto texts, size_t count, auto result) {
    return caps_runs(texts, count, detail::or_null(on), no_follow ? 1 : 0, result);
  }));
}

template <typename T = results::KernelsResult>
Result<T> kernels(const std::vector<std::string>& paths, const std::string& on = "") {
  return detail::typed<T>(detail::with_paths(paths, [&](auto texts, size_t count, auto result) {
    return caps_kernels(texts, count, detail::or_null(on), result);
  }));
}

#ifdef __cpp_exceptions
inline Occupancy occupancy(const std::string& target, const Kernel& kernel) {
  Occupancy result{};
  detail::check(caps_occupancy(target.c_str(), &kernel, &result));
  return result;
}

inline Value devices(const std::string& sysroot = "") {
  return Value::from([&](auto result) { return caps_devices(detail::or_null(sysroot), result); });
}
#endif

} // namespace caps
