/* What a host can learn while its code runs. Only the process that made the session can ask. */
#ifndef LLSCOPE_LIVE_H
#define LLSCOPE_LIVE_H

#include "llscope/session.h"

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A place in the code. It and its text live as long as the session. Unknown parts are NULL or 0. */
typedef struct llscope_place {
    size_t size;        /* of this struct, which later versions may extend */
    const char *symbol; /* of the function that holds it */
    const char *file;
    uint32_t line, column;
    uint32_t block, instruction; /* in that function's IR */
} llscope_place;

/* Which ends of an edge stand for all the removed functions of one name. */
enum { LLSCOPE_SUMMED_CALLER = 1 << 0, LLSCOPE_SUMMED_CALLEE = 1 << 1 };

/* A call site and one of its targets. It lives as long as the session. If that forgets or sums
 * removed code, an edge and its place last through their callback, and then until code is removed.
 */
typedef struct llscope_edge {
    size_t size;
    const llscope_place *site; /* NULL for an entry from code without recording */
    const char *callee;        /* its symbol, or NULL when nothing names the address */
    /* NULL for code without recording, and unless blocks are collected or calls watched. */
    const char *callee_ir;
    uint32_t indirect;
    uint32_t summed; /* LLSCOPE_SUMMED_ flags; a summed caller's site has only a symbol */
} llscope_edge;

typedef void (*llscope_count_callback)(void *user, const llscope_edge *edge, uint64_t count);

/* Calls back once for each edge that has been taken, with its count over all threads. This is far
 * cheaper than a profile. A call that another thread is just making may be counted at its site
 * alone, or as an entry from outside. The session must collect calls. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_counts(llscope_session *session,
                                                  llscope_count_callback callback, void *user);

/* A basic block. It is valid only during the callback. */
typedef struct llscope_block {
    size_t size;
    const llscope_place *place; /* of its first instruction that has a line */
    const char *label;          /* in the IR */
    uint64_t function;          /* its function's address, or 0 once that is removed */
    uint32_t instructions;
    /* Nonzero: it stands for all the removed functions of one name. It then has no label and one
     * instruction, so that its count is that of the instructions that they executed. */
    uint32_t summed;
} llscope_block;

typedef void (*llscope_block_callback)(void *user, const llscope_block *block, uint64_t count);

/* Calls back once for each block that has been entered, with its count over all threads. The
 * session must collect blocks. Thread-safe. */
LLSCOPE_API llscope_error *
llscope_session_block_counts(llscope_session *session, llscope_block_callback callback, void *user);

/* What became of the functions that a module defines. Set `size` to sizeof the struct. */
typedef struct llscope_applied_counts {
    size_t size;
    uint32_t counted;
    uint32_t different; /* the session has the symbol, but with other blocks or branches */
    uint32_t unseen;    /* the session has not counted the symbol */
    uint32_t reserved;
} llscope_applied_counts;

/* Puts the counts so far on a fresh copy of a module that the session has compiled, for the host to
 * optimise: entry counts, branch weights, a profile summary and, if calls are collected, the
 * targets of indirect calls. Only the pass `pgo-icall-prom` acts on those targets. Turn
 * the pass builder's option CallGraphProfile off, since JITLink refuses the section that it adds.
 *
 * The copy must be of the module as its code was generated, so after any passes of the first
 * compile. Each function is found by its symbol, and one that differs gets no counts. If none gets
 * any, that is LLSCOPE_ERROR_NOT_FOUND. `applied` may be NULL. The session must collect blocks.
 * Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_apply_counts(llscope_session *session,
                                                        LLVMModuleRef module,
                                                        llscope_applied_counts *applied);

/* Call and block counts start again from zero, here and in later profiles. No update is lost.
 * Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_reset_counts(llscope_session *session);

enum {
    LLSCOPE_CALL_RETURNS = 1 << 0, /* otherwise it is a call */
    LLSCOPE_CALL_TAIL = 1 << 1,
    LLSCOPE_CALL_RESUMED = 1 << 2, /* no new call: a coroutine goes on in this function */
    LLSCOPE_CALL_FILLED = 1 << 3   /* a return that a tail call, exception or longjmp skipped */
};

/* `depth` is 0 for a thread's outermost call, and for its return. */
typedef void (*llscope_call_callback)(void *user, const llscope_edge *edge, uint32_t flags,
                                      uint32_t depth);

/* Calls back just before each call and just after each return, on the thread that makes it. They
 * always nest. JIT code that the callback runs is not reported, and none may run in a signal
 * handler that has interrupted malloc. The session must collect calls. Call this before attaching.
 */
LLSCOPE_API llscope_error *llscope_session_on_call(llscope_session *session,
                                                   llscope_call_callback callback, void *user);

typedef enum llscope_memory_event_kind {
    LLSCOPE_MEMORY_READ = 0,
    LLSCOPE_MEMORY_WRITE = 1,
    LLSCOPE_MEMORY_ALLOCATE = 2,
    LLSCOPE_MEMORY_FREE = 3
} llscope_memory_event_kind;

/* Where an object is declared or allocated. It lives as long as the session. */
typedef struct llscope_origin {
    size_t size;
    const char *kind; /* "heap", "global", "stack", "mmap", "pool" or "unknown" */
    const char *name; /* of a variable */
    llscope_place place;
} llscope_origin;

/* This struct will not grow, so that it can come in arrays. */
typedef struct llscope_memory_event {
    uint64_t address, bytes;
    uint64_t offset;           /* within its allocation */
    const llscope_place *site; /* NULL for a free, and where only the object's origin is known */
    const llscope_origin *object;
    uint32_t thread;
    uint32_t kind; /* an llscope_memory_event_kind */
} llscope_memory_event;

typedef void (*llscope_memory_callback)(void *user, const llscope_memory_event *events,
                                        size_t count);

/* Calls back with every memory event, in batches, within about a tenth of a second and before a
 * profile has it. Each thread's events are in order. The callback runs on llscope's thread or
 * inside another call of the session's, one at a time, and must neither use the session nor run JIT
 * code. The program waits when it falls behind. The session must collect memory and sample no
 * lines. Call this before attaching. */
LLSCOPE_API llscope_error *llscope_session_on_memory(llscope_session *session,
                                                     llscope_memory_callback callback, void *user);

#ifdef __cplusplus
}
#endif

#endif
