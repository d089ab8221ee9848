// Adds up the time of passes, by pass and by function, into a unit.
#pragma once

#include "bridge/passes.h"
#include "format/unit/unit.h"
#include "llscope/passes.h"

struct timed_pass {
    name_id name;
    enum pass_phase phase;
    uint32_t row;  // 0 until it has run
    uint32_t open; // how many of its runs have begun and not ended
};

struct timed_function {
    name_id symbol;
    uint32_t length;
    index_array pair_rows; // by pass
};

// A function that an open pass runs on.
struct pass_target {
    uint32_t function, pair_row;
    LLVMValueRef value;
    int64_t instructions;
};

struct open_pass {
    uint64_t start, paused_before, child_ns;
    uint64_t *phase_ns; // the total in the unit's header that it counts towards
    int64_t instructions, child_instructions;
    struct bridge_pass_input input; // only when instructions are counted, and without functions
    uint32_t pass;                  // 0 for a phase, pass manager or adaptor
    uint32_t first_target;
    bool starts_phase, tells_changes;
};

// Zero it and set `unit`. Passes and functions are numbered from 1.
struct pass_timer {
    struct unit *unit;
    uint32_t details; // LLSCOPE_PASSES_ flags
    bool off;
    ARRAY(struct timed_pass) passes;
    ARRAY(struct timed_function) functions;
    struct map pass_by_name, pass_by_address, function_by_name;
    uint32_t last_function;
    ARRAY(struct open_pass) open;
    ARRAY(struct pass_target) targets;
    uint64_t paused_ns;
    uint64_t cpu_at_start; // of the outermost thing that is open
    uint32_t thread;
    bridge_markers *markers;
    enum pass_phase legacy_phase;
};

void pass_timer_free(struct pass_timer *timer);

// Empties the unit's times and keeps the passes' names, which the next compile would look up again.
// False, with nothing changed, when too much has built up to keep.
bool pass_timer_clear(struct pass_timer *timer);

struct bridge_pass_observer pass_timer_observer(struct pass_timer *timer);

// These only run other passes, and -time-passes leaves them out too.
bool pass_is_scaffolding(struct slice name);

// A phase's time includes what lies between its passes.
void pass_timer_begin_phase(struct pass_timer *timer, enum pass_phase phase);
void pass_timer_end_phase(struct pass_timer *timer);

// A phase of legacy passes. Without their manager, something must call pass_timer_poll.
void pass_timer_begin_legacy(struct pass_timer *timer, enum pass_phase phase,
                             LLVMPassManagerRef manager);
void pass_timer_poll(struct pass_timer *timer);
// `expected` says that there was work for passes, so that seeing none is a failure.
void pass_timer_end_legacy(struct pass_timer *timer, bool expected);

// `function` may be NULL. Ending fails when the innermost thing that is open is no span.
void pass_timer_begin_span(struct pass_timer *timer, const char *name, const char *function);
bool pass_timer_end_span(struct pass_timer *timer);

// The time since `start` was llscope's own, and counts for nothing.
void pass_timer_discount(struct pass_timer *timer, uint64_t start);

// The unit's row for the pass, or with a symbol for that function's share. 0: out of memory.
uint32_t pass_timer_row(struct pass_timer *timer, const char *name, enum pass_phase phase,
                        const char *symbol);
