// Which object owns each byte of one process. Owner 0 is unknown.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "reader/locality/paths.h"

enum { OWNER_PAGE_BITS = 12, OWNER_CACHE = 4096 };

struct owned_range {
    uint64_t start, end;
    uint32_t owner;
};

// A page has one cell for every 2^shift bytes, as coarsely as its owners allow. Only pages that
// no copy shares are cached. Running out of memory sets `failed`.
struct owners {
    uint64_t cached_pages[OWNER_CACHE];  // the page's address, with its shift in the low bits
    uintptr_t cached_cells[OWNER_CACHE]; // where address 0's cell would be
    struct map pages;
    // Large objects, for pages that are not in the map yet: a mapping may span terabytes.
    ARRAY(struct owned_range) large;
    uint32_t spare;
    bool failed;
};

// Takes a zeroed map.
void owners_init(struct owners *owners);
// The two share each page until either looks it up, which may be to mark a cell.
llscope_error *owners_copy(struct owners *to, struct owners *from);
void owners_free(struct owners *owners);

// The first address whose cell has a bit of `mark`, or else `end`. It skips the pages of large
// objects that were never looked up.
uint64_t owners_first_marked(struct owners *owners, uint64_t start, uint64_t end, uint32_t mark);

uint32_t *owners_uncached_cell(struct owners *owners, uint64_t address);
void owners_set_slowly(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner);

HOT size_t owners_slot(uint64_t address) {
    return (address >> OWNER_PAGE_BITS) % OWNER_CACHE;
}

HOT bool owners_is_cached(const struct owners *owners, uint64_t address) {
    return (owners->cached_pages[owners_slot(address)] ^ address) < 1 << OWNER_PAGE_BITS;
}

HOT uint32_t *owners_cached_cell(const struct owners *owners, uint64_t address) {
    size_t slot = owners_slot(address);
    return (uint32_t *)(owners->cached_cells[slot] +
                        (address >> owners->cached_pages[slot] % 64) * sizeof(uint32_t));
}

// Valid until the next change. No cell lies across the edge of a range that was set.
HOT uint32_t *owners_cell(struct owners *owners, uint64_t address) {
    return USUALLY(owners_is_cached(owners, address)) ? owners_cached_cell(owners, address)
                                                      : owners_uncached_cell(owners, address);
}

// False, with nothing changed, unless the range fits the cells of one cached page.
HOT bool owners_set_quickly(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    uint64_t page = owners->cached_pages[owners_slot(start)];
    uint64_t shift = page % 64;
    if (RARELY(((page ^ start) | (page ^ end)) >> OWNER_PAGE_BITS ||
               (start | end) & ((1ULL << shift) - 1) || end < start))
        return false;
    uint32_t *cell = owners_cached_cell(owners, start);
    size_t count = (end - start) >> shift;
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    if (count < 4) {
#pragma nounroll
        while (count--)
            cell[count] = owner;
        return true;
    }
    // The last store may overlap the one before it.
    four same = {owner, owner, owner, owner};
#pragma nounroll
    for (size_t i = 0; i < count - 4; i += 4)
        *(four *)(cell + i) = same;
    *(four *)(cell + count - 4) = same;
    return true;
}

HOT void owners_set(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    if (RARELY(!owners_set_quickly(owners, start, end, owner)))
        owners_set_slowly(owners, start, end, owner);
}
