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
    const char *pipeline; /* a pass pipeline as `opt -passes` takes it, instead of the level's */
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
    uint32_t frontend; /* nonzero: also time clang's front end, by header and by template */
    uint32_t remarks;  /* nonzero: keep the optimiser's remarks, for LLSCOPE_VIEW_REMARKS */
    /* The rest are for llscope_compile_files, in a session that collects passes. */
    const char *changes; /* a function whose IR is kept after each pass, for LLSCOPE_VIEW_CHANGES */
    /* "PASS:N" for that pass's Nth run on the function, or "PASS" for its slowest. The module is
     * written as it was before that run, with the `opt` command that repeats it. */
    const char *reproduce;
    const char *reproducer; /* where to; NULL: "reproducer.ll" */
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

/* The next three calls build an executable that a session with `records_builds` records. Its probes
 * are those of the session's `collect` and `trace`.
 *
 * This one compiles a file as llscope_compile_files would, and writes an object that carries its
 * frames, pass times and sites, as `llscope cc -c` does. It adds nothing to the session, so each
 * file can have a forked process of its own. Thread-safe. */
LLSCOPE_API llscope_error *llscope_compile_object(const llscope_session *session,
                                                  const llscope_compile_options *options,
                                                  const char *path, const char *object);

/* Links the objects, with libstdc++, libm and the libraries in `clang_arguments`. Errors call each
 * object by its entry in `paths`. `executable` is an absolute path, in a folder that takes two more
 * files by which it finds this session: it records without any change to its environment, wherever
 * and however often it is started. Thread-safe. */
LLSCOPE_API llscope_error *llscope_link_program(const llscope_session *session,
                                                const llscope_compile_options *options,
                                                const char *const *paths,
                                                const char *const *objects, size_t count,
                                                const char *executable);

/* Makes that executable the session's subject, before llscope_session_fork. It fails if the code is
 * past one of the limits. Not thread-safe. */
LLSCOPE_API llscope_error *llscope_session_expect_program(llscope_session *session,
                                                          const char *executable);

/* Whether the path's extension is one that llscope_compile_files takes. Thread-safe. */
LLSCOPE_API int llscope_can_compile(const char *path);

#ifdef __cplusplus
}
#endif
#endif
