// Keeps the threads' events in a temporary file as they are analysed, up to a limit.
#pragma once

#include "base/map.h"
#include "binary/backtrace/images.h"
#include "format/event_codec.h"
#include "reader/trace/nesting.h"

struct traced_edge {
    uint32_t counter; // numbered from 1
    bool resumed;     // the callee is the function that has the counter
    uint64_t target;
    uint64_t as_of;   // 1 + an epoch in which the target had its meaning; 0: it still has
    uint32_t process; // whose address the target is
};

// The edges seen so far. A zeroed table is empty.
struct edge_table {
    ARRAY(struct traced_edge) edges; // edge 0 is none
    index_array by_counter;
    struct map by_target;
};

// 0 when out of memory.
uint32_t edge_table_find(struct edge_table *table, struct traced_edge edge);
// Calls to the range are new edges from now on, and the old ones are as of `epoch`.
llscope_error *edge_table_retire(struct edge_table *table, const struct images *images,
                                 const struct image *image, uint64_t epoch);
void edge_table_free(struct edge_table *table);

struct stored_block {
    uint32_t thread, count;
    uint64_t first_seq, offset, size;
};

// Where a thread's stored events end.
struct trace_end {
    uint32_t thread, depth;
    uint64_t seq, ticks;
};

enum { RECENT_EDGE_BITS = 12, RECENT_EDGES = 1 << RECENT_EDGE_BITS };

struct tracer {
    bool calls, memory; // what was asked for
    bool stopped;       // by the limit, or by `write_error`
    int file, write_error;
    uint64_t limit, used;
    uint64_t first_tick, first_ns;
    uint64_t lost_calls;
    struct edge_table edges;
    uint32_t recent_edges[RECENT_EDGES]; // of indirect calls, by a hash
    ARRAY(struct stored_block) blocks;
    ARRAY(struct trace_end) ends;
    struct map end_indexes; // from 1 + a thread to 1 + its index in `ends`
    struct compressor compressor;
    struct text packed;
    llscope_error *error;
};

// Zero it, then set `tracer` and `number`.
struct traced_thread {
    struct tracer *tracer;
    uint32_t number, process;
    uint64_t ticks;
    struct encoder encoder;
    call_stack stack;
};

// Free it after an error too.
llscope_error *tracer_init(struct tracer *tracer, bool calls, bool memory, uint64_t limit);
// Also keeps these kinds from now on.
llscope_error *tracer_enable(struct tracer *tracer, bool calls, bool memory);
void tracer_free(struct tracer *tracer);
// How long a tick has been, on average, since the tracer began.
uint64_t tracer_tick_femtoseconds(const struct tracer *tracer);

// In calls.c. Takes the steps from `at` on that start before `end`, up to a clock whose ticket is
// not before `limit`. Returns where it stopped.
uint64_t *tracer_take_steps(struct traced_thread *thread, uint64_t *at, const uint64_t *end,
                            uint32_t limit, bool ignored);
// Fills in the returns of the calls that are open.
void tracer_end_thread(struct traced_thread *thread);

void tracer_add_memory(struct traced_thread *thread, const struct event *event);
// For one more event, before which `depth` calls are open. False once the trace has stopped.
bool tracer_make_room(struct traced_thread *thread, uint32_t depth);
void tracer_fail(struct tracer *tracer, llscope_error *error);
// Stores the events that wait for their block to fill.
void tracer_flush(struct traced_thread *thread);
void traced_thread_free(struct traced_thread *thread);
