#include "reader/locality/owners.h"

#include "arch/arch.h"

#include <string.h>

enum { PAGE = 1 << OWNER_PAGE_BITS, LARGE_BYTES = 4 << 20 };

struct owner_page {
    uint64_t start;
    uint32_t *cells;
    uint64_t shift;
};

static uint64_t key_of(uint64_t address) {
    return (address >> OWNER_PAGE_BITS) + 1;
}

// The map's value is the cells' address with the shift in its low bits, which malloc leaves zero.
static struct owner_page unpack(uint64_t key, uint64_t value) {
    return (struct owner_page){(key - 1) << OWNER_PAGE_BITS,
                               (uint32_t *)(uintptr_t)(value & ~15ULL), value & 15};
}

static struct owner_page cache(struct owners *owners, struct owner_page page) {
    size_t slot = page.start / PAGE % OWNER_CACHE;
    owners->cached_pages[slot] = page.start | page.shift;
    owners->cached_cells[slot] = KEY(page.cells) - (page.start >> page.shift) * sizeof *page.cells;
    return page;
}

void owners_init(struct owners *owners) {
    // Every other zero is in an entry that page 0 cannot have.
    owners->cached_pages[0] = PAGE;
}

// The number of maps that hold a page lies before its cells.
enum { HEADER_BYTES = 16 };

static uint32_t *sharers_of(struct owner_page page) {
    return page.cells - HEADER_BYTES / sizeof *page.cells;
}

static uint32_t *new_cells(uint64_t shift) {
    uint32_t *sharers =
        aligned_alloc(16, HEADER_BYTES + MAX_OF(16, (PAGE >> shift) * sizeof(uint32_t)));
    if (!sharers)
        return NULL;
    *sharers = 1;
    return sharers + HEADER_BYTES / sizeof *sharers;
}

static void release(struct owner_page page) {
    if (page.cells && !--*sharers_of(page))
        free(sharers_of(page));
}

// The page has no cells when memory ran out.
static struct owner_page store(struct owners *owners, struct owner_page page) {
    uint64_t *slot = page.cells ? map_slot(&owners->pages, key_of(page.start)) : NULL;
    if (!slot) {
        release(page);
        owners->failed = true;
        return (struct owner_page){0};
    }
    release(unpack(1, *slot));
    *slot = KEY(page.cells) | page.shift;
    return cache(owners, page);
}

static uint32_t large_owner(const struct owners *owners, uint64_t address) {
    FOR_EACH (range, owners->large)
        if (address >= range->start && address < range->end)
            return range->owner;
    return 0;
}

static struct owner_page known_page(struct owners *owners, uint64_t address) {
    uint64_t cached = owners->cached_pages[address / PAGE % OWNER_CACHE];
    if ((cached ^ address) < PAGE)
        return (struct owner_page){address / PAGE * PAGE,
                                   owners_cached_cell(owners, address / PAGE * PAGE),
                                   cached % PAGE};
    struct owner_page page = unpack(key_of(address), map_get(&owners->pages, key_of(address)));
    return page.cells && *sharers_of(page) == 1 ? cache(owners, page) : page;
}

static struct owner_page refine(struct owners *owners, struct owner_page page, uint64_t shift) {
    struct owner_page finer = {page.start, new_cells(shift), shift};
    for (size_t i = 0; finer.cells && i < (size_t)PAGE >> shift; i++)
        finer.cells[i] = page.cells[i >> (page.shift - shift)];
    return store(owners, finer);
}

// The page is this map's alone.
static struct owner_page find_page(struct owners *owners, uint64_t address) {
    struct owner_page page = known_page(owners, address);
    if (page.cells)
        return owners_is_cached(owners, address) ? page : refine(owners, page, page.shift);
    page = (struct owner_page){page.start, new_cells(OWNER_PAGE_BITS), OWNER_PAGE_BITS};
    if (page.cells)
        page.cells[0] = large_owner(owners, address);
    return store(owners, page);
}

uint32_t *owners_uncached_cell(struct owners *owners, uint64_t address) {
    struct owner_page page = find_page(owners, address);
    owners->spare = 0;
    return page.cells ? &page.cells[address % PAGE >> page.shift] : &owners->spare;
}

static void set_in_page(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    struct owner_page page = find_page(owners, start);
    uint64_t shift = (uint64_t)__builtin_ctzll(start | end | PAGE);
    if (page.cells && shift < page.shift)
        page = refine(owners, page, shift);
    if (!page.cells)
        return;
    uint32_t *cells = &page.cells[start % PAGE >> page.shift];
    for (size_t i = 0, count = (end - start) >> page.shift; i < count; i++)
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
    // These walks add no page, so with room for one the map does not move.
    if (map_reserve(&owners->pages, owners->pages.count + 1)) {
        owners->failed = true;
        return;
    }
    if ((end - start) / PAGE < owners->pages.count) {
        for (uint64_t at = start; at < end; at += PAGE)
            if (map_get(&owners->pages, key_of(at)))
                set_in_page(owners, at, at + PAGE, owner);
        return;
    }
    FOR_MAP (page, &owners->pages) {
        uint64_t at = (page->key - 1) << OWNER_PAGE_BITS;
        if (at >= start && at < end)
            set_in_page(owners, at, at + PAGE, owner);
    }
}

void owners_set_slowly(struct owners *owners, uint64_t start, uint64_t end, uint32_t owner) {
    if (end <= start || end > 1ULL << ADDRESS_BITS)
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

static uint64_t first_marked(struct owner_page page, uint64_t start, uint64_t end, uint32_t mark) {
    uint64_t from = MAX_OF(start, page.start);
    uint64_t to = MIN_OF(end, page.start + PAGE);
    if (!page.cells || from >= to)
        return end;
    for (size_t i = from % PAGE >> page.shift; i <= (to - 1) % PAGE >> page.shift; i++)
        if (page.cells[i] & mark)
            return MAX_OF(from, page.start + (i << page.shift));
    return end;
}

uint64_t owners_first_marked(struct owners *owners, uint64_t start, uint64_t end, uint32_t mark) {
    uint64_t found = end;
    if ((end - start) / PAGE > owners->pages.count) {
        FOR_MAP (page, &owners->pages)
            found = first_marked(unpack(page->key, page->value), start, found, mark);
        return found;
    }
    for (uint64_t at = start; at < found; at = (at | (PAGE - 1)) + 1)
        found = first_marked(known_page(owners, at), start, end, mark);
    return found;
}

llscope_error *owners_copy(struct owners *to, struct owners *from) {
    memset(from->cached_pages, 0, sizeof from->cached_pages);
    owners_init(from);
    FOR_EACH (range, from->large)
        TRY(PUSH(to->large, *range));
    TRY(map_reserve(&to->pages, from->pages.count));
    FOR_MAP (entry, &from->pages) {
        TRY(map_put(&to->pages, entry->key, entry->value));
        ++*sharers_of(unpack(entry->key, entry->value));
    }
    return NULL;
}

void owners_free(struct owners *owners) {
    FOR_MAP (entry, &owners->pages)
        release(unpack(entry->key, entry->value));
    map_free(&owners->pages);
    array_free(&owners->large);
}
