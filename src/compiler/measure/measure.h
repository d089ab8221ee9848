// Measures one module's compile: frames and pass times, into a unit.
#pragma once

#include "compiler/changes/tracker.h"
#include "compiler/describe/source.h"
#include "compiler/measure/pass_timer.h"

struct measurement {
    struct unit *unit;
    bool frames, passes;
    struct pass_timer timer;
    struct source_map sources;
    // Optional: called when the context drops the measurement of its own accord.
    void (*on_removed)(struct measurement *measurement);
    bool has_code;
    struct tracker tracker;
};

// To have details of passes, set `timer.details` or `tracker.request` next.
void measurement_init(struct measurement *measurement, struct unit *unit, bool frames, bool passes);
void measurement_free(struct measurement *measurement);

// The observer is empty when passes are not timed.
struct bridge_pass_observer measure_optimizer(struct measurement *measurement);
void measure_optimizer_end(struct measurement *measurement);

// These bracket code generation, on its thread.
void measure_codegen(struct measurement *measurement, LLVMModuleRef module);
// The same for any legacy passes. `manager` is NULL when LLVM keeps it to itself.
void measure_legacy(struct measurement *measurement, LLVMModuleRef module,
                    LLVMPassManagerRef manager, enum pass_phase phase);
// `context` is NULL when it has dropped the measurement already.
void measure_codegen_end(struct measurement *measurement, LLVMContextRef context);
