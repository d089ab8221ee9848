#include "locality/owners.h"

#include <string.h>

enum { PAGE = 1 << OWNER_PAGE_BITS, LARGE_BYTES = 4 << 20 };

// The map's value is the cells' address with the shift in its low bits, which malloc leaves zero.
static struct owner_page unpack(uint64_t key, uint64_t value) {
    return (struct owner_page){key, (uint32_t *)(uintptr_t)(value & ~15ULL), value & 15};
}

static uint32_t *new_cells(uint64_t shift) {
    return aligned_alloc(16, MAX_OF(16, (PAGE >> shift) * sizeof(uint32_t)));
}

static bool store(struct owners *owners, struct owner_page page) {
    uint64_t *slot = page.cells ? map_slot(&owners->pages, page.key) : NULL;
    if (!slot) {
        free(page.cells);
        owners->failed = true;
        return false;
    }
    free(unpack(page.key, *slot).cells);
    *slot = KEY(page.cells) | page.shift;
    owners->cache[page.key % OWNER_CACHE] = page;
    return true;
}

static struct owner_page *find_page(struct owners *owners, uint64_t address) {
    uint64_t key = (address >> OWNER_PAGE_BITS) + 1;
    struct owner_page *cached = &owners->cache[key % OWNER_CACHE];
    if (cached->key == key)
        return cached;
    struct owner_page page = unpack(key, map_get(&owners->pages, key));
    if (page.cells) {
        *cached = page;
        return cached;
    }
    page = (struct owner_page){key, new_cells(OWNER_PAGE_BITS), OWNER_PAGE_BITS};
    if (page.cells) {
        page.cells[0] = 0;
        FOR_EACH (range, owners->large)
            if (address >= range->start && address < range->end)
                page.cells[0] = range->owner;
    }
    return store(owners, page) ? cached : NULL;
}

uint32_t owners_find_uncached(struct owners *owners, uint64_t address) {
    const struct owner_page *page = find_page(owners, address);
    return page ? page->cells[address % PAGE >> page->shift] : 0;
}

static bool refine(struct owners *owners, const struct owner_page *page, uint64_t shift) {
    struct owner_page finer = {page->key, new_cells(shift), shift};
    for (size_t i = 0; finer.cells && i < (size_t)PAGE >> shift; i++)
        finer.cells[i] = page->cells[i >> (page->shift - shift)];
    return store(owners, finer);
}

static void set_in_page(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    struct owner_page *page = find_page(owners, start);
    uint64_t shift = (uint64_t)__builtin_ctzll(start | end | PAGE);
    if (!page || (shift < page->shift && !refine(owners, page, shift)))
        return;
    uint32_t *cells = &page->cells[start % PAGE >> page->shift];
    for (size_t i = 0, count = (end - start) >> page->shift; i < count; i++)
        cells[i] = owner;
}

static void set_in_pages(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    while (start < end) {
        uint64_t stop = MIN_OF(end, (start | (PAGE - 1)) + 1);
        set_in_page(owners, start, stop, owner);
        start = stop;
    }
}

static void set_large(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    for (uint32_t i = owners->large.count; i--;) {
        struct owned_range old = owners->large.items[i];
        if (old.end <= start || old.start >= end)
            continue;
        owners->large.items[i] = LAST(owners->large);
        owners->large.count--;
        if (old.start < start)
            owners->failed |= !!PUSH(owners->large, {old.start, start, old.owner});
        if (old.end > end)
            owners->failed |= !!PUSH(owners->large, {end, old.end, old.owner});
    }
    if (owner)
        owners->failed |= !!PUSH(owners->large, {start, end, owner});
    // Whole pages are never refined, so the map does not change during these walks.
    if ((end - start) / PAGE < owners->pages.count) {
        for (uint64_t at = start; at < end; at += PAGE)
            if (map_get(&owners->pages, (at >> OWNER_PAGE_BITS) + 1))
                set_in_page(owners, at, at + PAGE, owner);
        return;
    }
    FOR_MAP (page, &owners->pages) {
        uint64_t at = (page->key - 1) << OWNER_PAGE_BITS;
        if (at >= start && at < end)
            set_in_page(owners, at, at + PAGE, owner);
    }
}

void owners_set(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    if (end <= start || end > 1ULL << 57)
        return;
    if (end - start < LARGE_BYTES) {
        set_in_pages(owners, start, end, owner);
        return;
    }
    uint64_t first = (start + PAGE - 1) / PAGE * PAGE;
    uint64_t last = end / PAGE * PAGE;
    set_in_pages(owners, start, first, owner);
    set_large(owners, first, last, owner);
    set_in_pages(owners, last, end, owner);
}

llscope_error *owners_copy(struct owners *to, const struct owners *from) {
    FOR_EACH (range, from->large)
        TRY(PUSH(to->large, *range));
    FOR_MAP (entry, &from->pages) {
        struct owner_page page = unpack(entry->key, entry->value);
        struct owner_page copy = {page.key, new_cells(page.shift), page.shift};
        if (copy.cells)
            memcpy(copy.cells, page.cells, (PAGE >> page.shift) * sizeof *page.cells);
        if (!store(to, copy))
            return error_no_memory();
    }
    return NULL;
}

void owners_free(struct owners *owners) {
    FOR_MAP (entry, &owners->pages)
        free(unpack(entry->key, entry->value).cells);
    map_free(&owners->pages);
    array_free(&owners->large);
}
