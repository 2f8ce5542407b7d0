#include "fleet/redis_settings.hpp"

#include "fleet/curl.hpp"
#include "support/file.hpp"
#include "support/stall.hpp"

#include <algorithm>
#include <unistd.h>

namespace capsctl {
namespace {

constexpr uint16_t k_usual_port = 6379;
constexpr Duration k_usual_redis_limit{5000};
constexpr std::string_view k_hidden_url = "redis://***";

std::string& url_of_option() {
  static std::string url;
  return url;
}

Error bad_url(std::string_view fault) {
  return Error(CAPS_BAD_INPUT,
               "the Redis URL {}; its form is redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], "
               "with signs in the password written as %40 and the like",
               fault);
}

// Returns whether the URL has a colon before its "@".
bool read_url(const std::string& text, RedisSettings& settings) {
  settings.uses_tls = lower(text).starts_with("rediss://");
  if (!settings.uses_tls && !lower(text).starts_with("redis://")) {
    throw bad_url("has another scheme");
  }
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl().curl_url(), curl().curl_url_cleanup);
  if (curl().curl_url_set(url.get(), CURLUPART_URL, text.c_str(),
                          CURLU_NON_SUPPORT_SCHEME | CURLU_PATH_AS_IS) != CURLUE_OK) {
    throw bad_url("is malformed");
  }
  const auto part = [&url](CURLUPart which) -> std::optional<std::string> {
    char* found = nullptr;
    const CURLUcode code = curl().curl_url_get(url.get(), which, &found, CURLU_URLDECODE);
    const std::unique_ptr<char, void (*)(void*)> owned(found, curl().curl_free);
    if (code == CURLUE_URLDECODE) {
      throw bad_url("holds a control character");
    }
    return code == CURLUE_OK ? std::optional(found) : std::nullopt;
  };
  // A password with a bare "/", "?" or "#" spills into these parts, and its start into the host.
  const std::string path = part(CURLUPART_PATH).value_or("/");
  const auto database = path.size() <= 1 ? 0 : parse_number(path.substr(1));
  if (!database || text.find_first_of("?#") != std::string::npos) {
    throw bad_url("has something other than a database's number after its host");
  }
  std::string host = part(CURLUPART_HOST).value_or("");
  if (const auto zone = part(CURLUPART_ZONEID)) {
    host.insert(host.size() - 1, "%" + *zone);
  }
  const auto address = RedisAddress::parse(
      fmt::format("{}:{}", host, part(CURLUPART_PORT).value_or(std::to_string(k_usual_port))));
  if (!address) {
    throw bad_url("has no valid host and port");
  }
  settings.address = *address;
  settings.database = *database;
  settings.user = part(CURLUPART_USER).value_or("");
  const std::optional<std::string> password = part(CURLUPART_PASSWORD);
  settings.password = password.value_or("");
  return password.has_value();
}

// The content of the file that the option or the variable names, or else of the credential. The
// unit gives a blank credential where there is no file.
std::string read_secret(const std::optional<std::string>& option, const char* variable,
                        std::string_view credential) {
  if (const std::string path = option.value_or(environment(variable)); !path.empty()) {
    return read_input(path);
  }
  const std::string folder = environment("CREDENTIALS_DIRECTORY");
  const std::string path = fmt::format("{}/{}", folder, credential);
  const std::string text = !folder.empty() && access_error(path, F_OK) == 0 ? read_input(path) : "";
  return text.find_first_not_of("\r\n") == std::string::npos ? "" : text;
}

// An option comes before the URL, and the URL before a variable or a credential.
void read_login(const api::FleetRequest& options, bool is_user_alone, RedisSettings& settings) {
  if (options.password_file || settings.password.empty()) {
    const std::string text =
        read_secret(options.password_file, "CAPS_REDIS_PASSWORD_FILE", "redis-password");
    const auto lines = split(without_byte_order_mark(text), "\r\n");
    if (options.password_file && lines.empty()) {
      throw Error(CAPS_BAD_INPUT, "{} holds no password", quote(*options.password_file));
    }
    settings.password = lines.empty() ? "" : lines[0];
  }
  // redis-cli takes redis://WORD@HOST for a password.
  if (is_user_alone && settings.password.empty()) {
    settings.password = std::exchange(settings.user, "");
  }
  if (options.user || settings.user.empty()) {
    settings.user = options.user.value_or(environment("CAPS_REDIS_USER"));
  }
}

// A file that was named and is empty must not turn into the system's authorities, or into none.
std::string read_pem(const std::optional<std::string>& option, const char* variable,
                     std::string_view credential) {
  std::string text = read_secret(option, variable, credential);
  const std::string named = option.value_or(environment(variable));
  if ((option || !named.empty() || !text.empty()) && !contains(text, "-----BEGIN ")) {
    throw Error(CAPS_BAD_INPUT, "{} is no PEM file",
                option || !named.empty() ? quote(named) : "the credential " + quote(credential));
  }
  return text;
}

void read_tls_files(const api::FleetRequest& options, RedisSettings& settings) {
  if (!settings.uses_tls) {
    if (options.ca_file || options.cert_file || options.key_file) {
      throw Error(CAPS_BAD_INPUT, "--ca-file, --cert-file and --key-file need a rediss:// URL");
    }
    return;
  }
  settings.authorities = read_pem(options.ca_file, "CAPS_REDIS_CA_FILE", "redis-ca");
  settings.certificate = read_pem(options.cert_file, "CAPS_REDIS_CERT_FILE", "redis-cert");
  settings.key = read_pem(options.key_file, "CAPS_REDIS_KEY_FILE", "redis-key");
  if (settings.certificate.empty() && !settings.key.empty()) {
    throw Error(CAPS_BAD_INPUT, "a key for Redis needs its certificate: give --cert-file");
  }
}

bool may_hold_password(std::string_view word) {
  const size_t scheme_end = word.find("://");
  if (scheme_end == std::string_view::npos) {
    return false;
  }
  const std::string start = lower(word.substr(0, scheme_end));
  return !contains(trim(start), " ") &&
         (contains(start, "redis") || contains(word.substr(scheme_end), "@"));
}

} // namespace

