// The time trace that clang keeps under -ftime-trace, from inside clang.
#pragma once

#include "bridge/api.h"

struct bridge_trace_event {
    size_t name; // an index of the reader's names
    struct slice detail;
    uint64_t start_ns, duration_ns;
};

struct bridge_trace_reader {
    const char *const *names; // of the events that it wants
    size_t name_count;
    void (*take)(void *user, const struct bridge_trace_event *event);
    void *user;
};

// Calls back with each event that has ended on this thread, in the order of their ends. Without a
// trace there are none. With `stops`, clang then neither traces any further nor writes its file.
BRIDGE_API void bridge_read_time_trace(struct bridge_trace_reader reader, bool stops);
