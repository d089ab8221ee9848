/* How much stack does this function need? */
#ifndef LLSCOPE_STACK_H
#define LLSCOPE_STACK_H

#include "llscope/profile.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A number of bytes that is not known or not proven. */
#define LLSCOPE_UNKNOWN_BYTES UINT64_MAX

/* A function whose code has just been generated. It is valid only during the callback. */
typedef struct llscope_frame {
    size_t size; /* of this struct, which later versions may extend */
    const char *symbol;
    uint64_t llvm_bytes; /* LLVM's own figure, as -fstack-usage prints it */
    uint64_t
        frame_bytes;  /* the most that one activation touches, or a dynamic frame's fixed part */
    uint32_t dynamic; /* nonzero: the frame grows at run time */
    uint32_t instrumented; /* nonzero: the code has the session's recording in it */
} llscope_frame;

/* Return nonzero to refuse the function: its module then fails to compile, and never runs. */
typedef int (*llscope_frame_callback)(void *user, const llscope_frame *frame);

/* Calls back for each function of an attached JIT once its module's code has been generated, on the
 * thread that compiles it. The session must collect frames. Call this before attaching. */
LLSCOPE_API llscope_error *llscope_session_on_frame(llscope_session *session,
                                                    llscope_frame_callback callback, void *user);

/* Says that outside code calls this function by name, and no function that is not so named.
 * Without any, that is `main` for files that have one, and else all that is exported. Constructors
 * and functions whose addresses escape need not be named. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_add_entry(llscope_session *session, const char *name);

/* Reads an ELF object, archive, library or program, with the shared libraries that it needs. One
 * that was built without llscope has only frames and bounds, so the session must collect frames.
 * Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_add_binary(llscope_session *session, const char *path);

/* What the user vouches for where no proof exists. One thread uses a set at a time. */
typedef struct llscope_assumptions llscope_assumptions;

/* The caller owns `*assumptions`. */
LLSCOPE_API llscope_error *llscope_assumptions_create(llscope_assumptions **assumptions);
/* Accepts NULL. */
LLSCOPE_API void llscope_assumptions_destroy(llscope_assumptions *assumptions);

/* Adds lines in the format of an assumptions file; errors name `origin` and the line. The lines
 * before a bad one stay. */
LLSCOPE_API llscope_error *llscope_assumptions_add(llscope_assumptions *assumptions,
                                                   const char *lines, const char *origin);
LLSCOPE_API llscope_error *llscope_assumptions_add_file(llscope_assumptions *assumptions,
                                                        const char *path);

/* A function that llscope does not see, such as the host's own, uses at most this much stack with
 * all that it calls. A NULL symbol stands for every such function that has no figure of its own. */
LLSCOPE_API llscope_error *llscope_assumptions_add_external(llscope_assumptions *assumptions,
                                                            const char *symbol, uint64_t bytes);

/* Each indirect call reaches only the targets that it reached in this profile's run. */
LLSCOPE_API llscope_error *llscope_assumptions_add_observed(llscope_assumptions *assumptions,
                                                            llscope_profile *profile);

/* The profile is of a linked firmware image. Its reset entry, the handlers of its vector table and
 * the tasks that it creates count as if they had been declared. The line `firmware` says the same.
 */
LLSCOPE_API llscope_error *llscope_assumptions_add_firmware(llscope_assumptions *assumptions);

/* Queries and views of this handle now rest on these assumptions, instead of any earlier ones.
 * The profile's file is not changed, and saving does not keep them. */
LLSCOPE_API llscope_error *llscope_profile_assume(llscope_profile *profile,
                                                  const llscope_assumptions *assumptions);

/* Why a bound is not proven. */
enum {
    LLSCOPE_GAP_RECURSION = 1 << 0,
    LLSCOPE_GAP_DYNAMIC = 1 << 1,
    LLSCOPE_GAP_INDIRECT = 1 << 2,
    LLSCOPE_GAP_EXTERNAL = 1 << 3,
    LLSCOPE_GAP_ASM = 1 << 4
};

