#include "profile/shadow.h"

#include <string.h>

enum {
    PAGE_BITS = 9,
    PAGE_BYTES = 1 << PAGE_BITS,
    PAGE_OVERHEAD = 96, // its header, malloc's, and its share of the map
    ADDRESS_BITS = 57,
    SEQ_BITS = 44,
};

// Bytes of a page whose earliest later access is the same one.
struct run {
    uint64_t start : PAGE_BITS + 1, end : PAGE_BITS + 1, seq : SEQ_BITS;
    uint64_t life;
};

// Its runs are in order and do not overlap, so it costs as much as it has accesses.
struct page {
    uint32_t count, capacity;
    struct run runs[];
};

static size_t cost_of(const struct page *page) {
    return page ? PAGE_OVERHEAD + page->capacity * sizeof(struct run) : 0;
}

// Each operation can be undone, so enough bits tell any two pages apart.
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
    shadow->bytes -= cost_of(page);
    free(page);
}

static llscope_error *halve_share(struct shadow *shadow) {
    struct page_share other = {shadow->share.value | 1ULL << shadow->share.bits,
                               shadow->share.bits + 1};
    TRY(PUSH(shadow->postponed, other));
    shadow->share.bits++;
    // A removal moves a later entry into the freed slot.
    for (size_t i = 0; i < shadow->pages.capacity; i++)
        while (shadow->pages.entries[i].key && is_in(other, shadow->pages.entries[i].key))
            drop_page(shadow, shadow->pages.entries[i].key);
    return NULL;
}

static llscope_error *reserve(struct shadow *shadow, uint64_t key, uint32_t count,
                              struct page **page) {
    uint32_t capacity = *page ? (*page)->capacity : 0;
    if (*page && count <= capacity)
        return NULL;
    capacity = MAX_OF(count, MIN_OF(2 * capacity, PAGE_BYTES));
    uint64_t *slot = map_slot(&shadow->pages, key);
    size_t cost = cost_of(*page);
    struct page *grown =
        slot ? realloc(*page, sizeof *grown + capacity * sizeof(struct run)) : NULL;
    if (!grown)
        return error_no_memory();
    grown->capacity = capacity;
    shadow->bytes += cost_of(grown) - cost;
    *slot = KEY(grown);
    *page = grown;
    return NULL;
}

static uint32_t first_ending_after(const struct page *page, unsigned start) {
    uint32_t low = 0;
    for (uint32_t high = page ? page->count : 0; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (page->runs[middle].end > start)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct run run_of(unsigned start, unsigned end, uint64_t seq, uint64_t life) {
    return (struct run){start % (2 * PAGE_BYTES), end % (2 * PAGE_BYTES), seq % (1ULL << SEQ_BITS),
                        life};
}

// `start` and `end` are within the page.
static llscope_error *rewind_in_page(struct shadow *shadow, const struct event *event, uint64_t key,
                                     unsigned start, unsigned end, uint64_t *next) {
    struct page *page = map_get_pointer(&shadow->pages, key);
    uint32_t count = page ? page->count : 0;
    uint32_t first = first_ending_after(page, start);
    uint32_t after = first;
    for (; after < count && page->runs[after].start < end; after++) {
        // A run of another life was freed in between, by whichever thread.
        struct run later = page->runs[after];
        if (later.life == event->life && (!*next || later.seq < *next))
            *next = later.seq;
    }
    // The event replaces those runs, but for what they have on either side of it.
    struct run pieces[3];
    uint32_t made = 0;
    if (first < after && page->runs[first].start < start)
        pieces[made++] =
            run_of(page->runs[first].start, start, page->runs[first].seq, page->runs[first].life);
    if (event_is_access(event))
        pieces[made++] = run_of(start, end, event->seq, event->life);
    if (first < after && page->runs[after - 1].end > end)
        pieces[made++] = run_of(end, page->runs[after - 1].end, page->runs[after - 1].seq,
                                page->runs[after - 1].life);
    uint32_t new_count = first + made + count - after;
    if (!new_count) {
        drop_page(shadow, key);
        return NULL;
    }
    TRY(reserve(shadow, key, new_count, &page));
    if (new_count != count)
        memmove(page->runs + first + made, page->runs + after, (count - after) * sizeof *pieces);
    memcpy(page->runs + first, pieces, made * sizeof *pieces);
    page->count = new_count;
    while (shadow->bytes > shadow->budget && shadow->pages.count > 1 && shadow->share.bits < 63)
        TRY(halve_share(shadow));
    return NULL;
}

static llscope_error *rewind_at(struct shadow *shadow, const struct event *event, uint64_t key,
                                uint64_t *next) {
    uint64_t base = (key - 1) << PAGE_BITS;
    uint64_t start = MAX_OF(event->address, base);
    uint64_t end = MIN_OF(event->address + event->size, base + PAGE_BYTES);
    if (start >= end || (shadow->share.bits && !is_in(shadow->share, key)))
        return NULL;
    return rewind_in_page(shadow, event, key, (unsigned)(start - base), (unsigned)(end - base),
                          next);
}

// A mapping can be far larger than all that was ever touched.
static llscope_error *rewind_in_known_pages(struct shadow *shadow, const struct event *event,
                                            uint64_t first, uint64_t last, uint64_t *next) {
    SCOPED_ARRAY ARRAY(uint64_t) keys = { 0 };
    FOR_MAP (entry, &shadow->pages)
        if (entry->key >= first && entry->key <= last)
            TRY(PUSH(keys, entry->key));
    FOR_EACH (key, keys)
        TRY(rewind_at(shadow, event, *key, next));
    return NULL;
}

llscope_error *shadow_rewind(struct shadow *shadow, const struct event *event, uint64_t *next) {
    *next = 0;
    REQUIRE(event->seq >> SEQ_BITS == 0);
    // No memory lies so high: the program only passed such a number to memcpy or the like.
    if (event->kind < TRACED_READ || !event->size || (event->address | event->size) >> ADDRESS_BITS)
        return NULL;
    uint64_t first = (event->address >> PAGE_BITS) + 1;
    uint64_t last = ((event->address + event->size - 1) >> PAGE_BITS) + 1;
    if (!event_is_access(event) && last - first > shadow->pages.capacity)
        TRY(rewind_in_known_pages(shadow, event, first, last, next));
    else
        for (uint64_t key = first; key <= last; key++)
            TRY(rewind_at(shadow, event, key, next));
    if (event->kind == TRACED_FREE)
        *next = 0;
    return NULL;
}
