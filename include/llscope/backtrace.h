/* What is the true stack trace? Capturing is quick and works anywhere; naming comes later.
 *
 * A trace is an array of words that only these functions understand. It needs no freeing and may be
 * copied. It keeps its meaning when JIT code is removed, though not when a library is unloaded. */
#ifndef LLSCOPE_BACKTRACE_H
#define LLSCOPE_BACKTRACE_H

#include "llscope/session.h"

#include <llvm-c/Types.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Captures the calling thread's stack, from the caller outwards, or from the ucontext_t that a
 * signal handler was given if `context` is not NULL. Returns how many words it used: one, and one
 * for each frame that fits. It neither allocates nor locks, and a damaged stack ends the trace.
 * Thread-safe and signal-safe. */
LLSCOPE_API size_t llscope_backtrace_capture(const void *context, uint64_t *words, size_t capacity);

typedef enum llscope_frame_kind {
    LLSCOPE_FRAME_PHYSICAL = 0,
    LLSCOPE_FRAME_INLINED = 1, /* into the next */
    LLSCOPE_FRAME_TAIL = 2,    /* it left by a tail call, and was recovered */
    LLSCOPE_FRAME_GAP = 3      /* frames are missing here, and `note` says why */
} llscope_frame_kind;

/* It and its text are valid only during the callback. Unknown parts are NULL or 0. */
typedef struct llscope_trace_frame {
    size_t size;   /* of this struct, which later versions may extend */
    uint32_t kind; /* an llscope_frame_kind */
    uint32_t line, column;
    uint32_t reserved;
    const char *name; /* demangled */
    const char *symbol, *file;
    const char *library; /* NULL for JIT code */
    const char *note;    /* what is not known here, and why */
    uint64_t address;
    uint64_t offset;      /* of the address, in the library's file */
    uint64_t frame_bytes; /* of a JIT function, where frames are collected */
} llscope_trace_frame;

typedef void (*llscope_trace_callback)(void *user, const llscope_trace_frame *frame);

/* Calls back with each source-level frame, innermost first. llscope's own are left out. The
 * callback must neither use the session nor make its JITs compile. Thread-safe. */
LLSCOPE_API llscope_error *llscope_backtrace_frames(llscope_session *session, const uint64_t *words,
                                                    size_t count, llscope_trace_callback callback,
                                                    void *user);

/* Prints the frames with their source lines and sizes, folding recursion. Thread-safe. */
LLSCOPE_API llscope_error *llscope_backtrace_print(llscope_session *session, const uint64_t *words,
                                                   size_t count, FILE *stream);

/* From now on each C++ throw captures a trace: in JIT code that is linked later, and in the program
 * and the shared libraries that are loaded already, whose references to __cxa_throw are rebound for
 * good. Thread-safe. */
LLSCOPE_API llscope_error *llscope_backtrace_watch_throws(void);

/* In a catch block: copies the trace from where its exception was thrown, and returns its words.
 * That is 0 if it was never thrown, if another thread threw it, or if this one has thrown eight
 * others since. Thread-safe. */
LLSCOPE_API size_t llscope_backtrace_of_throw(uint64_t *words, size_t capacity);

typedef struct llscope_crash_options {
    size_t size;
    int32_t descriptor; /* where to print; 0: standard error */
    /* Zero: print, then call the handler that the host had. Nonzero, for a host that recovers from
     * faults: call that first, and print only if it returns with the default action restored. */
    uint32_t host_first;
} llscope_crash_options;

/* Prints the signal and the trace when the process crashes, on any thread, and then lets it end as
 * it would have. A waiting thread does the printing, so that a damaged heap or a held lock costs
 * only the names. It lasts until the session is destroyed. One session at a time; not thread-safe.
 */
LLSCOPE_API llscope_error *llscope_install_crash_handler(llscope_session *session,
                                                         const llscope_crash_options *options);

/* Lets that handler survive a stack overflow on the calling thread, as it does on the thread that
 * installed it. Thread-safe. */
LLSCOPE_API llscope_error *llscope_crash_handler_add_thread(void);

/* Forbids sibling calls and the merging of call sites in the module, as a session with
 * `exact_frames` does when it is compiled. A host that optimises calls this first. */
LLSCOPE_API llscope_error *llscope_keep_exact_frames(LLVMModuleRef module);

#ifdef __cplusplus
}
#endif

#endif
