// libcaps for C++17: ownership and exceptions over <caps/caps.h>, which documents each call.
#pragma once

#include <caps/caps.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace caps {

class Error : public std::runtime_error {
public:
  Error(caps_status status, const std::string& message)
      : std::runtime_error(message), m_status(status) {}

  [[nodiscard]] caps_status status() const { return m_status; }

private:
  caps_status m_status;
};

namespace detail {

inline void check(caps_status status) {
  if (status != CAPS_OK) {
    throw Error(status, caps_last_error());
  }
}

inline const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

// The C call would judge only what comes before a NUL.
inline const char* whole(const std::string& source) {
  if (source.find('\0') != std::string::npos) {
    throw Error(CAPS_BAD_INPUT, "the source holds a NUL byte");
  }
  return source.c_str();
}

} // namespace detail

// A part of an operation's result, which it keeps alive. Reading it as another type throws.
class Value {
public:
  // Takes over the result of a C call: `Value::from([&](auto result) { return caps_...; })`.
  template <typename Call> static Value from(Call call) {
    caps_value* result = nullptr;
    const caps_status status = call(&result);
    Value value(std::shared_ptr<const caps_value>(result, caps_value_free));
    detail::check(status);
    return value;
  }

  // Null if there is no such member or item.
  Value operator[](const std::string& name) const {
    return part(caps_value_member(m_value.get(), name.c_str()));
  }
  Value operator[](size_t index) const { return part(caps_value_item(m_value.get(), index)); }

  [[nodiscard]] bool is_null() const { return caps_value_type(m_value.get()) == CAPS_NULL; }
  [[nodiscard]] size_t size() const { return caps_value_size(m_value.get()); }

  [[nodiscard]] std::vector<Value> items() const {
    std::vector<Value> all;
    while (const caps_value* item = caps_value_item(m_value.get(), all.size())) {
      all.push_back(part(item));
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    while (const char* name = caps_value_name(m_value.get(), all.size())) {
      all.emplace_back(name);
    }
    return all;
  }

  [[nodiscard]] int64_t integer() const {
    int64_t number = 0;
    detail::check(caps_value_integer(m_value.get(), &number));
    return number;
  }

  [[nodiscard]] bool boolean() const { return integer() != 0; }

  [[nodiscard]] std::string string() const {
    const char* text = caps_value_string(m_value.get());
    if (text == nullptr) {
      throw Error(CAPS_BAD_INPUT, "the value is not a string");
    }
    return {text, size()};
  }

  [[nodiscard]] std::string json() const {
    const std::unique_ptr<char, void (*)(void*)> text(caps_value_json(m_value.get()), std::free);
    return text ? text.get() : throw std::bad_alloc();
  }

private:
  explicit Value(std::shared_ptr<const caps_value> value) : m_value(std::move(value)) {}

  [[nodiscard]] Value part(const caps_value* inner) const { return Value({m_value, inner}); }

  std::shared_ptr<const caps_value> m_value;
};

// Every key of one target. It keeps its toolchain open.
class Target {
public:
  [[nodiscard]] std::string name() const { return caps_target_name(m_target.get()); }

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

private:
  friend class Toolchain;
  explicit Target(std::shared_ptr<const caps_target> target) : m_target(std::move(target)) {}

  std::shared_ptr<const caps_target> m_target;
};

// Copies share one handle.
class Toolchain {
public:
  explicit Toolchain(const std::string& name = "", unsigned flags = 0) {
    caps_toolchain* handle = nullptr;
    detail::check(caps_open(detail::or_null(name), flags, &handle));
    m_handle.reset(handle, caps_close);
  }

  static Toolchain from_snapshot(const std::string& path) {
    caps_toolchain* handle = nullptr;
    detail::check(caps_open_snapshot(path.c_str(), &handle));
    return Toolchain(std::shared_ptr<caps_toolchain>(handle, caps_close));
  }

  [[nodiscard]] caps_toolchain* handle() const { return m_handle.get(); }
  [[nodiscard]] bool is_current() const { return caps_is_current(handle()) != 0; }

  [[nodiscard]] Target target(const std::string& name) const {
    const caps_target* found = nullptr;
    detail::check(caps_find_target(handle(), name.c_str(), &found));
    return Target({m_handle, found});
  }

  [[nodiscard]] bool try_assemble(const std::string& target, const std::string& source,
                                  int wave = 0) const {
    int accepted = 0;
    detail::check(
        caps_try_assemble(handle(), target.c_str(), detail::whole(source), wave, &accepted));
    return accepted != 0;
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
    std::vector<const char*> texts;
    texts.reserve(sources.size());
    for (const std::string& source : sources) {
      texts.push_back(detail::whole(source));
    }
    return Value::from([&](auto result) {
      return caps_assemble(handle(), targets.c_str(), texts.data(), texts.size(), wave, flags,
                           result);
    });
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
    return Value::from([&](auto result) {
      return caps_spell(handle(), target.c_str(), detail::or_null(from), detail::whole(source),
                        result);
    });
  }

  // Any operation, with its arguments as a JSON object.
  [[nodiscard]] Value call(const std::string& operation, const std::string& arguments = "") const {
    return Value::from([&](auto result) {
      return caps_call(handle(), operation.c_str(), detail::or_null(arguments), result);
    });
  }

private:
  explicit Toolchain(std::shared_ptr<caps_toolchain> handle) : m_handle(std::move(handle)) {}

  std::shared_ptr<caps_toolchain> m_handle;
};

using Kernel = caps_kernel;
using Occupancy = caps_occupancy_result;

inline Occupancy occupancy(const std::string& target, const Kernel& kernel) {
  Occupancy result{};
  detail::check(caps_occupancy(target.c_str(), &kernel, &result));
  return result;
}

inline Value devices(const std::string& sysroot = "") {
  return Value::from([&](auto result) { return caps_devices(detail::or_null(sysroot), result); });
}

} // namespace caps
