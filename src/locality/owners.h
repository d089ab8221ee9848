// Which object owns each byte of one process. Owner 0 is unknown.
#pragma once

#include "base/array.h"
#include "base/map.h"

enum { OWNER_PAGE_BITS = 12, OWNER_CACHE = 2048 };

// A page has one owner for every 2^shift bytes, as coarsely as its objects allow.
struct owner_page {
    uint64_t key;
    uint32_t *cells;
    uint64_t shift;
};

struct owned_range {
    uint64_t start, end;
    uint32_t owner;
};

// A zeroed map is empty. Running out of memory sets `failed`.
struct owners {
    struct map pages;
    // Large objects, for pages that are not in the map yet: a mapping may span terabytes.
    ARRAY(struct owned_range) large;
    bool failed;
    struct owner_page cache[OWNER_CACHE];
};

void owners_set(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner);
llscope_error *owners_copy(struct owners *to, const struct owners *from);
void owners_free(struct owners *owners);

uint32_t owners_find_uncached(struct owners *owners, uint64_t address);

static inline uint32_t owners_find(struct owners *owners, uint64_t address) {
    uint64_t key = (address >> OWNER_PAGE_BITS) + 1;
    const struct owner_page *page = &owners->cache[key % OWNER_CACHE];
    if (__builtin_expect(page->key != key, false))
        return owners_find_uncached(owners, address);
    return page->cells[address % (1 << OWNER_PAGE_BITS) >> page->shift];
}
