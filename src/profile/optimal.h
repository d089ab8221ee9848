// The fewest misses that any replacement policy could have, when every miss loads its line.
//
// A touch hits if its line has stayed in the cache since its last touch. While it stays, it takes
// one of the cache's places, of which one is always needed for the line that is being touched. So
// the most hits are the most such stays that fit into the other places. Taking the stays in the
// order of their ends, and giving each the place that became free last before it began, fits the
// most. That has the same hits as evicting the line whose next use is furthest, in one pass.
#pragma once

#include "base/array.h"
#include "profile/db.h"

struct place_in_cache {
    uint64_t free_from;
    uint32_t same; // its own index, or for one that has been given again an earlier index
};

// Zero it, then set `lines`.
struct optimal_cache {
    uint64_t lines;
    uint64_t misses, now, places_used;
    struct map last_touches;
    ARRAY(struct place_in_cache) places; // in the order in which they become free, after a none
};

llscope_error *optimal_touch(struct optimal_cache *cache, uint64_t line);
void optimal_cache_free(struct optimal_cache *cache);

// Says why the profile cannot tell.
llscope_error *optimal_check(struct db *db);
// Each thread has a cache of its own.
llscope_error *optimal_misses(struct db *db, uint64_t cache_bytes, uint64_t *misses);
