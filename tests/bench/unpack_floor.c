/* The least that reading compressed bundles can cost, on one thread and with no checks.
 *
 * usage: unpack-floor first|all FILE...
 *
 * `first` unpacks the block that holds each file's table of targets, and `all` the whole of it,
 * which its kernels need. Other files are only opened and mapped. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

int main(int argc, char** argv) {
  const size_t room = argc > 1 && strcmp(argv[1], "all") == 0 ? (size_t)1 << 30 : 4096;
  ZSTD_outBuffer output = {malloc(room), room, 0};
  ZSTD_DCtx* context = ZSTD_createDCtx();
  int failures = 0;
  for (int index = 2; index < argc; ++index) {
    const int file = open(argv[index], O_RDONLY);
    struct stat status;
    if (fstat(file, &status) != 0) {
      return 2;
    }
    const size_t size = (size_t)status.st_size;
    char* bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (size > 32 && memcmp(bytes, "CCOB", 4) == 0) {
      ZSTD_inBuffer input = {bytes, size, bytes[4] == 3 ? 32 : 24};
      output.pos = 0;
      ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
      failures += (int)ZSTD_isError(ZSTD_decompressStream(context, &output, &input));
    }
    munmap(bytes, size);
    close(file);
  }
  return failures == 0 ? 0 : 2;
}
