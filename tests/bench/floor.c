/* The floor of a cold start: it only feeds sources to libLLVM's C API, on two threads.
 *
 * usage: floor LIBRARY WAVE64_SOURCE WAVE32_SOURCE TARGET... */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void* library;
static void* target;
static char** words;
static int word_count;
static int next = 2 * 4; /* two jobs for each target, which start at the fourth argument */
static const char triple[] = "amdgcn-amd-amdhsa";

/* Calls with no prototype, which is enough for pointers and small numbers. */
static void* (*function(const char* name))(void*, ...) {
  void* (*address)(void*, ...) = NULL;
  *(void**)&address = dlsym(library, name);
  return address;
}

static void ignore(void) {}

static void* work(void* unused) {
  for (int job = 0; (job = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < 2 * word_count;) {
    const char* source = words[2 + (job % 2)];
    void* machine = function("LLVMCreateTargetMachine")(
        target, triple, words[job / 2], job % 2 == 0 ? "+wavefrontsize64" : "", 0, 0, 0);
    void* context = function("LLVMContextCreate")(NULL);
    function("LLVMContextSetDiagnosticHandler")(context, ignore, NULL);
    void* module = function("LLVMModuleCreateWithNameInContext")("m", context);
    function("LLVMSetTarget")(module, triple);
    function("LLVMSetModuleInlineAsm2")(module, source, strlen(source));
    char* error = NULL;
    void* object = NULL;
    function("LLVMTargetMachineEmitToMemoryBuffer")(machine, module, 1, &error, &object);
    function("LLVMContextDispose")(context);
    function("LLVMDisposeTargetMachine")(machine);
  }
  return unused;
}

int main(int argc, char** argv) {
  library = argc > 1 ? dlopen(argv[1], RTLD_LAZY) : NULL;
  if (library == NULL) {
    return 1;
  }
  words = argv;
  word_count = argc;
  function("LLVMInitializeAMDGPUTargetInfo")(NULL);
  function("LLVMInitializeAMDGPUTarget")(NULL);
  function("LLVMInitializeAMDGPUTargetMC")(NULL);
  function("LLVMInitializeAMDGPUAsmParser")(NULL);
  function("LLVMInitializeAMDGPUAsmPrinter")(NULL);
  char* error = NULL;
  function("LLVMGetTargetFromTriple")((void*)triple, &target, &error);
  pthread_t second;
  pthread_create(&second, NULL, work, NULL);
  work(NULL);
  pthread_join(second, NULL);
  _exit(0);
}
