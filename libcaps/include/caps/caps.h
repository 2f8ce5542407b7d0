/* libcaps: what an AMD GPU assembler accepts, and what the chip has.
 *
 * Every function is thread-safe and may be used after fork(). None prints, exits or installs a
 * signal handler. A function that fails returns a status other than CAPS_OK, and caps_last_error()
 * then names the cause. Strings are NUL-terminated; a "list" is separated by spaces, commas or
 * semicolons.
 *
 * A struct that starts with `size` may gain members at its end. Zero it, and set `size` to its
 * sizeof. A program then works with an older or a newer library: a member that only one of the two
 * knows is taken as zero, and an option that the library does not know is refused. */
#ifndef CAPS_CAPS_H
#define CAPS_CAPS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum caps_status {
  CAPS_OK = 0,
  CAPS_BAD_INPUT = 1, /* not a target, not a key, a kernel that cannot launch, ... */
  CAPS_ABSENT = 2,    /* the target has no such key, which is not the same as 0 */
  /* The rest mean that no answer could be had. */
  CAPS_NO_TOOLCHAIN = 3,
  CAPS_UNSUPPORTED_TARGET = 4, /* a real target that this toolchain does not know */
  CAPS_TOOLCHAIN_FAILED = 5,   /* it crashed, or failed the good or the bad control line */
  CAPS_TIMEOUT = 6,
  CAPS_TOOLCHAIN_CHANGED = 7, /* its files were replaced since caps_open(); open it again */
  CAPS_NOT_KNOWN = 8,         /* the catalogue or the snapshot lacks the value */
  CAPS_NO_DEVICE = 9,
  CAPS_SYSTEM_ERROR = 10
} caps_status;

/* The cause of this thread's latest failure. Valid until its next one. */
const char* caps_last_error(void);

/* Such as "UnsupportedTarget". */
const char* caps_status_name(caps_status status);

const char* caps_version(void);

/* Toolchains */

/* One toolchain, as its files were when it was opened; or a snapshot. */
typedef struct caps_toolchain caps_toolchain;

#define CAPS_NO_CACHE 1u /* use neither the daemon nor the cache on disk */

/* `name` is a libamd_comgr or libLLVM, a clang or llvm-mc, or a ROCm or LLVM prefix; NULL is the
 * default. No assembler is loaded or run until a question misses every cache.
 *
 * The launchers hipcc, amdclang and ccache stand for the compiler that they run. hipcc is run here
 * to learn which, unless the cache knows. Any other script or wrapper is run as named, and is asked
 * anew in each call. */
caps_status caps_open(const char* name, unsigned flags, caps_toolchain** toolchain);

/* A member that is 0, NULL or empty leaves the choice to the variable that is named beside it. */
typedef struct caps_options {
  size_t size;
  uint32_t flags;        /* as for caps_open() */
  uint32_t timeout_ms;   /* CAPS_TIMEOUT: how long a toolchain or driver may take over a step */
  const char* cache_dir; /* CAPS_CACHE_DIR */
  const char* socket;    /* CAPS_SOCKET: the daemon's socket, or "none" */
} caps_options;

/* caps_open() with options, which may be NULL. The texts are copied, and a relative path is taken
 * from the present working folder. Since 0.2. */
caps_status caps_open_with(const char* name, const caps_options* options,
                           caps_toolchain** toolchain);

/* Answers from a file that `capsctl snapshot` wrote. */
caps_status caps_open_snapshot(const char* path, caps_toolchain** toolchain);

/* 1 if the same caps_open() would find the same files now. It costs a few stat calls. */
int caps_is_current(const caps_toolchain* toolchain);

/* The texts belong to the toolchain. */
typedef struct caps_toolchain_info {
  size_t size;
  const char* path;        /* the library or program that does the work, or the snapshot */
  const char* fingerprint; /* equal for the same unchanged files on one host; NULL for a snapshot */
  int is_cacheable;        /* whether the caller may keep the answers that it has had so far */
} caps_toolchain_info;

/* It runs nothing, so a wrapper program may show as cacheable until it has answered. Since 0.2. */
caps_status caps_describe(const caps_toolchain* toolchain, caps_toolchain_info* info);

/* Stops its workers, and frees it and its targets. NULL is ignored. */
void caps_close(caps_toolchain* toolchain);

/* Keys */

/* The values of every key for one target. It belongs to its toolchain. */
typedef struct caps_target caps_target;

/* `name` is any spelling of one target: "gfx90a:xnack-", "9.4.2", "MI300X", "native". */
caps_status caps_find_target(caps_toolchain* toolchain, const char* name,
                             const caps_target** target);

/* Its canonical name. */
const char* caps_target_name(const caps_target* target);

/* A bare key, such as "HasFP8_OCP", gives the fact that its name states; it is CAPS_NOT_KNOWN if
 * that belongs to a device and not to a target. A qualified key, such as "archCaps.HasFP8_OCP",
 * gives rocisa's value, which may differ. It allocates nothing when it succeeds. */
caps_status caps_get(const caps_target* target, const char* key, int64_t* value);

/* The texts are never freed. */
typedef struct caps_key_info {
  size_t size;
  const char* name;         /* such as "HasFP8_OCP" */
  const char* section;      /* such as "archCaps" */
  const char* meaning;      /* of the qualified key */
  const char* bare_meaning; /* NULL if the bare key has that value with every toolchain */
  const char* caveat;       /* how the two values are known to differ, or NULL */
} caps_key_info;

