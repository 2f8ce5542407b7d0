// The outcomes of <caps/caps.hpp>: a tree of values, a result that may have failed, an exception.
// What throws is declared only where exceptions are on.
#pragma once

#include <caps/caps.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace caps {

template <typename T> class Result;

// A part of an operation's result, which it keeps alive.
class Value {
public:
  Value() = default;

  // Takes over the result of a C call: `Value::of([&](auto result) { return caps_...; })`.
  template <typename Call> static Result<Value> of(Call call);

  // Null if there is no such member or item.
  Value operator[](const std::string& name) const {
    return part(caps_value_member(m_value.get(), name.c_str()));
  }
  Value operator[](size_t index) const { return part(caps_value_item(m_value.get(), index)); }

  [[nodiscard]] const caps_value* handle() const { return m_value.get(); }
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

  // Reads it as int64_t, bool, std::string, a struct of <caps/results.hpp>, or an optional, vector
  // or map of those. A value of another type is CAPS_BAD_INPUT.
  template <typename T> [[nodiscard]] Result<T> as() const;

  [[nodiscard]] std::string json() const {
    const std::unique_ptr<char, void (*)(void*)> text(caps_value_json(m_value.get()), std::free);
    if (!text) {
#ifdef __cpp_exceptions
      throw std::bad_alloc();
#else
      std::abort(); // as `new` does there when memory runs out
#endif
    }
    return text.get();
  }

#ifdef __cpp_exceptions
  template <typename Call> static Value from(Call call);
  [[nodiscard]] int64_t integer() const;
  [[nodiscard]] bool boolean() const { return integer() != 0; }
  [[nodiscard]] std::string string() const;
#endif

private:
  explicit Value(std::shared_ptr<const caps_value> value) : m_value(std::move(value)) {}

  [[nodiscard]] Value part(const caps_value* inner) const { return Value({m_value, inner}); }

  std::shared_ptr<const caps_value> m_value;
};

#ifdef __cpp_exceptions
class Error : public std::runtime_error {
public:
  Error(caps_status status, const std::string& message, Value result = {})
      : std::runtime_error(message), m_status(status), m_result(std::move(result)) {}

  [[nodiscard]] caps_status status() const { return m_status; }

  // The answers that did succeed, where only some of several failed; otherwise null.
  [[nodiscard]] const Value& result() const { return m_result; }

private:
  caps_status m_status;
  Value m_result;
};
#endif

// Why a Result has no value.
struct Failure {
  caps_status status = CAPS_OK;
  std::string message;
  Value result; // as Error::result()
};

// A value, or why there is none. It does not convert to bool, since for a Result<bool> that would
// read "answered" as "yes".
template <typename T> class [[nodiscard]] Result {
public:
  Result(T value) : m_value(std::move(value)) {}
  Result(Failure failure, std::optional<T> partial = std::nullopt)
      : m_failure(std::move(failure)), m_value(std::move(partial)) {}

  [[nodiscard]] bool ok() const { return m_failure.status == CAPS_OK; }
  [[nodiscard]] caps_status status() const { return m_failure.status; }
  [[nodiscard]] const std::string& message() const { return m_failure.message; }
  [[nodiscard]] const Failure& failure() const { return m_failure; }

  // Whatever was answered: all of it if ok(), some if only some answers failed, or else nothing.
  [[nodiscard]] const std::optional<T>& partial() const& { return m_value; }
  [[nodiscard]] std::optional<T> partial() && { return std::move(m_value); }

  // These require ok(). They abort otherwise, so that a failure is never read as an answer.
  const T& operator*() const& {
    if (!ok() || !m_value) {
      std::abort();
    }
    return *m_value;
  }
  T operator*() && {
    if (!ok() || !m_value) {
      std::abort();
    }
    return std::move(*m_value);
  }
  const T* operator->() const { return &**this; }

#ifdef __cpp_exceptions
  // These throw Error unless ok().
  [[nodiscard]] const T& value() const& {
    throw_if_failed();
    return **this;
  }
  [[nodiscard]] T value() && {
    throw_if_failed();
    return *std::move(*this);
  }
#endif

private:
#ifdef __cpp_exceptions
  void throw_if_failed() const {
    if (!ok()) {
      throw Error(m_failure.status, m_failure.message, m_failure.result);
    }
  }
#endif

  Failure m_failure;
  std::optional<T> m_value;
};

