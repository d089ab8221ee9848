// Sums the threads' ledgers.
#pragma once

#include "reader/contexts/table.h"
#include "reader/trace/tracer.h"

struct context_counts {
    uint64_t calls, deeper_calls, instructions;
};

// Added to the offset of a link, for the turns that code without probes made while it was calling.
enum { TURN_FROM_OUTSIDE = 1 };

// Only its own thread may write to a ledger. So what is to be left out, as after a pause, is
// subtracted here, and the sums wrap around until the ledger is added. A zeroed one is empty.
struct context_sums {
    ARRAY(struct context_counts) counts; // by context
    struct map turns;                    // by a link, over the context that its calls went back to
    struct map outward;                  // calls that entered no context, by a context over an edge
};

struct deepest_stack {
    uint64_t bytes; // as the probes reckon it
    uint32_t thread, context, recursion;
    ARRAY(struct turn) turns;
};

struct ledger_results {
    struct context_sums settled, present; // the second also has the threads that run
    struct edge_table edges;
    struct deepest_stack deepest;
    struct map nestings; // by a function's index: the most open turns that had it on the stack
    bool has_lost_turns;
};

// A thread, as far as its ledger matters.
struct ledger_source {
    struct arena_view view;
    struct thread_slot *slot;
    uint32_t thread, process;
};

// `sign` is 1 or -1.
llscope_error *ledger_add(struct ledger_results *results, struct context_sums *sums,
                          const struct contexts *contexts, struct ledger_source source, int sign);
llscope_error *ledger_take_depths(struct ledger_results *results, const struct contexts *contexts,
                                  struct ledger_source source);
// Readies it for the slot's next thread.
void ledger_empty(struct arena_view view, struct thread_slot *slot);

llscope_error *context_sums_copy(struct context_sums *to, const struct context_sums *from);
void context_sums_free(struct context_sums *sums);
void ledger_results_free(struct ledger_results *results);
