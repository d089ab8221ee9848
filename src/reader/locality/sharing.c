#include "reader/locality/sharing.h"

#include "base/error.h"
#include "reader/locality/paths.h"

#include <string.h>

enum { PAGE_LINES = 64 };

struct sharing_cache {
    struct {
        uint64_t key;
        struct line_writes *lines;
    } pages[CACHED_WRITTEN_PAGES];
    struct list_change {
        uint32_t from, thread, site, object, to;
    } changes[CACHED_SITES];
};

static struct line_writes *find_line(struct sharing *sharing, uint64_t line) {
    uint64_t key = line / PAGE_LINES + 1;
    __auto_type cached = &sharing->cache->pages[key % CACHED_WRITTEN_PAGES];
    if (RARELY(cached->key != key)) {
        uint64_t *slot = map_slot(&sharing->pages, key);
        if (slot && !*slot)
            *slot = KEY(calloc(PAGE_LINES, sizeof(struct line_writes)));
        if (!slot || !*slot)
            return NULL;
        cached->key = key;
        cached->lines = (struct line_writes *)(uintptr_t)*slot;
    }
    return &cached->lines[line % PAGE_LINES];
}

static uint64_t hash_of(uint32_t list, struct line_write write) {
    return (PAIR_KEY(list, write.site) * 0x9e3779b97f4a7c15 ^
            PAIR_KEY(write.thread, write.object)) *
           0xc2b2ae3d27d4eb4f;
}

static uint32_t extend_list(struct sharing *sharing, uint32_t list, struct line_write write) {
    uint32_t length = sharing->sites.items[list].length;
    for (uint32_t at = list; at; at = sharing->sites.items[at].earlier)
        if (sharing->sites.items[at].site == write.site &&
            sharing->sites.items[at].object == write.object)
            return list;
    if (length > MAX_WRITER_SITES)
        return list;
    if (length == MAX_WRITER_SITES)
        write.site = write.object = 0;
    struct writer_site wanted = {write.thread, write.site, write.object, list, length + 1};
    // Where two lists hash alike, the later one takes the next key.
    for (uint64_t key = hash_of(list, write) >> 1;; key++) {
        uint64_t *known = map_slot(&sharing->longer_lists, key + 1);
        if (!known || (!*known && PUSH(sharing->sites, wanted))) {
            sharing->failed = true;
            return list;
        }
        *known = *known ? *known : sharing->sites.count - 1;
        if (memcmp(&sharing->sites.items[*known], &wanted, sizeof wanted) == 0)
            return (uint32_t)*known;
    }
}

static uint32_t with_site(struct sharing *sharing, uint32_t list, struct line_write write) {
    struct list_change *change =
        &sharing->cache->changes[(hash_of(list, write) >> 40) % CACHED_SITES];
    if (RARELY(change->from != list || change->site != write.site ||
               change->object != write.object || change->thread != write.thread))
        *change = (struct list_change){list, write.thread, write.site, write.object,
                                       extend_list(sharing, list, write)};
    return change->to;
}

static struct line_writer *find_writer(struct sharing *sharing, uint32_t line, uint32_t thread) {
    uint64_t *number = map_slot(&sharing->writer_indexes, PAIR_KEY(line + 1, thread));
    if (!number || (!*number && PUSH(sharing->writers, {line})))
        return NULL;
    *number = *number ? *number : sharing->writers.count;
    return &sharing->writers.items[*number - 1];
}

static bool make_shared(struct sharing *sharing, struct line_writes *writes, uint64_t line) {
    uint32_t index = sharing->lines.count;
    struct line_writer *first =
        find_writer(sharing, index, sharing->sites.items[writes->sites].thread);
    if (!first || PUSH(sharing->lines, line))
        return false;
    *first = (struct line_writer){index, writes->sites, writes->mask, writes->count};
    writes->sites = SHARED_LINE | index;
    return true;
}

static bool add(struct sharing *sharing, struct line_write write) {
    if (RARELY(!sharing->cache) &&
        (EXTEND(sharing->sites, 1) || !(sharing->cache = calloc(1, sizeof *sharing->cache))))
        return false;
    struct line_writes *writes = find_line(sharing, write.line);
    if (!writes)
        return false;
    if (!(writes->sites & SHARED_LINE)) {
        if (!writes->sites || (sharing->sites.items[writes->sites].thread == write.thread &&
                               writes->count < UINT32_MAX)) {
            *writes =
                (struct line_writes){writes->mask | write.mask,
                                     with_site(sharing, writes->sites, write), writes->count + 1};
            return true;
        }
        if (!make_shared(sharing, writes, write.line))
            return false;
    }
    struct line_writer *writer = find_writer(sharing, writes->sites ^ SHARED_LINE, write.thread);
    if (!writer)
        return false;
    writer->sites = with_site(sharing, writer->sites, write);
    writer->mask |= write.mask;
    writer->count++;
    return true;
}

void sharing_add(struct sharing *sharing, struct line_write write) {
    if (!sharing->failed && !add(sharing, write))
        sharing->failed = true;
}

static void forget_page(uint64_t key, uint64_t value, uint64_t first_line, uint64_t end_line) {
    struct line_writes *lines = (struct line_writes *)(uintptr_t)value;
    for (uint64_t i = 0; lines && i < PAGE_LINES; i++)
        if ((key - 1) * PAGE_LINES + i - first_line < end_line - first_line)
            lines[i] = (struct line_writes){0};
}

void sharing_forget(struct sharing *sharing, uint64_t first_line, uint64_t end_line) {
    if ((end_line - first_line) / PAGE_LINES > sharing->pages.count) {
        FOR_MAP (page, &sharing->pages)
            if (page->key - 1 >= first_line / PAGE_LINES && page->key - 1 <= end_line / PAGE_LINES)
                forget_page(page->key, page->value, first_line, end_line);
        return;
    }
    for (uint64_t page = first_line / PAGE_LINES; page * PAGE_LINES < end_line; page++)
        forget_page(page + 1, map_get(&sharing->pages, page + 1), first_line, end_line);
}

void sharing_finish(struct sharing *sharing) {
    FOR_MAP (page, &sharing->pages)
        free((void *)(uintptr_t)page->value);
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
