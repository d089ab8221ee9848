// The start and end of every pass, in the optimiser and in code generation.
#pragma once

#include "bridge/api.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

struct bridge_pass_observer {
    void *user;
    // `pass` is static text. `functions` are those of the IR that it runs on; none for a module.
    void (*begin)(void *user, struct bridge_string pass, bool analysis,
                  const struct bridge_string *functions, size_t function_count);
    void (*end)(void *user, bool changed);
};

// Hooks an llvm::PassInstrumentationCallbacks.
BRIDGE_API void bridge_observe_passes(void *callbacks, struct bridge_pass_observer observer);

// LLVMRunPasses, observed. `vectorize` is the loop and SLP vectorisers' switch.
BRIDGE_API LLVMErrorRef bridge_run_passes(LLVMModuleRef module, const char *pipeline,
                                          LLVMTargetMachineRef machine, bool vectorize,
                                          struct bridge_pass_observer observer);

// Code generation has no callbacks, only this thread's time trace. Starting fails when the trace
// is in other hands, or does not have the layout that the bridge reads.
BRIDGE_API bool bridge_trace_start(void);
BRIDGE_API void bridge_trace_stop(void);

// Ends the spans that are open. Only taking and stopping may follow.
BRIDGE_API void bridge_trace_end_open(void);

// Hands over the spans that have ended, each after those inside it, and forgets them.
typedef void bridge_span_callback(void *user, struct bridge_string name,
                                  struct bridge_string detail, uint64_t start_ns, uint64_t end_ns);
BRIDGE_API void bridge_trace_take(bridge_span_callback *callback, void *user);
