/* As ROCm's amdllvm does, runs the file beside it that has its own name without "amd". */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  char self[PATH_MAX];
  char target[2 * PATH_MAX];
  if (argc < 1 || realpath("/proc/self/exe", self) == NULL) {
    return 1;
  }
  *strrchr(self, '/') = '\0';
  const char* slash = strrchr(argv[0], '/');
  (void)snprintf(target, sizeof target, "%s/%s", self, (slash != NULL ? slash + 1 : argv[0]) + 3);
  argv[0] = target;
  return execv(target, argv);
}
