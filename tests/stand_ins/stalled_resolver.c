/* A name server that never answers. No query leaves the process. */
#include <unistd.h>

int getaddrinfo(const char* name, const char* service, const void* hints, void** found) {
  (void)name, (void)service, (void)hints, (void)found;
  for (;;) {
    pause();
  }
}
