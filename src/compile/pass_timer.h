// Adds up the time of passes, by pass and by function, into a unit.
#pragma once

#include "bridge/passes.h"
#include "unit/unit.h"

struct open_pass {
    uint64_t start, child_ns;
    uint32_t row;            // 0 for a pass manager or adaptor
    uint32_t first_function; // in pass_timer.functions
};

struct ended_span {
    uint64_t start, duration;
    uint32_t row;
};

// Zero it and set `unit`.
struct pass_timer {
    struct unit *unit;
    struct map rows, static_names;
    ARRAY(struct open_pass) open;
    ARRAY(name_id) functions;
    ARRAY(struct ended_span) spans;     // of code generation, that nothing has enclosed yet
    ARRAY(struct ended_span) unclaimed; // self times that wait for their function's name
    uint64_t phase_start;
    bool tracing;
};

void pass_timer_free(struct pass_timer *timer);

struct bridge_pass_observer pass_timer_start_optimizer(struct pass_timer *timer);
void pass_timer_end_optimizer(struct pass_timer *timer);

// These belong on the thread that generates the code.
void pass_timer_start_codegen(struct pass_timer *timer);
// Keeps the trace short. Call it at any time in between.
void pass_timer_collect(struct pass_timer *timer);
// No more passes are timed, though the phase goes on.
void pass_timer_stop_tracing(struct pass_timer *timer);
void pass_timer_end_codegen(struct pass_timer *timer);
