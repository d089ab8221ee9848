// A cache of one tally's busy cells, in a form that takes half the work to count in.
//
// A cached cell is two words. One has the site, the last site and the owner, which usually need far
// fewer bits than a tally gives them. The other has the count over the sum of gaps, so that one
// addition serves both. The rest of what tells cells apart, which is the distance's zeros and the
// marks of simulated caches, is not stored. It is added to the hash of the first word to give the
// cell's place, and so can be found from the two. The bins of one site thus lie side by side.
//
// A cell moves into the tally when another needs its place, when its count is about to wrap
// around, and when the cache is emptied. Until then the tally lacks its touches.
#pragma once

#include "reader/locality/tally.h"

//     bit 63       42 41         21 20        0
//        |   owner   |  last site  |   site    |
enum { KEY_SITE_BITS = 21, KEY_OWNER_BITS = 64 - 2 * KEY_SITE_BITS };
// In the rest, above a history's zeros and marks: the marks that lie above a touch's site.
enum { REST_MISSED_SHIFT = 12, CACHED_CELL_BITS = 16 };
#define KEY_LOW_MULTIPLIER 0x9e3779b1U
#define KEY_HIGH_MULTIPLIER 0x85ebca6bU
#define ONE_CACHED_TOUCH (1ULL << 48)

struct cached_cell {
    uint64_t key, amounts;
};

// A zeroed one is empty.
struct tally_cache {
    struct cached_cell cells[1 << CACHED_CELL_BITS];
};

HOT uint32_t cached_cell_index(uint64_t key, uint32_t rest) {
    uint32_t hash =
        (uint32_t)key * KEY_LOW_MULTIPLIER + (uint32_t)(key >> 32) * KEY_HIGH_MULTIPLIER;
    return ((hash >> (32 - CACHED_CELL_BITS)) + rest) % (1 << CACHED_CELL_BITS);
}

// Whether touches fit keys, where there are this many sites and owners.
static inline bool tally_cache_fits(uint64_t sites, uint64_t owners) {
    return sites <= 1 << KEY_SITE_BITS && owners <= 1 << KEY_OWNER_BITS;
}

// Moves what a cell holds into the tally, which must have room.
KEEPS_REGISTERS void tally_cache_evict(struct tally_cache *cache, struct tally *tally,
                                       struct cached_cell *cell, bool has_wrapped);

// A gap has 32 bits here, so the sum cannot reach the count before that wraps around.
HOT void tally_cache_add(struct tally_cache *cache, struct tally *tally, struct cached_cell *cell,
                         const uint64_t *key, const uint64_t *amounts) {
    if (RARELY(cell->key != *key)) {
        tally_cache_evict(cache, tally, cell, false);
        cell->key = *key;
    }
    if (RARELY(__builtin_add_overflow(cell->amounts, *amounts, &cell->amounts)))
        tally_cache_evict(cache, tally, cell, true);
}

// Running out of memory sets the tally's `failed`.
void tally_cache_empty(struct tally_cache *cache, struct tally *tally);
