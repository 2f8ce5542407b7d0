/* A wrapper that links libLLVM and sets up its assembler, and yet runs another program. */
#include <unistd.h>

void LLVMInitializeAMDGPUAsmParser(void);

int main(int argc, char** argv) {
  LLVMInitializeAMDGPUAsmParser();
  argv[0] = PROGRAM;
  return argc > 0 ? execv(PROGRAM, argv) : 1;
}
