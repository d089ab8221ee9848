/* A session gathers what is compiled and what then runs. All of llscope's state hangs on it. */
#ifndef LLSCOPE_SESSION_H
#define LLSCOPE_SESSION_H

#include "llscope/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct llscope_session llscope_session;

/* What to gather. What is not picked costs nothing. */
enum {
    LLSCOPE_COLLECT_FRAMES = 1 << 0,     /* frame sizes and worst-case depth */
    LLSCOPE_COLLECT_PASSES = 1 << 1,     /* compile time */
    LLSCOPE_COLLECT_BACKTRACES = 1 << 2, /* unwind tables for all JIT code */
    LLSCOPE_COLLECT_CALLS = 1 << 3,      /* counts per call site and target */
    LLSCOPE_COLLECT_BLOCKS = 1 << 4,     /* counts per basic block */
    LLSCOPE_COLLECT_MEMORY = 1 << 5      /* accesses, objects and reuse distance */
};

/* Every options struct begins with its size. Zero it, set `size` to sizeof the struct, then set
 * what you need: zero is each field's default. NULL selects all the defaults. */
typedef struct llscope_session_options {
    size_t size;
    uint32_t collect;    /* LLSCOPE_COLLECT_ flags; 0: frames, passes and backtraces */
    uint32_t line_bytes; /* the cache line for reuse distance, a power of two; 0: 64 */
} llscope_session_options;

/* The caller owns `*session`. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_create(const llscope_session_options *options,
                                                  llscope_session **session);

/* Dispose of every attached JIT first. Accepts NULL. Not thread-safe. */
LLSCOPE_API void llscope_session_destroy(llscope_session *session);

/* llscope's version and that of the LLVM in use, as static text. Thread-safe and signal-safe. */
LLSCOPE_API const char *llscope_version(void);
LLSCOPE_API const char *llscope_llvm_version(void);

#ifdef __cplusplus
}
#endif
#endif
