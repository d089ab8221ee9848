// One event of a thread's trace.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum event_kind {
    TRACED_CALL,
    TRACED_RETURN,
    TRACED_READ,
    TRACED_WRITE,
    TRACED_ALLOC,
    TRACED_FREE
};

enum event_flags {
    TRACED_TAIL = 1 << 0,    // a tail call
    TRACED_RESUMED = 1 << 1, // no new call: a coroutine or a forked child goes on in this function
    TRACED_FILLED = 1 << 2,  // a return that was skipped, and has the time of the next event
};

struct event {
    enum event_kind kind;
    uint32_t flags;
    uint64_t seq;

    // Calls and returns.
    uint32_t edge;  // a row of event_edges
    uint32_t depth; // 0 for a thread's outermost call and its return; for others, the open calls
    uint64_t ticks;

    // Memory. A masked or gathered access is an event for each run of adjacent lanes.
    uint32_t site; // 0 for a free, or an allocation by a library
    uint32_t object;
    uint64_t address, size;
    uint64_t offset; // from the start of its allocation; 0 when the object is unknown
    uint64_t life;   // which allocation: no two have the same, and unknown memory has 0
};

static inline bool event_is_access(const struct event *event) {
    return event->kind == TRACED_READ || event->kind == TRACED_WRITE;
}
