/* A C99 user of the library.
 *
 * usage: c-client TOOLCHAIN TARGET KEY [LIBRARY]
 *
 * It first loads LIBRARY, as a compiler has its own LLVM. It prints the value, and how often a
 * repeated look-up allocated; or else the status and the message. */
#include <caps/caps.h>
#include <dlfcn.h>
#include <stdio.h>

static size_t allocations;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
/* A sanitizer has its own malloc. */
#else
void* __libc_malloc(size_t size);
void* malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}
#endif

static caps_status print_value(caps_toolchain* toolchain, const char* name, const char* key) {
  const caps_target* target = NULL;
  int64_t value = 0;
  caps_status status = caps_find_target(toolchain, name, &target);
  const size_t before = allocations;
  for (int count = 0; count < 100 && status == CAPS_OK; ++count) {
    status = caps_find_target(toolchain, name, &target);
    status = status != CAPS_OK ? status : caps_get(target, key, &value);
  }
  if (status == CAPS_OK) {
    printf("%lld, with %zu allocations\n", (long long)value, allocations - before);
  }
  return status;
}

int main(int argc, char** argv) {
  if (argc < 4 || (argc > 4 && dlopen(argv[4], RTLD_NOW | RTLD_GLOBAL) == NULL)) {
    return 100;
  }
  caps_toolchain* toolchain = NULL;
  caps_status status = caps_open(argv[1], 0, &toolchain);
  status = status != CAPS_OK ? status : print_value(toolchain, argv[2], argv[3]);
  if (status != CAPS_OK) {
    printf("%s: %s\n", caps_status_name(status), caps_last_error());
  }
  caps_close(toolchain);
  return (int)status;
}