std::optional<RedisAddress> RedisAddress::parse(std::string_view text,
                                                std::string_view usual_host) {
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  const auto port =
      colon == std::string_view::npos ? k_usual_port : parse_number(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  host = host.empty() ? usual_host : host;
  const auto is_allowed = [](char c) { return is_word_character(c) || contains(".-:%", {&c, 1}); };
  if (host.empty() || !std::ranges::all_of(host, is_allowed) || !port || *port == 0 ||
      *port > UINT16_MAX) {
    return std::nullopt;
  }
  return RedisAddress{std::string(host), static_cast<uint16_t>(*port)};
}

std::string RedisAddress::text() const {
  if (is_socket()) {
    return host;
  }
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port)
                             : fmt::format("{}:{}", host, port);
}

RedisSettings redis_settings(const api::FleetRequest& options) {
  std::string text = options.redis.value_or(environment("CAPS_REDIS"));
  text = trim(options.redis == k_hidden_url ? url_of_option() : text);
  if (text.empty()) {
    throw Error(CAPS_BAD_INPUT, "no Redis is configured: give --redis URL, or set CAPS_REDIS");
  }
  RedisSettings settings;
  bool is_user_alone = false;
  if (contains(text, "://")) {
    is_user_alone = !read_url(text, settings);
  } else if ((text.starts_with('/') && !text.starts_with("//")) || text.starts_with("./") ||
             (text.ends_with(".sock") && !contains(text, "@"))) {
    settings.address.host = absolute_path(text);
  } else if (const auto address = RedisAddress::parse(text)) {
    settings.address = *address;
  } else {
    throw Error(CAPS_BAD_INPUT, "the Redis address must be a redis:// or rediss:// URL, HOST:PORT "
                                "or a socket's path");
  }
  read_login(options, is_user_alone, settings);
  read_tls_files(options, settings);
  settings.time_limit = environment("CAPS_TIMEOUT").empty() ? k_usual_redis_limit : time_limit();
  return settings;
}

void hide_urls(Strings& words) {
  bool has_compiler_flags = false; // such as -DURL=redis://host, after "--"
  for (auto word = words.begin(); word != words.end(); ++word) {
    has_compiler_flags |= *word == "--";
    const bool is_flag =
        has_compiler_flags && word->starts_with('-') && !word->starts_with("--redis");
    if (is_flag || !may_hold_password(*word)) {
      continue;
    }
    const size_t equals = word->starts_with("--") ? word->find('=') : std::string::npos;
    const size_t start = equals < word->find("://") ? equals + 1 : 0;
    if (word->starts_with("--redis=") || (word != words.begin() && word[-1] == "--redis")) {
      url_of_option() = word->substr(start);
    }
    word->replace(start, std::string::npos, k_hidden_url);
    // A shell splits a URL whose password has a space and no quotes.
    for (auto rest = word + 1; rest != words.end() && !rest->starts_with("--"); ++rest) {
      if (contains(*rest, "@")) {
        std::fill(word + 1, rest + 1, "***");
      }
    }
  }
}

} // namespace capsctl
