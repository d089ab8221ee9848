// Turns a thread's steps into calls and returns that nest, whatever was skipped between them.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "format/arena/layout.h"
#include "format/event.h"

struct open_call {
    uint32_t position; // of the callee's return address, once it has shown it; else 0
    uint32_t counter;
    uint32_t edge;
    uint32_t flags : 4, tail_calls : 27; // how many tail calls in a row this one ends
    uint32_t arrived : 1;                // it was entered from outside, or resumed
};

// A zeroed one is empty.
typedef struct {
    ARRAY(struct open_call);
    // From a position to how many calls were open below the last function that was entered from
    // outside or resumed there. That call may have ended since.
    struct map arrivals;
} call_stack;

struct nesting_sink {
    void *user;
    // The id for a call at this counter, or for resuming the function that has it. 0 is none.
    uint32_t (*edge)(void *user, uint32_t counter, uint64_t target, bool resumed);
    // The depth is the stack's count.
    void (*event)(void *user, enum event_kind kind, uint32_t flags, uint32_t edge);
};

static inline enum call_step step_kind(uint64_t step) {
    return (enum call_step)((step >> 32) % (1 << STEP_BITS));
}

// Counters are numbered from 1 here, and 0 is none.
static inline uint32_t step_counter(uint64_t step) {
    return (uint32_t)(step >> 32) % STEP_TAKEN >> STEP_BITS;
}

llscope_error *nesting_take(call_stack *stack, const struct nesting_sink *sink, uint64_t step,
                            uint64_t target);
// Fills in the return of every call that is still open.
void nesting_end(call_stack *stack, const struct nesting_sink *sink);
void call_stack_free(call_stack *stack);
