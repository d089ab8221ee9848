// Follows one function through the optimiser, and notes its IR after each pass that changed it.
#pragma once

#include "compiler/measure/pass_timer.h"

// The first line of a reproducer, by which llscope knows that it may write over the file.
#define REPRODUCER_TITLE "; A reproducer from llscope"

// As the members of llscope_compile_options.
struct tracker_request {
    const char *function;   // NULL: nothing is followed
    const char *run, *file; // of the reproducer
};

struct tracked_run {
    uint64_t start_ns, paused_before;
    name_id pass;
    uint32_t number; // among those of the pass on the function; 0 for a run on another
    bool is_on_module, is_on_loop, reaches_callers;
};

// Zero it, and set the first two members.
struct tracker {
    struct tracker_request request;
    struct pass_timer *timer; // which sees every pass first, and has the unit
    LLVMModuleRef module;
    name_id symbol, text;
    uint64_t fingerprint;
    ARRAY(struct tracked_run) open;
    struct map runs; // by pass
    name_id last_pass;
    char *input; // the module before the open run that may be reproduced
    uint32_t input_depth;
    struct unit_reproducer candidate;
    uint64_t slowest_ns;
};

struct bridge_pass_observer tracker_observer(struct tracker *tracker);
void tracker_free(struct tracker *tracker);

// Takes PASS or PASS:N apart. The number is 0 for the slowest run. False if it is neither.
bool tracker_parse_run(const char *run, struct slice *pass, uint32_t *number);
