#include "fleet/redis_connection.hpp"

#include "fleet/curl.hpp"
#include "support/stall.hpp"

#include <csignal>
#include <hiredis.h>
#include <poll.h>

namespace capsctl {
namespace {

RedisReply copy_of(const redisReply& reply) {
  RedisReply copy{.number = reply.integer, .is_error = reply.type == REDIS_REPLY_ERROR};
  if (reply.str != nullptr) {
    copy.text.emplace(reply.str, reply.len);
  }
  for (const redisReply* item : std::span(reply.element, reply.elements)) {
    copy.items.push_back(copy_of(*item));
  }
  return copy;
}

void append_command(const Strings& words, std::string& bytes) {
  std::vector<const char*> starts;
  std::vector<size_t> sizes;
  for (const std::string& word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const auto size =
      redisFormatCommandArgv(&text, static_cast<int>(words.size()), starts.data(), sizes.data());
  if (size < 0) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<char, void (*)(char*)> owned(text, redisFreeCommand);
  bytes.append(text, static_cast<size_t>(size));
}

// An older libcurl that lacks an option must not go on without it.
template <typename Value> void set_option(CURL* handle, CURLoption option, Value value) {
  if (const CURLcode code = curl().set_option(handle, option, value); code != CURLE_OK) {
    throw Error(CAPS_SYSTEM_ERROR, "the fleet needs libcurl 7.87 or later, with TLS: {}",
                curl().curl_easy_strerror(code));
  }
}

void set_tls_options(CURL* handle, const RedisSettings& settings) {
  const auto set_pem = [handle](CURLoption option, std::string text) {
    if (curl_blob blob{text.data(), text.size(), CURL_BLOB_COPY}; !text.empty()) {
      set_option(handle, option, &blob);
    }
  };
  set_option(handle, CURLOPT_SSL_VERIFYPEER, 1L);
  set_option(handle, CURLOPT_SSL_VERIFYHOST, 2L);
  set_option(handle, CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  set_option(handle, CURLOPT_SSL_ENABLE_ALPN, 0L); // it would offer HTTP
  set_option(handle, CURLOPT_KEYPASSWD, "");       // it would wait for one at the terminal
  set_pem(CURLOPT_CAINFO_BLOB, settings.authorities);
  set_pem(CURLOPT_SSLCERT_BLOB, settings.certificate);
  set_pem(CURLOPT_SSLKEY_BLOB, settings.key);
  if (!settings.authorities.empty()) {
    set_option(handle, CURLOPT_CAINFO, nullptr);
    set_option(handle, CURLOPT_CAPATH, nullptr);
  } else if (const std::string file = environment("SSL_CERT_FILE"); !file.empty()) {
    set_option(handle, CURLOPT_CAINFO, file.c_str()); // as OpenSSL's other clients do
  }
}

} // namespace

RedisConnection::RedisConnection(const RedisSettings& settings, RedisAddress address)
    : m_settings(settings), m_address(std::move(address)),
      m_curl(nullptr, curl().curl_easy_cleanup), m_reader(redisReaderCreate(), redisReaderFree) {
  (void)signal(SIGPIPE, SIG_IGN); // OpenSSL uses write()
  if (m_address.is_socket()) {    // connecting would wait for ever on a stalled folder
    const FileTimeLimit limit(settings.time_limit);
    file_status(m_address.host);
  }
  int code = connect(m_address.host);
  // A cluster names its nodes by IP address, and they often share a certificate for its own name.
  if (code == CURLE_PEER_FAILED_VERIFICATION && m_address.host != settings.address.host) {
    code = connect(settings.address.host);
  }
  // Newer releases of libcurl call a key that does not fit its certificate a bad argument.
  if (code == CURLE_SSL_CERTPROBLEM || code == CURLE_SSL_CACERT_BADFILE ||
      (code == CURLE_BAD_FUNCTION_ARGUMENT && !settings.certificate.empty())) {
    throw Error(CAPS_BAD_INPUT, "a certificate or key for Redis cannot be used: {}{}",
                reason_for(code),
                contains(reason_for(code), "key")
                    ? "; the key must be the certificate's own, with no passphrase, and in "
                      "--key-file unless --cert-file holds it"
                    : "");
  }
  if (code != CURLE_OK) {
    throw Error(code == CURLE_OPERATION_TIMEDOUT ? CAPS_TIMEOUT : CAPS_SYSTEM_ERROR,
                "cannot reach Redis at {}: {}", quote(m_address.text()), reason_for(code));
  }
  log_in();
}

// The URL's scheme only chooses TLS or none. With CONNECT_ONLY, libcurl speaks no HTTP.
int RedisConnection::connect(const std::string& certified_host) {
  m_curl.reset(curl().curl_easy_init());
  CURL* handle = m_curl.get();
  if (handle == nullptr || !m_reader) {
    throw std::bad_alloc();
  }
  const std::string server =
      m_address.is_socket() ? "localhost" : RedisAddress{certified_host, m_address.port}.text();
  set_option(handle, CURLOPT_URL,
             ((m_settings.uses_tls ? "https://" : "http://") + server).c_str());
  set_option(handle, CURLOPT_CONNECT_ONLY, 1L);
  set_option(handle, CURLOPT_PROXY, ""); // http_proxy is not meant for Redis
  set_option(handle, CURLOPT_ERRORBUFFER, m_curl_message.data());
  set_option(handle, CURLOPT_NOSIGNAL, 1L);
  set_option(handle, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(m_settings.time_limit.count()));
  set_option(handle, CURLOPT_QUICK_EXIT, 1L); // it would wait for a stalled look-up to end
  std::string route = "::" + m_address.text();
  curl_slist routes{route.data(), nullptr};
  if (m_address.is_socket()) {
    set_option(handle, CURLOPT_UNIX_SOCKET_PATH, m_address.host.c_str());
  } else if (certified_host != m_address.host) {
    set_option(handle, CURLOPT_CONNECT_TO, &routes);
  }
  if (m_settings.uses_tls) {
    set_tls_options(handle, m_settings);
  }
  const CURLcode code = curl().curl_easy_perform(handle);
  set_option(handle, CURLOPT_CONNECT_TO, nullptr);
  return code;
}

void RedisConnection::log_in() {
  const std::string& user = m_settings.user;
  const std::string& password = m_settings.password;
  // The server's words are not passed on, since it may echo the arguments of a command.
  if (!password.empty() &&
      exchange(user.empty() ? Strings{"AUTH", password} : Strings{"AUTH", user, password})
          .is_error) {
    throw Error(CAPS_SYSTEM_ERROR, "Redis at {} refused the password", quote(m_address.text()));
  }
  if (m_settings.database != 0) {
    const Strings select{"SELECT", std::to_string(m_settings.database)};
    (void)accepted(select, exchange(select));
  }
}

std::vector<RedisReply> RedisConnection::exchange(std::span<const Strings> commands) {
  if (m_failure) {
    throw Error(*m_failure);
  }
  std::string bytes;
  for (const Strings& command : commands) {
    append_command(command, bytes);
  }
  send(bytes);
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) {
    replies.push_back(receive());
  }
  return replies;
}

RedisReply RedisConnection::accepted(const Strings& command, RedisReply reply) const {
  if (reply.is_error) {
    throw Error(CAPS_SYSTEM_ERROR, "Redis at {} refused {}: {}", quote(m_address.text()),
                command[0], quote(reply.text.value_or("")));
  }
  return reply;
}

void RedisConnection::send(std::string_view bytes) {
  const Deadline deadline = Clock::now() + m_settings.time_limit;
  while (!bytes.empty()) {
    size_t count = 0;
    m_curl_message[0] = '\0';
    const CURLcode code = curl().curl_easy_send(m_curl.get(), bytes.data(), bytes.size(), &count);
    wait_for_socket(code, POLLOUT, deadline);
    bytes.remove_prefix(count);
  }
}

RedisReply RedisConnection::receive() {
  const Deadline deadline = Clock::now() + m_settings.time_limit;
  while (true) {
    void* parsed = nullptr;
    if (redisReaderGetReply(m_reader.get(), &parsed) != REDIS_OK) {
      fail(CAPS_SYSTEM_ERROR, "what it sent is not Redis's protocol");
    }
    if (const std::unique_ptr<void, void (*)(void*)> reply{parsed, freeReplyObject}) {
      m_has_replied = true;
      return copy_of(*static_cast<redisReply*>(parsed));
    }
    std::array<char, 16384> block;
    size_t count = 0;
    m_curl_message[0] = '\0';
    const CURLcode code = curl().curl_easy_recv(m_curl.get(), block.data(), block.size(), &count);
    wait_for_socket(code == CURLE_OK && count == 0 ? CURLE_GOT_NOTHING : code, POLLIN, deadline);
    redisReaderFeed(m_reader.get(), block.data(), count);
  }
}

// Takes the code of a send or a receive, and returns when it is worth trying the next.
void RedisConnection::wait_for_socket(int code, short event, Deadline deadline) {
  if (code != CURLE_OK && code != CURLE_AGAIN) {
    std::string reason = code == CURLE_GOT_NOTHING ? "it hung up" : reason_for(code);
    if (!m_has_replied && !m_settings.uses_tls) {
      reason += "; if it speaks TLS, give a rediss:// URL";
    } else if (!m_has_replied) {
      reason += "; it may want a client certificate that it trusts (--cert-file and --key-file)";
    }
    fail(CAPS_SYSTEM_ERROR, reason);
  }
  curl_socket_t socket = CURL_SOCKET_BAD;
  if (code == CURLE_AGAIN) {
    curl().get_info(m_curl.get(), CURLINFO_ACTIVESOCKET, &socket);
  }
  if (Clock::now() >= deadline || (code == CURLE_AGAIN && !wait_for(socket, event, deadline))) {
    fail(CAPS_TIMEOUT, "timed out");
  }
}

std::string RedisConnection::reason_for(int code) const {
  static_assert(sizeof m_curl_message >= CURL_ERROR_SIZE);
  long number = 0;
  curl().get_info(m_curl.get(), CURLINFO_OS_ERRNO, &number);
  if (code == CURLE_COULDNT_CONNECT && number != 0) {
    return errno_text(static_cast<int>(number));
  }
  return printable(m_curl_message[0] != '\0'
                       ? m_curl_message.data()
                       : curl().curl_easy_strerror(static_cast<CURLcode>(code)));
}

void RedisConnection::fail(caps_status status, std::string_view reason) {
  m_failure = Error(status, "Redis at {} did not answer: {}", quote(m_address.text()), reason);
  throw Error(*m_failure);
}

} // namespace capsctl
