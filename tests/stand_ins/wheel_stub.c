/* Stands for a link in ROCm's wheels. It has the constants of TheRock's stub, in their order. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef LINK
#define LINK "clang"
#endif

static const char k_link[] = LINK;

int main(int argc, char** argv) {
  char self[PATH_MAX];
  char target[2 * PATH_MAX];
  if (argc < 1 || realpath("/proc/self/exe", self) == NULL) {
    (void)fputs("could not find path component of main program\n", stderr);
    return 1;
  }
  *strrchr(self, '/') = '\0';
  (void)snprintf(target, sizeof target, "%s/%s", self, k_link);
  return execv(target, argv);
}
