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
    LLSCOPE_COLLECT_MEMORY = 1 << 5,     /* accesses, objects and reuse distance */
    LLSCOPE_COLLECT_SAMPLES = 1 << 6,    /* stacks at intervals of CPU time, in a watched process */
    LLSCOPE_COLLECT_CONTEXTS = 1 << 7 /* the other counts for each path of calls; implies calls */
};

/* Which events to keep in order as well. Each implies collecting its kind. */
enum { LLSCOPE_TRACE_CALLS = 1 << 0, LLSCOPE_TRACE_MEMORY = 1 << 1 };

/* Tools to tell about JIT code and its unwind tables. */
enum { LLSCOPE_EXPOSE_GDB = 1 << 0, LLSCOPE_EXPOSE_PERF = 1 << 1 };

/* A session for other programs, instead of a JIT. Of the probes that `llscope cc` put in them it
 * turns on those in `collect`, or all. */
enum { LLSCOPE_BUILDS_CHOSEN_PROBES = 1, LLSCOPE_BUILDS_ALL_PROBES = 2 };

/* Every options struct begins with its size. Zero it, set `size` to sizeof the struct, then set
 * what you need: zero is each field's default. NULL selects all the defaults. */
typedef struct llscope_session_options {
    size_t size;
    uint32_t collect;        /* LLSCOPE_COLLECT_ flags; 0: frames, passes and backtraces */
    uint32_t line_bytes;     /* the cache line for reuse distance, a power of two; 0: 64 */
    uint32_t trace;          /* LLSCOPE_TRACE_ flags */
    uint32_t sample_lines;   /* analyse one line in this many, and estimate the rest; 0: all */
    uint64_t trace_limit;    /* bytes of disk after which tracing stops; 0: 256 MiB */
    uint32_t exact_frames;   /* nonzero: compile without sibling calls or merged call sites */
    uint32_t sample_rate;    /* stack samples a second of each thread's CPU time; 0: 1000 */
    uint32_t expose;         /* LLSCOPE_EXPOSE_ flags */
    uint32_t forget_removed; /* nonzero: code that a JIT removes takes its results with it */
    uint32_t records_builds; /* an LLSCOPE_BUILDS_ value; see llscope_session_prepare_exec */
    uint32_t omit_sources;   /* nonzero: the profile has no source text */
    const char
        *profile_path;      /* where it will be saved, if known, which makes that quicker; copied */
    uint32_t follows_jits;  /* nonzero, with records_builds: also record those programs' JITs */
    uint32_t sum_removed;   /* nonzero: the results of code that a JIT removes are summed by name */
    uint64_t keep_wrappers; /* nonzero: objects are not grouped past wrappers that llscope finds */
    /* Set-associative caches to simulate, from the first level on, as in "32K:8,1M:16"; or "host".
     */
    const char *simulate;
    uint64_t system_sources; /* nonzero: the profile also has the text of system headers */
} llscope_session_options;

/* The caller owns `*session`. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_create(const llscope_session_options *options,
                                                  llscope_session **session);

/* Detaches from every JIT that is left; see llscope_detach. Accepts NULL. Not thread-safe. */
LLSCOPE_API void llscope_session_destroy(llscope_session *session);

/* Says that the function with this symbol or name only wraps an allocator, so that objects are
 * grouped by its callers. Call it before compiling anything. Not thread-safe. */
LLSCOPE_API llscope_error *llscope_session_add_allocator(llscope_session *session,
                                                         const char *name);

/* Nothing that runs between a pause and the next resumption is counted, traced or sampled. Objects
 * are followed all the same. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_pause(llscope_session *session);
LLSCOPE_API llscope_error *llscope_session_resume(llscope_session *session);

/* Puts a sentence in the session's profiles, which every view shows, such as that some of the
 * host's code is not recorded. The same sentence is kept once. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_add_note(llscope_session *session, const char *text);

/* llscope's version and that of the LLVM in use, as static text. Thread-safe and signal-safe. */
LLSCOPE_API const char *llscope_version(void);
LLSCOPE_API const char *llscope_llvm_version(void);

#ifdef __cplusplus
}
#endif
#endif
