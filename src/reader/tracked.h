// What the reader keeps for each unit that is not a build's, since a JIT may remove its code. All
// that a removal touches can be reached from here, so its cost does not grow with the session.
#pragma once

#include "binary/backtrace/image.h"
#include "reader/sums.h"

// What a counter counts. An entry block's counter may be its function's too.
struct counter_use {
    uint32_t unit, function, block, site;
};

// A count that was taken for good: its thread has ended or paused, or code was removed.
struct settled_count {
    uint32_t thread;  // an index in the recording's
    uint32_t counter; // within the unit, from 0
    uint64_t target, value, as_of;
};

typedef ARRAY(struct settled_count) settled_list;

// One of a unit's settled counts. That unit may be gone, and its number another's.
struct settled_place {
    uint32_t unit, index;
};

struct tracked_unit {
    struct unit *unit;
    ARRAY(struct image *) objects; // those that are loaded; a lazy JIT may split a module
    bool has_stubs;                // a lazy JIT calls its functions through some
    bool is_shared;                // a forked process may still run its code
    settled_list settled;
    ARRAY(struct counter_use) past_uses; // once its counters are given back
    // These two are only for sessions that drop removed units.
    ARRAY(struct settled_place) calls_in; // indirect ones, of this unit's functions
    struct summed_edges summed;           // between it and removed code
    ARRAY(struct name_link) links;        // see linkage.h
    struct unit_depths *depths;           // see depths/depths.h; one block from malloc
};

// A function's row in a unit that is loaded. The unit is NULL for none.
struct live_function {
    struct tracked_unit *tracked;
    uint32_t row;
};
