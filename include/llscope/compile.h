/* Compiling files, measured as a plain build would compile them. */
#ifndef LLSCOPE_COMPILE_H
#define LLSCOPE_COMPILE_H

#include "llscope/session.h"

#include <llvm-c/Orc.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct llscope_compile_options {
    size_t size;
    const char *level;    /* "0" to "3", "s" or "z"; NULL: "2" for sources, and IR as it is */
    const char *pipeline; /* a pass pipeline as `opt -passes` takes it, in place of the level's */
    const char *target;   /* a target triple; NULL: the module's, or else this machine's */
    /* Of these, -march=, -mcpu= and -fpass-plugin= also apply to what is compiled in this process.
     * -mllvm does not: LLVM's process-wide options are the host's to set. */
    const char *const *clang_arguments;
    size_t clang_argument_count;
    /* Called on the calling thread as work on file number `index` starts. */
    void (*progress)(void *user, size_t index);
    /* Given whatever clang printed about a file that it did compile. */
    void (*warn)(void *user, const char *text);
    void *user;
    uint32_t repeat;   /* compile each file this often, and keep median pass times; 0: once */
    uint32_t reserved; /* zero */
} llscope_compile_options;

/* Compiles C and C++ sources with clang, Rust with rustc, and .ll and .bc files in this process,
 * and adds their frames, pass times and sites to the session.
 *
 * `modules` is NULL, or has room for `count` modules. Each is optimised, has the session's
 * recording in it and is ready for an attached JIT. The caller owns them.
 *
 * LLVM aborts on some bad input: to survive that, call this after llscope_session_fork.
 * Thread-safe. */
LLSCOPE_API llscope_error *llscope_compile_files(llscope_session *session,
                                                 const llscope_compile_options *options,
                                                 const char *const *paths, size_t count,
                                                 LLVMOrcThreadSafeModuleRef *modules);

/* Whether the path's extension is one that llscope_compile_files takes. Thread-safe. */
LLSCOPE_API int llscope_can_compile(const char *path);

#ifdef __cplusplus
}
#endif
#endif