// A flag that may have no answer. A std::optional<bool> would be true in an `if` when it holds
// "no".
enum class Answer { not_known, no, yes };

namespace detail {

inline Failure last_failure(caps_status status) { return {status, caps_last_error(), {}}; }

// Fills a C++ value from a tree. Each call is false if the tree has another type.
struct Reader {
  const char*& member_at_fault;

  bool operator()(const Value& from, Value& to) const {
    to = from;
    return true;
  }

  bool operator()(const Value& from, int64_t& to) const {
    return caps_value_integer(from.handle(), &to) == CAPS_OK;
  }

  bool operator()(const Value& from, bool& to) const {
    int64_t number = 0;
    const bool is_read = (*this)(from, number);
    to = number != 0;
    return is_read;
  }

  bool operator()(const Value& from, Answer& to) const {
    bool flag = false;
    if (from.is_null() || !(*this)(from, flag)) {
      return from.is_null();
    }
    to = flag ? Answer::yes : Answer::no;
    return true;
  }

  bool operator()(const Value& from, std::string& to) const {
    const char* text = caps_value_string(from.handle());
    if (text != nullptr) {
      to.assign(text, from.size());
    }
    return text != nullptr;
  }

  template <typename T> bool operator()(const Value& from, std::optional<T>& to) const {
    return from.is_null() || (*this)(from, to.emplace());
  }

  template <typename T> bool operator()(const Value& from, std::vector<T>& to) const {
    bool is_read = caps_value_type(from.handle()) == CAPS_ARRAY;
    to.reserve(from.size());
    for (size_t index = 0; is_read && index < from.size(); ++index) {
      T item{};
      is_read = (*this)(from[index], item);
      to.push_back(std::move(item));
    }
    return is_read;
  }

  template <typename T> bool operator()(const Value& from, std::map<std::string, T>& to) const {
    bool is_read = caps_value_type(from.handle()) == CAPS_OBJECT;
    for (const std::string& name : from.names()) {
      is_read = is_read && (*this)(from[name], to[name]);
    }
    return is_read;
  }

  template <typename T> bool operator()(const Value& from, T& to) const {
    bool is_read = caps_value_type(from.handle()) == CAPS_OBJECT;
    to.for_each_member([&](const char* name, auto& member) {
      if (is_read && !(*this)(from[name], member)) {
        is_read = false;
        member_at_fault = member_at_fault != nullptr ? member_at_fault : name;
      }
    });
    return is_read;
  }
};

// An operation's result as a struct, with its partial answer if it has one.
template <typename T> Result<T> typed(const Result<Value>& whole) {
  if (whole.ok()) {
    return whole->as<T>();
  }
  return {whole.failure(), whole.failure().result.as<T>().partial()};
}

} // namespace detail

template <typename Call> Result<Value> Value::of(Call call) {
  caps_value* result = nullptr;
  const caps_status status = call(&result);
  Value value(std::shared_ptr<const caps_value>(result, caps_value_free));
  if (status == CAPS_OK) {
    return value;
  }
  return {Failure{status, caps_last_error(), value},
          result != nullptr ? std::optional<Value>(value) : std::nullopt};
}

template <typename T> Result<T> Value::as() const {
  T value{};
  const char* member = nullptr;
  if (detail::Reader{member}(*this, value)) {
    return value;
  }
  const std::string subject = member != nullptr ? std::string("the member ") + member : "the value";
  return Failure{CAPS_BAD_INPUT, subject + " is missing or has another type", {}};
}

#ifdef __cpp_exceptions
namespace detail {

inline void check(caps_status status) {
  if (status != CAPS_OK) {
    throw Error(status, caps_last_error());
  }
}

} // namespace detail

template <typename Call> Value Value::from(Call call) { return of(call).value(); }

inline int64_t Value::integer() const {
  int64_t number = 0;
  detail::check(caps_value_integer(m_value.get(), &number));
  return number;
}

inline std::string Value::string() const {
  const char* text = caps_value_string(m_value.get());
  if (text == nullptr) {
    throw Error(CAPS_BAD_INPUT, "the value is not a string");
  }
  return {text, size()};
}
#endif

} // namespace caps
