#include "shown.hpp"

namespace capsctl {

std::string shown(const Scalar& value) {
  if (const auto* flag = std::get_if<bool>(&value)) {
    return *flag ? "true" : "false";
  }
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return shown(*number);
  }
  return std::holds_alternative<std::string>(value) ? shown(std::get<std::string>(value)) : "-";
}

std::string shown(const Strings& items) {
  return items.empty() ? "-" : printable(join(items, ", "));
}

std::string shown_bytes(std::optional<int64_t> bytes) {
  if (!bytes) {
    return "-";
  }
  int64_t count = *bytes;
  for (const char* unit : {"B", "KiB", "MiB"}) {
    if (count < 10240) {
      return fmt::format("{} {}", count, unit);
    }
    count = (count + 512) / 1024;
  }
  return fmt::format("{} GiB", count);
}

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shown(const api::Toolchain& toolchain) {
  return printable(fmt::format("{} {} ({}{})", toolchain.kind, toolchain.version, toolchain.path,
                               toolchain.launcher ? ", run by " + *toolchain.launcher : ""));
}

} // namespace capsctl