/* Set `size` before asking. */
typedef struct llscope_stack_info {
    size_t size;
    uint64_t llvm_bytes, frame_bytes;
    uint64_t worst_bytes;  /* with all that it calls, or LLSCOPE_UNKNOWN_BYTES */
    uint64_t known_bytes;  /* the depth with recursion counted once and unknown callees as 0 */
    uint32_t gaps;         /* LLSCOPE_GAP_ flags */
    uint32_t assumptions;  /* how many the figures rest on */
    uint32_t instrumented; /* nonzero: the code has the session's recording in it */
    uint32_t reserved;
    /* The most that one more turn adds, of the recursion that it is part of. 0 for none, and
     * LLSCOPE_UNKNOWN_BYTES if a frame in it has no proven size. */
    uint64_t bytes_per_level;
    uint64_t prebuilt; /* nonzero: only its machine code is known */
} llscope_stack_info;

/* `name` is a symbol, a demangled name or an id. A name that several functions share is an error.
 * Neither call needs debug info. */
LLSCOPE_API llscope_error *llscope_profile_stack(llscope_profile *profile, const char *name,
                                                 llscope_stack_info *info);
/* For any address within a function of a JIT. */
LLSCOPE_API llscope_error *llscope_profile_stack_at(llscope_profile *profile, uint64_t address,
                                                    llscope_stack_info *info);

/* The bound of a function that is loaded now. Set `size` before asking. */
typedef struct llscope_depth {
    size_t size;
    uint64_t frame_bytes;
    uint64_t worst_bytes;  /* with all that it calls, or LLSCOPE_UNKNOWN_BYTES */
    uint32_t gaps;         /* LLSCOPE_GAP_ flags; 0 when there is a bound */
    uint32_t assumed;      /* nonzero: it rests on an assumption, the host's or llscope's own */
    uint32_t instrumented; /* nonzero: the code has the session's recording in it */
    char reason[228];      /* one gap in words, such as "walk is recursive"; or empty */
} llscope_depth;

/* These need no profile, and their cost does not grow with the session. The first takes the symbol
 * of a function that one loaded module exports, and the second any address within a function. The
 * session must collect frames. Thread-safe, but not from within one of the session's callbacks. */
LLSCOPE_API llscope_error *llscope_session_depth(llscope_session *session, const char *symbol,
                                                 llscope_depth *depth);
LLSCOPE_API llscope_error *llscope_session_depth_at(llscope_session *session, uint64_t address,
                                                    llscope_depth *depth);

/* Those two now rest on a copy of these assumptions, instead of any earlier ones. Profiles do not.
 * Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_assume(llscope_session *session,
                                                  const llscope_assumptions *assumptions);

/* A task or an interrupt handler. Set `size` before asking. */
typedef struct llscope_task_info {
    size_t size;
    /* Each may be LLSCOPE_UNKNOWN_BYTES. The total adds interrupts and the context switch. */
    uint64_t worst_bytes, total_bytes, budget_bytes;
    uint32_t is_handler;
    uint32_t was_found; /* nonzero: in the image, and not declared */
} llscope_task_info;

/* For a function that the profile's present assumptions make a task or a handler. The JSON of
 * LLSCOPE_VIEW_STACK lists them all. */
LLSCOPE_API llscope_error *llscope_profile_task(llscope_profile *profile, const char *name,
                                                llscope_task_info *info);

typedef struct llscope_stack_budget {
    size_t size;
    uint64_t frame_bytes, depth_bytes; /* LLSCOPE_UNKNOWN_BYTES: no limit */
    const char *filter;                /* only functions that match this regular expression */
} llscope_stack_budget;

/* Counts the limits that are exceeded or cannot be shown to hold: those of `budget`, which may be
 * NULL, and those of the assumptions' tasks. Each is explained on `stream`, unless that is NULL. */
LLSCOPE_API llscope_error *llscope_profile_check_stack(llscope_profile *profile,
                                                       const llscope_stack_budget *budget,
                                                       FILE *stream, uint64_t *failures);

#ifdef __cplusplus
}
#endif
#endif
