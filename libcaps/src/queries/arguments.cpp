#include "queries/arguments.hpp"

#include <nlohmann/json.hpp>

namespace libcaps {

const Json& Arguments::operator[](std::string_view name) const { return member(m_object, name); }

bool Arguments::has(std::string_view name) const { return !(*this)[name].is_null(); }

const std::string& Arguments::text(std::string_view name) const {
  static const std::string none;
  const Json& value = (*this)[name];
  if (!value.is_null() && !value.is_string()) {
    throw InvalidArgument(name, "must be a string");
  }
  return value.is_null() ? none : value.get_ref<const std::string&>();
}

Strings Arguments::texts(std::string_view name) const {
  const Json& value = (*this)[name];
  if (value.is_object() ||
      !std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string))) {
    throw InvalidArgument(name, "must be a list of strings");
  }
  Strings texts;
  texts.reserve(value.size());
  for (const Json& item : value) {
    texts.push_back(item.get<std::string>());
  }
  return texts;
}

bool Arguments::flag(std::string_view name) const {
  const Json& value = (*this)[name];
  if (!value.is_null() && !value.is_boolean()) {
    throw InvalidArgument(name, "must be true or false");
  }
  return value == true;
}

uint32_t Arguments::number(std::string_view name) const {
  const Json& value = (*this)[name];
  if (!value.is_null() && (!value.is_number_integer() || value.get<uint64_t>() > INT32_MAX)) {
    throw InvalidArgument(name, "must be a whole number from 0 to 2147483647");
  }
  return value.is_null() ? 0 : value.get<uint32_t>();
}

const Arguments& Arguments::with(std::string_view name) const {
  if (!has(name)) {
    throw InvalidArgument(name, "is missing");
  }
  return *this;
}

} // namespace libcaps
