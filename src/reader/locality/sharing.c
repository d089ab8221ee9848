#include "reader/locality/sharing.h"

#include "base/error.h"
#include "reader/arch.h"
#include "reader/locality/space.h"

#include <stdalign.h>
#include <string.h>

enum { PAGE_LINES = 64, CACHED_PAGES = 16384, CHANGE_BITS = 13, TOUCHES_TOGETHER = 256 };

// Over a list's index, when no site can be added to it.
#define FULL_LIST 0x80000000U

// What the latest writer has written since it became that.
struct line_writes {
    uint64_t mask;
    uint32_t sites; // all of its own, even the earlier ones
    uint32_t count;
};

struct written_page {
    alignas(16) struct line_writes lines[PAGE_LINES];
    uint32_t *latest; // for each line that is shared, 1 + its latest writer; NULL while none is
};

// A write, and the list of a line that it was to, which is the same thread's or the empty one.
struct listed_write {
    uint64_t actor; // 0 for a full list
    uint32_t list, thread;
};

struct sharing_cache {
    struct cached_writes {
        uint64_t key;
        struct written_page *page;
    } pages[CACHED_PAGES];
    struct listed_write harmless[1 << CHANGE_BITS]; // these leave the list as it is
    struct list_change {
        struct listed_write write;
        uint32_t longer;
    } changes[1 << CHANGE_BITS];
};

static struct written_page *page_of(uint64_t value) {
    return (struct written_page *)(uintptr_t)value;
}

static struct written_page *find_page(struct sharing *sharing, uint64_t key) {
    struct cached_writes *cached = &sharing->cache->pages[key % CACHED_PAGES];
    if (cached->key != key) {
        uint64_t *slot = map_slot(&sharing->pages, key);
        if (slot && !*slot)
            *slot = KEY(slab_allocate(&sharing->slab, sizeof(struct written_page)));
        if (!slot || !*slot)
            return NULL;
        *cached = (struct cached_writes){key, page_of(*slot)};
    }
    return cached->page;
}

static const struct writer_site *list_at(const struct sharing *sharing, uint32_t list) {
    return &sharing->sites.items[list % FULL_LIST];
}

static uint32_t marked_list(const struct sharing *sharing, uint32_t list) {
    return list | (list_at(sharing, list)->length > MAX_WRITER_SITES ? FULL_LIST : 0);
}

// `wanted` has the thread, the site and the object.
static uint32_t extend_list(struct sharing *sharing, uint32_t list, struct writer_site wanted) {
    if (list & FULL_LIST)
        return list;
    for (uint32_t at = list; at; at = list_at(sharing, at)->earlier)
        if (list_at(sharing, at)->site == wanted.site &&
            list_at(sharing, at)->object == wanted.object)
            return list;
    wanted.earlier = list;
    wanted.length = list_at(sharing, list)->length + 1;
    if (wanted.length > MAX_WRITER_SITES)
        wanted.site = wanted.object = 0;
    uint64_t hash = (PAIR_KEY(list, wanted.site) * 0x9e3779b97f4a7c15 ^
                     PAIR_KEY(wanted.thread, wanted.object)) *
                    0xc2b2ae3d27d4eb4f;
    // Where two lists hash alike, the later one takes the next key.
    for (uint64_t key = hash >> 1;; key++) {
        uint64_t *known = map_slot(&sharing->longer_lists, key + 1);
        if (!known ||
            (!*known && (sharing->sites.count == FULL_LIST || PUSH(sharing->sites, wanted)))) {
            sharing->failed = true;
            return list;
        }
        *known = *known ? *known : sharing->sites.count - 1;
        if (memcmp(&sharing->sites.items[*known], &wanted, sizeof wanted) == 0)
            return marked_list(sharing, (uint32_t)*known);
    }
}

// Gives 1 + its index, or 0.
static uint32_t find_writer(struct sharing *sharing, uint32_t line, uint32_t thread) {
    uint64_t *number = map_slot(&sharing->writer_indexes, PAIR_KEY(line + 1, thread));
    if (!number || (!*number && PUSH(sharing->writers, {line})))
        return 0;
    *number = *number ? *number : sharing->writers.count;
    return (uint32_t)*number;
}

static void settle_line(struct sharing *sharing, struct written_page *page, size_t i) {
    if (!page->latest || !page->latest[i])
        return;
    struct line_writer *writer = &sharing->writers.items[page->latest[i] - 1];
    writer->sites = page->lines[i].sites % FULL_LIST;
    writer->mask |= page->lines[i].mask;
    writer->count += page->lines[i].count;
    page->lines[i].count = 0;
}

