#include "reader/locality/tally_cache.h"

#include "base/array.h"
#include "base/map.h"

_Static_assert(HISTORY_FITS << MAX_CACHE_LEVELS == 1 << REST_MISSED_SHIFT &&
                   REST_MISSED_SHIFT + MAX_CACHE_LEVELS == CACHED_CELL_BITS,
               "the rest fills an index");

KEEPS_REGISTERS void tally_cache_evict(struct tally_cache *cache, struct tally *tally,
                                       struct cached_cell *cell, bool has_wrapped) {
    const uint64_t count =
        has_wrapped ? UINT64_MAX / ONE_CACHED_TOUCH + 1 : cell->amounts / ONE_CACHED_TOUCH;
    const uint32_t rest = ((uint32_t)(cell - cache->cells) - cached_cell_index(cell->key, 0)) %
                          (1 << CACHED_CELL_BITS);
    const uint32_t site = cell->key % (1 << KEY_SITE_BITS);
    const uint32_t last_site = (cell->key >> KEY_SITE_BITS) % (1 << KEY_SITE_BITS);
    if (count)
        tally_add_slowly(
            tally,
            ACTOR(cell->key >> 2 * KEY_SITE_BITS, site + (rest >> REST_MISSED_SHIFT) * SITE_MISSED),
            PAIR_KEY(last_site, rest % (1 << REST_MISSED_SHIFT)), count,
            cell->amounts % ONE_CACHED_TOUCH);
    cell->amounts = 0;
}

void tally_cache_empty(struct tally_cache *cache, struct tally *tally) {
    for (struct cached_cell *cell = cache->cells; cell < cache->cells + LENGTH(cache->cells);
         cell++)
        if (cell->amounts && tally_reserve(tally, 1))
            tally_cache_evict(cache, tally, cell, false);
}
