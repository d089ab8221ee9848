// The part of arch_count_in_cache that is the same on every processor. tally_cache.h has the form
// of the cells. The file that includes this one defines find_cells, and calls count_in_cache.
#pragma once

#include "reader/arch.h"
#include "reader/locality/deaths.h"
#include "reader/locality/tally_cache.h"

typedef uint32_t eight __attribute__((vector_size(32)));

// What eight touches add to which cells.
struct additions {
    alignas(32) uint64_t keys[8], amounts[8];
    uint32_t offsets[8]; // in bytes
};

// For the eight touches from `i` on, in any order. It gathers their fields for cells_of.
FOR_VECTORS HOT void find_cells(const struct touch *touches, const struct results *results,
                                size_t i, struct additions *additions);

struct eight_cells {
    eight low, high; // the halves of their keys
    eight offsets;
};

_Static_assert(SITE_MISSED == 1U << (32 - CACHED_CELL_BITS + REST_MISSED_SHIFT),
               "a site's marks lie where a hash takes them");

FOR_VECTORS HOT struct eight_cells cells_of(eight owners, eight marked_sites, eight last_sites,
                                            eight rest) {
    eight sites = marked_sites % SITE_MISSED;
    eight low = sites | last_sites << KEY_SITE_BITS;
    eight high = last_sites >> (32 - KEY_SITE_BITS) | owners << (32 - KEY_OWNER_BITS);
    // The rest is added while the hash still has its low bits, so that the sum wraps around.
    eight hash = low * KEY_LOW_MULTIPLIER + high * KEY_HIGH_MULTIPLIER +
                 (rest << (32 - CACHED_CELL_BITS)) + (marked_sites ^ sites);
    eight offsets = (hash >> (32 - CACHED_CELL_BITS)) * (uint32_t)sizeof(struct cached_cell);
    return (struct eight_cells){low, high, offsets};
}

// Vectors find the cells of later touches while the other units count in those of earlier ones.
FOR_VECTORS HOT void count_in_cache(struct tally_cache *cache, struct tally *tally,
                                    const struct touch *touches, const struct results *results,
                                    size_t count) {
    enum { AHEAD = 3 * 8 };
    struct additions all[TOUCHES_AT_ONCE / 8];
    for (size_t i = 0; i < MIN_OF(AHEAD, count); i += 8)
        find_cells(touches, results, i, &all[i / 8]);
    const struct additions *next = all;
    for (size_t i = AHEAD; i < count + AHEAD; i += 8, next++) {
        if (i < count)
            find_cells(touches, results, i, &all[i / 8]);
#pragma unroll
        for (size_t k = 0; k < 8; k++)
            tally_cache_add(cache, tally, (struct cached_cell *)((char *)cache + next->offsets[k]),
                            &next->keys[k], &next->amounts[k]);
    }
}
