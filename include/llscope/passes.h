/* Compile time as data: by pass, by function, and by pass on function.
 *
 * A timer adds up what is run through it. One thread uses a timer at a time; timers share nothing,
 * so threads with one each are timed independently. C++ hosts also have llscope/passes.hpp. */
#ifndef LLSCOPE_PASSES_H
#define LLSCOPE_PASSES_H

#include "llscope/profile.h"

#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum llscope_phase {
    LLSCOPE_PHASE_OPTIMIZE = 0,
    LLSCOPE_PHASE_ANALYSIS = 1,
    LLSCOPE_PHASE_CODEGEN = 2,
    LLSCOPE_PHASE_HOST = 3 /* a span of the host's own */
} llscope_phase;

/* Details that are gathered only on request. */
enum {
    LLSCOPE_PASSES_INSTRUCTIONS = 1 << 0, /* each pass's change in the number of instructions */
    LLSCOPE_PASSES_TIMELINE = 1 << 1      /* every run, with its start */
};

/* The figures of a pass, of a function, or of a pass on a function. */
typedef struct llscope_pass_time {
    const char *pass;     /* as -time-passes names it; NULL in a function's row */
    const char *symbol;   /* the function's; NULL in a pass's row */
    const char *function; /* the same, demangled */
    uint64_t self_ns;     /* these never overlap */
    uint64_t total_ns;    /* with the analyses, passes and spans inside it */
    uint64_t runs;
    uint64_t changed_runs;     /* with has_changes: those that changed the IR, */
    uint64_t unchanged_ns;     /* and the self time of the others */
    int64_t instructions;      /* with has_instructions: those added, less those removed */
    uint32_t phase;            /* an llscope_phase; 0 in a function's row */
    uint32_t has_changes;      /* LLVM tells for the optimiser's passes, and not for legacy ones */
    uint32_t has_instructions; /* a function's row sums the passes that have the figure */
    uint32_t reserved;
} llscope_pass_time;

/* One run in the timeline. */
typedef struct llscope_pass_span {
    const char *pass;
    const char *symbol, *function; /* NULL for a run on a module; the first of several */
    uint64_t start_ns;             /* by CLOCK_MONOTONIC */
    uint64_t duration_ns;
    uint32_t phase;
    uint32_t depth;  /* how many runs are open around it */
    uint32_t thread; /* as gettid gives it */
    uint32_t reserved;
} llscope_pass_span;

/* Only llscope makes these, and later versions may extend all three structs. Rows are not sorted
 * by time. The timeline is in the order in which its runs ended. */
typedef struct llscope_pass_times {
    size_t size;
    const char *module; /* the identifier of the first that was seen, or "" */
    uint64_t wall_ns;   /* the sum of the next three, which do not overlap */
    uint64_t optimize_ns, codegen_ns, host_ns; /* 0 for work that the timer did not see */
    const llscope_pass_time *const *passes;
    const llscope_pass_time *const *functions;
    const llscope_pass_time *const *pairs;
    const llscope_pass_span *const *timeline;
    size_t pass_count, function_count, pair_count, timeline_count;
    uint32_t incomplete; /* nonzero: some code generation has a total but no passes */
    uint32_t reserved;
    uint64_t waited_ns; /* of `wall_ns`, while the compiling thread did not run */
} llscope_pass_times;

typedef struct llscope_timer llscope_timer;

typedef struct llscope_timer_options {
    size_t size;
    uint32_t details;  /* LLSCOPE_PASSES_ flags */
    uint32_t reserved; /* zero */
} llscope_timer_options;

/* The caller owns `*timer`. Thread-safe. */
LLSCOPE_API llscope_error *llscope_timer_create(const llscope_timer_options *options,
                                                llscope_timer **timer);

/* Accepts NULL. */
LLSCOPE_API void llscope_timer_destroy(llscope_timer *timer);

/* LLVMRunPasses, LLVMTargetMachineEmitToMemoryBuffer and LLVMTargetMachineEmitToFile, timed. They
 * make the same code and report errors in the same way. With a null timer nothing is timed. */
LLSCOPE_API LLVMErrorRef llscope_run_passes(llscope_timer *timer, LLVMModuleRef module,
                                            const char *pipeline, LLVMTargetMachineRef machine,
                                            LLVMPassBuilderOptionsRef options);
