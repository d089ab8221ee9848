// Gives units their numbers. A unit has a number of its own, and its sites, counters and segments
// each take a range of the session's. The next free numbers are in the arena, so any thread of any
// process may take some.
#pragma once

#include "format/arena/layout.h"
#include "format/unit/unit.h"

// Ranges that forgotten units gave back, by the power of two that they hold.
struct number_pool {
    bool reuses;
    index_array free[31];
};

// With nothing but its arena set, it reuses only counters and segments, and is thread-safe.
struct numbering {
    struct arena *arena;
    struct number_pool units, sites;
};

static inline bool numbering_reuses(const struct numbering *numbering) {
    return numbering->units.reuses;
}

// Sets the number and the bases in the unit's header. `probes` are the collectors that will be on.
// The unit takes counters and segments only if those need them.
llscope_error *numbering_assign(struct numbering *numbering, struct unit *unit, uint32_t probes);
// Any process may give these back, for a unit that is not a build's. The counters must be zero.
void numbering_return_counters(struct arena *arena, const struct unit *unit);
void numbering_return_segments(struct arena *arena, const struct unit *unit);
// Its own number, and those of its sites.
llscope_error *numbering_give_back(struct numbering *numbering, const struct unit *unit);
void numbering_free(struct numbering *numbering);

// For a unit that another process has numbered.
bool numbers_are_in_range(const struct unit *unit);
