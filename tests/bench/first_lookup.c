/* Prints the seconds from caps_open() to a process's first value. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <caps/caps.h>
#include <stdio.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

int main(void) {
  caps_toolchain* toolchain = NULL;
  const caps_target* target = NULL;
  int64_t value = 0;
  now();
  const double start = now();
  if (caps_open(NULL, 0, &toolchain) != CAPS_OK ||
      caps_find_target(toolchain, "gfx942", &target) != CAPS_OK ||
      caps_get(target, "HasMFMA", &value) != CAPS_OK || value != 1) {
    return 1;
  }
  printf("%.9f\n", now() - start);
  caps_close(toolchain);
  return 0;
}
