// The time trace that clang keeps under -ftime-trace, from inside clang.
#pragma once

#include "bridge/api.h"

struct bridge_trace_event {
    struct slice name, detail;
    uint64_t start_ns, duration_ns;
};

// Calls back with each event that has ended on this thread, in the order of their ends. Without a
// trace there are none. With `stops`, clang then neither traces any further nor writes its file.
BRIDGE_API void bridge_read_time_trace(void (*take)(void *user, const struct bridge_trace_event *),
                                       void *user, bool stops);