// Makes the line a shared one, with this thread as its latest writer.
static bool hand_line_to(struct sharing *sharing, struct written_page *page, uint64_t line,
                         uint32_t thread) {
    if (!page->latest && !(page->latest = calloc(PAGE_LINES, sizeof *page->latest)))
        return false;
    struct line_writes *writes = &page->lines[line % PAGE_LINES];
    uint32_t *latest = &page->latest[line % PAGE_LINES];
    if (!*latest && (PUSH(sharing->lines, line) ||
                     !(*latest = find_writer(sharing, sharing->lines.count - 1,
                                             list_at(sharing, writes->sites)->thread))))
        return false;
    settle_line(sharing, page, line % PAGE_LINES);
    if (!(*latest = find_writer(sharing, sharing->writers.items[*latest - 1].line, thread)))
        return false;
    *writes = (struct line_writes){
        .sites = marked_list(sharing, sharing->writers.items[*latest - 1].sites)};
    return true;
}

HOT struct listed_write listed(const struct touch *touch, uint32_t list, uint32_t thread) {
    uint64_t actor = 0;
    memcpy(&actor, &touch->owner, sizeof actor);
    uint64_t ignored = (uint64_t)((int64_t)(int32_t)list >> 63);
    KEEP(ignored); // a branch on it could not be predicted
    return (struct listed_write){actor & ~ignored, list, thread};
}

HOT size_t slot_of(struct listed_write write) {
    return (write.actor + ((uint64_t)write.list << 14)) * 0x9e3779b97f4a7c15 >> (64 - CHANGE_BITS);
}

// A write that is cached shows that its list is of its own thread.
HOT bool is_cached(const struct listed_write *cached, struct listed_write write) {
    return USUALLY(cached->actor == write.actor) && USUALLY(cached->list == write.list) &&
           USUALLY(cached->thread == write.thread);
}

// Sets `failed` rather than returning it.
ASIDE void add_slowly(struct sharing *sharing, const struct thread_writes *all,
                      const struct touch *touch) {
    const uint64_t line = touch_line(*touch);
    struct written_page *page = sharing->failed ? NULL : find_page(sharing, line / PAGE_LINES + 1);
    struct line_writes *writes = page ? &page->lines[line % PAGE_LINES] : NULL;
    bool is_usual = page && writes->count < UINT32_MAX &&
                    (!writes->sites || list_at(sharing, writes->sites)->thread == all->thread);
    if (!page || (!is_usual && !hand_line_to(sharing, page, line, all->thread))) {
        sharing->failed = true;
        return;
    }
    const struct listed_write write = listed(touch, writes->sites, all->thread);
    struct writer_site site = {all->thread, touch->site,
                               object_behind(all->objects, touch->owner >> OWNER_SHIFT)};
    const uint32_t list = extend_list(sharing, write.list, site);
    if (list == write.list)
        sharing->cache->harmless[slot_of(write)] = write;
    else
        sharing->cache->changes[slot_of(write)] = (struct list_change){write, list};
    *writes = (struct line_writes){writes->mask | touch_parts(*touch), list, writes->count + 1};
}

// Where memory runs out, it gives a line that no write can be added to quickly.
ASIDE struct line_writes *find_line_slowly(struct sharing *sharing, uint64_t line) {
    static struct line_writes overflowing = {.count = UINT32_MAX};
    struct written_page *page = find_page(sharing, line / PAGE_LINES + 1);
    return page ? &page->lines[line % PAGE_LINES] : &overflowing;
}

HOT struct line_writes *find_line(struct sharing *sharing, const struct sharing_cache *cache,
                                  uint64_t line) {
    const uint64_t key = line / PAGE_LINES + 1;
    const struct cached_writes *cached = &cache->pages[key % CACHED_PAGES];
    return USUALLY(cached->key == key) ? &cached->page->lines[line % PAGE_LINES]
                                       : find_line_slowly(sharing, line);
}

HOT bool add_quickly(const struct sharing_cache *cache, uint32_t thread, const struct touch *touch,
                     struct line_writes *writes) {
    const struct listed_write write = listed(touch, writes->sites, thread);
    if (RARELY(writes->count == UINT32_MAX))
        return false;
    if (RARELY(!is_cached(&cache->harmless[slot_of(write)], write))) {
        if (!is_cached(&cache->changes[slot_of(write)].write, write))
            return false;
        writes->sites = cache->changes[slot_of(write)].longer;
    }
    writes->mask |= touch_parts(*touch);
    writes->count++;
    return true;
}

