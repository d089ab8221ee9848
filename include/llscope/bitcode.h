/* For a JIT whose LLVM cannot be shared with llscope, because it is hidden in a library or is
 * older. Only bytes pass between the two: llscope generates the code, and the host loads it. */
#ifndef LLSCOPE_BITCODE_H
#define LLSCOPE_BITCODE_H

#include "llscope/session.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The settings of the host's target machine. */
typedef struct llscope_bitcode_options {
    size_t size;
    const char *name;       /* of the module; NULL: "bitcode" */
    const char *cpu;        /* NULL: a generic one */
    const char *features;   /* as in "+avx2,-sse4a"; those that this LLVM lacks are left out */
    const char *level;      /* of code generation, "0" to "3"; NULL: "2" */
    const char *relocation; /* "static" or "pic"; NULL: a JIT's default */
    const char *code_model; /* "small", "medium" or "large"; NULL: a JIT's default */
} llscope_bitcode_options;

/* An object file on its way to the host's linker. Only llscope makes these, and later versions may
 * extend the struct. */
typedef struct llscope_code {
    size_t size;
    /* A relocatable ELF file, to be loaded once and in this process. It must not be cached. */
    const void *object;
    size_t object_size;
    /* A global symbol in each of its sections, so that any linker can say where those are. */
    const char *const *anchors;
    size_t anchor_count;
} llscope_code;

/* Adds the session's recording to a module that is fully optimised, and generates its code. The
 * module is bitcode, from an LLVM that is no newer than llscope's, or text for llscope's own. The
 * caller owns `*code`. Thread-safe. */
LLSCOPE_API llscope_error *llscope_code_generate(llscope_session *session, const void *bitcode,
                                                 size_t size,
                                                 const llscope_bitcode_options *options,
                                                 llscope_code **code);

/* The object is loaded and has not run yet, and `addresses` has that of each anchor. `key` is as in
 * llscope_object_loaded. Call it once, while the session lives. */
LLSCOPE_API llscope_error *llscope_code_loaded(const llscope_code *code, const uint64_t *addresses,
                                               uint64_t key);

/* What the host has loaded stays. Accepts NULL. */
LLSCOPE_API void llscope_code_destroy(llscope_code *code);

#ifdef __cplusplus
}
#endif
#endif
