/* A compiled wrapper: its own file says nothing of the assembler that it runs. */
#include <unistd.h>

int main(int argc, char** argv) {
  argv[0] = PROGRAM;
  return argc > 0 ? execv(PROGRAM, argv) : 1;
}