// For a multiple of 64 touches. The lines are all found first, so that their cache misses overlap.
FOR_VECTORS static void take_with_vectors(struct sharing *sharing, const struct thread_writes *all,
                                          const struct touch *touches, size_t count) {
    const struct sharing_cache *cache = sharing->cache;
    const uint32_t thread = all->thread;
    struct found_write {
        const struct touch *touch;
        struct line_writes *line;
    } found[TOUCHES_TOGETHER], *end = found;
    for (const struct touch *first = touches; first < touches + count; first += 64) {
        uint64_t bits = 0;
#pragma unroll
        for (unsigned i = 0; i < 64; i += 8)
            bits |= (uint64_t)arch_marked_pairs(&first[i].place, OWNER_WRITES) << i;
        for (; bits; bits &= bits - 1) {
            const struct touch *touch = first + __builtin_ctzll(bits);
            *end = (struct found_write){touch, find_line(sharing, cache, touch_line(*touch))};
            __builtin_prefetch(end++->line, true);
        }
    }
    for (const struct found_write *write = found; write < end; write++)
        if (RARELY(!add_quickly(cache, thread, write->touch, write->line)))
            add_slowly(sharing, all, write->touch);
}

void sharing_take(struct sharing *sharing, struct thread_writes writes) {
    if (!sharing->cache && !sharing->failed)
        sharing->failed =
            EXTEND(sharing->sites, 1) || !(sharing->cache = calloc(1, sizeof *sharing->cache));
    if (sharing->failed)
        return;
    const struct touch *touch = writes.touches;
    const struct touch *end = touch + writes.count;
    while (!writes.portable && end - touch >= 64) {
        const size_t count = MIN_OF(TOUCHES_TOGETHER, (size_t)(end - touch) / 64 * 64);
        take_with_vectors(sharing, &writes, touch, count);
        touch += count;
    }
    for (; touch < end; touch++)
        if (touch->owner & OWNER_WRITES &&
            !add_quickly(sharing->cache, writes.thread, touch,
                         find_line(sharing, sharing->cache, touch_line(*touch))))
            add_slowly(sharing, &writes, touch);
}

static void forget_page(struct sharing *sharing, uint64_t key, struct written_page *page,
                        uint64_t first_line, uint64_t end_line) {
    for (uint64_t i = 0; page && i < PAGE_LINES; i++) {
        if ((key - 1) * PAGE_LINES + i - first_line >= end_line - first_line)
            continue;
        settle_line(sharing, page, i);
        page->lines[i] = (struct line_writes){0};
        if (page->latest)
            page->latest[i] = 0;
    }
}

void sharing_forget(struct sharing *sharing, uint64_t first_line, uint64_t end_line) {
    if ((end_line - first_line) / PAGE_LINES > sharing->pages.count) {
        FOR_MAP (page, &sharing->pages)
            if (page->key - 1 >= first_line / PAGE_LINES && page->key - 1 <= end_line / PAGE_LINES)
                forget_page(sharing, page->key, page_of(page->value), first_line, end_line);
        return;
    }
    for (uint64_t page = first_line / PAGE_LINES; page * PAGE_LINES < end_line; page++)
        forget_page(sharing, page + 1, map_get_pointer(&sharing->pages, page + 1), first_line,
                    end_line);
}

void sharing_settle(struct sharing *sharing) {
    if (!sharing->lines.count)
        return;
    FOR_MAP (page, &sharing->pages)
        for (size_t i = 0; page->value && page_of(page->value)->latest && i < PAGE_LINES; i++)
            settle_line(sharing, page_of(page->value), i);
}

void sharing_finish(struct sharing *sharing) {
    sharing_settle(sharing);
    FOR_MAP (page, &sharing->pages)
        free(page->value ? page_of(page->value)->latest : NULL);
    slab_free(&sharing->slab);
    map_free(&sharing->pages);
    map_free(&sharing->longer_lists);
    map_free(&sharing->writer_indexes);
    free(sharing->cache);
    sharing->cache = NULL;
}

void sharing_free(struct sharing *sharing) {
    sharing_finish(sharing);
    array_free(&sharing->sites);
    array_free(&sharing->lines);
    array_free(&sharing->writers);
}
