#include "profile/shadow.h"

enum {
    PAGE_BITS = 9,
    PAGE_BYTES = 1 << PAGE_BITS,
    PAGE_OVERHEAD = 96, // its header, malloc's, and its share of the map
    ADDRESS_BITS = 57,
};

// No access comes after another with seq 0, so a zeroed cell is none.
struct cell {
    uint64_t seq, life;
};

// A cell stands for 2^grain bytes: the widest that the page's accesses allow.
struct page {
    unsigned grain;
    struct cell cells[];
};

static size_t cost_of(unsigned grain) {
    return PAGE_OVERHEAD + (PAGE_BYTES >> grain) * sizeof(struct cell);
}

// Each step can be undone, so enough bits tell any two pages apart.
static bool is_in(struct page_share share, uint64_t key) {
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
    key = (key ^ key >> 27) * 0x94d049bb133111eb;
    return ((key ^ key >> 31) & ((1ULL << share.bits) - 1)) == share.value;
}

static void drop_pages(struct shadow *shadow) {
    FOR_MAP (entry, &shadow->pages)
        free((void *)(uintptr_t)entry->value);
    map_free(&shadow->pages);
    shadow->bytes = 0;
}

void shadow_free(struct shadow *shadow) {
    drop_pages(shadow);
    array_free(&shadow->postponed);
}

bool shadow_take_postponed(struct shadow *shadow) {
    drop_pages(shadow);
    if (!shadow->postponed.count)
        return false;
    shadow->share = shadow->postponed.items[--shadow->postponed.count];
    return true;
}

static void drop_page(struct shadow *shadow, uint64_t key) {
    struct page *page = (struct page *)(uintptr_t)map_remove(&shadow->pages, key);
    shadow->bytes -= page ? cost_of(page->grain) : 0;
    free(page);
}

static llscope_error *halve_share(struct shadow *shadow) {
    struct page_share other = {shadow->share.value | 1ULL << shadow->share.bits,
                               shadow->share.bits + 1};
    TRY(PUSH(shadow->postponed, other));
    shadow->share.bits++;
    // A removal moves a later entry into the place.
    for (size_t i = 0; i < shadow->pages.capacity; i++)
        while (shadow->pages.entries[i].key && is_in(other, shadow->pages.entries[i].key))
            drop_page(shadow, shadow->pages.entries[i].key);
    return NULL;
}

static llscope_error *refine(struct shadow *shadow, uint64_t key, unsigned grain,
                             struct page **page) {
    struct page *coarse = *page;
    struct page *fine = calloc(1, sizeof *fine + (PAGE_BYTES >> grain) * sizeof(struct cell));
    llscope_error *error = fine ? map_put(&shadow->pages, key, KEY(fine)) : error_no_memory();
    if (error) {
        free(fine);
        return error;
    }
    fine->grain = grain;
    for (unsigned i = 0; coarse && i < (unsigned)PAGE_BYTES >> grain; i++)
        fine->cells[i] = coarse->cells[i >> (coarse->grain - grain)];
    shadow->bytes += cost_of(grain) - (coarse ? cost_of(coarse->grain) : 0);
    free(coarse);
    *page = fine;
    return NULL;
}

// `start` and `end` are within the page.
static llscope_error *step_in_page(struct shadow *shadow, const struct event *event, uint64_t key,
                                   unsigned start, unsigned end, uint64_t *next) {
    struct page *page = map_get_pointer(&shadow->pages, key);
    bool accesses = event_is_access(event);
    if (!page && !accesses)
        return NULL;
    unsigned grain = (unsigned)__builtin_ctz(start | end);
    if (!page || grain < page->grain)
        TRY(refine(shadow, key, grain, &page));
    struct cell now = accesses ? (struct cell){event->seq, event->life} : (struct cell){0};
    for (unsigned i = start >> page->grain; i < end >> page->grain; i++) {
        // A cell of another life was freed in between, by whichever thread.
        struct cell later = page->cells[i];
        if (later.seq && later.life == event->life && (!*next || later.seq < *next))
            *next = later.seq;
        page->cells[i] = now;
    }
    if (!accesses && end - start == PAGE_BYTES)
        drop_page(shadow, key);
    while (shadow->bytes > shadow->budget && shadow->pages.count > 1 && shadow->share.bits < 63)
        TRY(halve_share(shadow));
    return NULL;
}

static llscope_error *step_at(struct shadow *shadow, const struct event *event, uint64_t key,
                              uint64_t *next) {
    uint64_t base = (key - 1) << PAGE_BITS;
    uint64_t start = MAX_OF(event->address, base);
    uint64_t end = MIN_OF(event->address + event->size, base + PAGE_BYTES);
    if (start >= end || (shadow->share.bits && !is_in(shadow->share, key)))
        return NULL;
    return step_in_page(shadow, event, key, (unsigned)(start - base), (unsigned)(end - base), next);
}

// A mapping can be far larger than all that was ever touched.
static llscope_error *step_in_known_pages(struct shadow *shadow, const struct event *event,
                                          uint64_t first, uint64_t last, uint64_t *next) {
    SCOPED_ARRAY ARRAY(uint64_t) keys = { 0 };
    FOR_MAP (entry, &shadow->pages)
        if (entry->key >= first && entry->key <= last)
            TRY(PUSH(keys, entry->key));
    FOR_EACH (key, keys)
        TRY(step_at(shadow, event, *key, next));
    return NULL;
}

llscope_error *shadow_step_back(struct shadow *shadow, const struct event *event, uint64_t *next) {
    *next = 0;
    // No memory lies so high: the program only passed such a number to memcpy or the like.
    if (event->kind < TRACED_READ || !event->size || (event->address | event->size) >> ADDRESS_BITS)
        return NULL;
    uint64_t first = (event->address >> PAGE_BITS) + 1;
    uint64_t last = ((event->address + event->size - 1) >> PAGE_BITS) + 1;
    if (!event_is_access(event) && last - first > shadow->pages.capacity)
        TRY(step_in_known_pages(shadow, event, first, last, next));
    else
        for (uint64_t key = first; key <= last; key++)
            TRY(step_at(shadow, event, key, next));
    if (event->kind == TRACED_FREE)
        *next = 0;
    return NULL;
}