/* Every key, in the order of the catalogue. They need no toolchain. Since 0.2. */
size_t caps_key_count(void);
caps_status caps_key_at(size_t index, caps_key_info* key);

/* Sets `accepted` to 1 or 0. `wave` is 32, 64, or 0 for the target's default. */
caps_status caps_try_assemble(caps_toolchain* toolchain, const char* target, const char* source,
                              int wave, int* accepted);

/* Occupancy */

typedef struct caps_kernel {
  uint32_t vgprs;
  uint32_t agprs;
  uint32_t sgprs;
  uint32_t lds_bytes;
  uint32_t workgroup; /* work-items; 0 is taken as 256 */
  uint32_t wave;      /* 32, 64, or 0 for the target's default */
} caps_kernel;

typedef struct caps_occupancy_result {
  uint32_t waves_per_simd;
  uint32_t workgroups;    /* in one CU, or from gfx10 on in one WGP; 0 if that is not known */
  const char* limited_by; /* "hardware", "vgprs", "agprs", "sgprs", "lds" or "workgroup" */
} caps_occupancy_result;

/* A kernel that cannot launch is CAPS_BAD_INPUT. It needs no toolchain, unless the catalogue lacks
 * the processor's constants: then it asks the default one. To choose which, or for a kernel in CU
 * mode, give the operation "Occupancy" to caps_call(). */
caps_status caps_occupancy(const char* target, const caps_kernel* kernel,
                           caps_occupancy_result* result);

/* Operations
 *
 * Each gives what the capsctl command of that name prints with --json, as a tree for the caller to
 * free. Where only some of several answers fail, the status says so and `result` is still set, with
 * the failures under "errors"; otherwise a failure sets it to NULL. */

typedef struct caps_value caps_value;

/* Any operation, by its name and with its arguments as a JSON object: "Isa" and
 * {"targets": "gfx942"}. With a NULL toolchain, the default is opened if one is needed. */
caps_status caps_call(caps_toolchain* toolchain, const char* operation, const char* arguments,
                      caps_value** result);

#define CAPS_ENCODING 1u     /* give each instruction's bytes */
#define CAPS_VERIFY 2u       /* and disassemble and reassemble them */
#define CAPS_INSTRUCTIONS 4u /* set aside the directives that tie a source to one target */

/* Judges each of `sources` alone, on each of a list of targets. */
caps_status caps_assemble(caps_toolchain* toolchain, const char* targets,
                          const char* const* sources, size_t count, int wave, unsigned flags,
                          caps_value** result);

caps_status caps_show(caps_toolchain* toolchain, const char* targets, caps_value** result);

caps_status caps_explain(caps_toolchain* toolchain, const char* target, const char* key,
                         caps_value** result);

/* `with` is a key or a mnemonic that each must have, or NULL. */
caps_status caps_targets(caps_toolchain* toolchain, const char* targets, const char* with,
                         caps_value** result);

/* `mnemonics` is a list. */
caps_status caps_has(caps_toolchain* toolchain, const char* targets, const char* mnemonics,
                     caps_value** result);

/* `dtype` may be NULL. */
caps_status caps_matrix(caps_toolchain* toolchain, const char* targets, const char* dtype,
                        caps_value** result);

/* `from` is the target that the source was written for, or NULL. */
caps_status caps_spell(caps_toolchain* toolchain, const char* target, const char* from,
                       const char* source, caps_value** result);

/* `sysroot` may be NULL. For a scheduler's format, give the operation "Devices" to caps_call(). */
caps_status caps_devices(const char* sysroot, caps_value** result);

/* These read files and folders, and need no toolchain. `on` is a list of GPUs; NULL is `native` for
 * caps_runs(), and every target for caps_kernels(). To filter or sort kernels, give the operation
 * "Kernels" to caps_call(). Since 0.2. */
caps_status caps_inspect(const char* const* paths, size_t count, caps_value** result);
caps_status caps_runs(const char* const* paths, size_t count, const char* on, int no_follow,
                      caps_value** result);
caps_status caps_kernels(const char* const* paths, size_t count, const char* on,
                         caps_value** result);

/* Results
 *
 * Each takes NULL as a null value, so look-ups can be chained. What they return belongs to the
 * result. */

typedef enum caps_type {
  CAPS_NULL = 0,
  CAPS_BOOLEAN = 1,
  CAPS_NUMBER = 2,
  CAPS_STRING = 3,
  CAPS_ARRAY = 4,
  CAPS_OBJECT = 5
} caps_type;

caps_type caps_value_type(const caps_value* value);

/* The items of an array, the members of an object, or the bytes of a string. */
size_t caps_value_size(const caps_value* value);

/* Each is NULL if there is no such thing. An object's members are in the order of their names. */
const caps_value* caps_value_member(const caps_value* value, const char* name);
const caps_value* caps_value_item(const caps_value* value, size_t index);
const char* caps_value_name(const caps_value* value, size_t index);
const char* caps_value_string(const caps_value* value);

/* A boolean is 1 or 0. Anything else that is no number is CAPS_BAD_INPUT, never 0. */
caps_status caps_value_integer(const caps_value* value, int64_t* number);

/* The value as JSON text, for the caller to free(). NULL if memory runs out. */
char* caps_value_json(const caps_value* value);

/* Frees a whole result. NULL is ignored. */
void caps_value_free(caps_value* result);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
