// The part of libcurl that the fleet uses: it parses URLs, looks names up within a time limit, and
// speaks TLS. It is loaded on first use, since with its own libraries that takes several times as
// long as a cached answer does.
#pragma once

#include "support/shared_library.hpp"

#include <curl/curl.h>

namespace capsctl {

struct Curl {
  libcaps::SharedLibrary library{"libcurl.so.4", CAPS_SYSTEM_ERROR};
  CAPS_IMPORT(curl_easy_cleanup);
  CAPS_IMPORT(curl_easy_init);
  CAPS_IMPORT(curl_easy_perform);
  CAPS_IMPORT(curl_easy_recv);
  CAPS_IMPORT(curl_easy_send);
  CAPS_IMPORT(curl_easy_strerror);
  CAPS_IMPORT(curl_free);
  CAPS_IMPORT(curl_url);
  CAPS_IMPORT(curl_url_cleanup);
  CAPS_IMPORT(curl_url_get);
  CAPS_IMPORT(curl_url_set);
  // The header hides these two behind macros of the same names.
  decltype(&::curl_easy_getinfo) get_info = library["curl_easy_getinfo"];
  decltype(&::curl_easy_setopt) set_option = library["curl_easy_setopt"];
};

inline const Curl& curl() {
  static const Curl loaded;
  return loaded;
}

} // namespace capsctl