LLSCOPE_API LLVMBool llscope_emit_to_memory_buffer(llscope_timer *timer,
                                                   LLVMTargetMachineRef machine,
                                                   LLVMModuleRef module, LLVMCodeGenFileType type,
                                                   char **message, LLVMMemoryBufferRef *buffer);
LLSCOPE_API LLVMBool llscope_emit_to_file(llscope_timer *timer, LLVMTargetMachineRef machine,
                                          LLVMModuleRef module, const char *path,
                                          LLVMCodeGenFileType type, char **message);

/* Begins a span of the host's own work, which counts as a pass of this name. `symbol` is the
 * function to charge, or NULL. Spans nest, around and within passes. */
LLSCOPE_API llscope_error *llscope_timer_begin_span(llscope_timer *timer, const char *name,
                                                    const char *symbol);
LLSCOPE_API llscope_error *llscope_timer_end_span(llscope_timer *timer);

/* Fails, naming both, if the context comes from another copy of LLVM than llscope's. Each function
 * that takes a module, a machine or a JIT checks that by itself. Thread-safe. */
LLSCOPE_API llscope_error *llscope_check_context(LLVMContextRef context);

/* Times every pass that reports to `callbacks`, an llvm::PassInstrumentationCallbacks. Call it once
 * for each, while no pass runs. No pass may report to them once the timer is destroyed. They show
 * nothing of the LLVM that made them, so llscope::time_passes calls llscope_check_context first. */
LLSCOPE_API llscope_error *llscope_timer_hook(llscope_timer *timer, void *callbacks);

/* These bracket runs of a legacy pass manager on `module`, which count towards `phase`: optimize or
 * codegen. In between, `manager` must not be given passes or destroyed, nor the context's
 * diagnostic handler changed. With a null `manager` they time whichever one runs in the module's
 * context, as inside MCJIT. Brackets do not nest. */
LLSCOPE_API llscope_error *llscope_timer_begin_legacy(llscope_timer *timer, LLVMModuleRef module,
                                                      LLVMPassManagerRef manager,
                                                      llscope_phase phase);
LLSCOPE_API llscope_error *llscope_timer_end_legacy(llscope_timer *timer);

/* The next four fail while a span, bracket or pass is open. */

/* A timer that is off ignores passes, spans and brackets. A new one is on. */
LLSCOPE_API llscope_error *llscope_timer_enable(llscope_timer *timer, int on);

/* All since the timer was made or reset. The caller owns `*times`, which does not need the timer
 * afterwards. */
LLSCOPE_API llscope_error *llscope_timer_read(llscope_timer *timer, llscope_pass_times **times);

/* Forgets all times. What the timer keeps for the next compile does not grow. */
LLSCOPE_API llscope_error *llscope_timer_reset(llscope_timer *timer);

/* Adds another compile's or thread's times. Rows of the same names are summed. The timeline is kept
 * if this timer keeps one. */
LLSCOPE_API llscope_error *llscope_timer_add(llscope_timer *timer, const llscope_pass_times *times);

/* Accepts NULL. Thread-safe. */
LLSCOPE_API void llscope_pass_times_destroy(llscope_pass_times *times);

/* The rest need a session that collects passes. */

/* Called after each module that an attached JIT or llscope_session_emit compiles, on the thread
 * that compiled it, with the times of that code generation alone. They are borrowed for the call.
 */
typedef void (*llscope_pass_times_callback)(void *user, const llscope_pass_times *times);

/* Call these two before compiling anything. Not thread-safe. */
LLSCOPE_API llscope_error *llscope_session_on_pass_times(llscope_session *session,
                                                         llscope_pass_times_callback callback,
                                                         void *user);
LLSCOPE_API llscope_error *llscope_session_set_pass_details(llscope_session *session,
                                                            uint32_t details);

/* Puts a timer's results, such as those of the host's optimiser, in the session's profiles. They
 * are filed under `times->module`, so add each module's by themselves. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_add_pass_times(llscope_session *session,
                                                          const llscope_pass_times *times);

/* The profile's `wall_ns`. Fails with LLSCOPE_ERROR_NOT_FOUND when some of its code was not timed,
 * or it has none. */
LLSCOPE_API llscope_error *llscope_profile_compile_time(llscope_profile *profile,
                                                        uint64_t *wall_ns);

#ifdef __cplusplus
}
#endif
#endif
