// Copies a thread's counters out of the arena.
#include "reader/reader.h"

#include "format/arena/arena.h"

#include <stdatomic.h>

// By default, counts are copied.
struct taking {
    bool reset, for_good;
    uint64_t fixed_as_of;
    const struct image *target; // only calls into this, unless NULL
};

static uint64_t peek(const _Atomic uint64_t *cell) {
    return atomic_load_explicit(cell, memory_order_relaxed);
}

// Only its own thread may write a counter, so what has been taken is remembered instead.
static llscope_error *take_value(struct tenancy *tenancy, struct taking how, struct count count,
                                 const _Atomic uint64_t *cell) {
    if (how.target && !image_symbol_at(how.target, count.target))
        return NULL;
    uint64_t value = peek(cell);
    count.value = value - map_get(&tenancy->baseline, KEY(cell));
    count.as_of = how.fixed_as_of;
    if (!count.value)
        return NULL;
    if (how.reset || how.for_good)
        TRY(map_put(&tenancy->baseline, KEY(cell), value));
    if (how.for_good)
        return PUSH(tenancy->thread->fixed_counts, count);
    return how.reset ? NULL : PUSH(tenancy->thread->counts, count);
}

static uint64_t *counters_of(const struct reader *reader, const struct tenancy *tenancy) {
    return tenancy ? arena_checked(reader->view, tenancy->stream.slot->counters, MAX_COUNTERS * 8UL)
                   : NULL;
}

// Children come after their parents and have only one, which bounds the walk whatever is there.
static llscope_error *take_targets(struct reader *reader, struct tenancy *tenancy,
                                   struct taking how, uint32_t counter,
                                   const struct trie_node *root) {
    SCOPED_ARRAY index_array pending = {0};
    SCOPED_MAP struct map seen = {0};
    uint32_t index = 0;
    for (const struct trie_node *node = root; node;) {
        // A root has its key before it has a value.
        if (node->value)
            TRY(take_value(tenancy, how, (struct count){counter, node->key}, &node->value));
        for (size_t i = 0; i < LENGTH(node->children); i++) {
            uint32_t child = node->children[i];
            if (child <= index || (uint64_t)child << NODE_SHIFT >= reader->view.arena->used ||
                map_get(&seen, child) ||
                !arena_checked(reader->view, (uint64_t)child << NODE_SHIFT, sizeof *node)) {
                reader->recording.damaged += child != 0;
                continue;
            }
            TRY(map_put(&seen, child, true));
            TRY(PUSH(pending, child));
        }
        index = pending.count ? pending.items[--pending.count] : 0;
        node = arena_checked(reader->view, (uint64_t)index << NODE_SHIFT, sizeof *node);
    }
    return NULL;
}

static llscope_error *take_counts(struct reader *reader, struct tenancy *tenancy, struct taking how,
                                  bool clear) {
    const struct recording *recording = &reader->recording;
    uint64_t *counters = counters_of(reader, tenancy);
    if (!counters) {
        reader->recording.damaged++;
        return NULL;
    }
    const _Atomic uint64_t *cells = (const _Atomic uint64_t *)counters;
    tenancy->thread->counts.count = 0;
    FOR_EACH (count, tenancy->thread->fixed_counts)
        TRY(PUSH(tenancy->thread->counts, *count));
    for (uint32_t i = 0; i < recording->counters.count; i++) {
        struct counter_use use = recording->counters.items[i];
        if (!use.unit ||
            (!peek(&cells[i]) && (!use.site || i + 1 == MAX_COUNTERS || !peek(&cells[i + 1]))))
            continue;
        if (use.site && !recording->units.items[use.unit]->sites.items[use.site].callee)
            TRY(take_targets(reader, tenancy, how, i, (const struct trie_node *)&counters[i]));
        else if (peek(&cells[i]))
            TRY(take_value(tenancy, how, (struct count){i}, &cells[i]));
    }
    if (clear)
        memset(counters, 0, recording->counters.count * sizeof *counters);
    return NULL;
}

llscope_error *reader_copy_counts(struct reader *reader, struct tenancy *tenancy, bool clear) {
    return take_counts(reader, tenancy, (struct taking){.reset = reader->decoder.paused}, clear);
}

llscope_error *reader_keep_counts(struct reader *reader, struct tenancy *tenancy) {
    return take_counts(reader, tenancy, (struct taking){.for_good = true}, false);
}

llscope_error *reader_skip_counts(struct reader *reader, struct tenancy *tenancy) {
    return take_counts(reader, tenancy, (struct taking){.reset = true}, false);
}

llscope_error *reader_reset_counts(struct reader *reader) {
    struct recording *recording = NULL;
    TRY(reader_take_counts(reader, &recording));
    FOR_EACH (thread, recording->threads)
        (*thread)->counts.count = (*thread)->fixed_counts.count = 0;
    for (size_t i = 0; i < MAX_THREADS; i++)
        if (reader->tenancies[i])
            TRY(reader_skip_counts(reader, reader->tenancies[i]));
    return NULL;
}

static llscope_error *fix_unit_targets(struct reader *reader, struct tenancy *tenancy,
                                       const struct unit *unit, struct taking how) {
    const uint64_t *counters = counters_of(reader, tenancy);
    for (uint32_t i = unit->header.counter_base;
         counters && i < unit->header.counter_base + unit->header.counter_count; i++) {
        struct counter_use use = reader->recording.counters.items[i];
        if (use.site && !unit->sites.items[use.site].callee && counters[i + 1])
            TRY(take_targets(reader, tenancy, how, i, (const struct trie_node *)&counters[i]));
    }
    return NULL;
}

llscope_error *reader_fix_targets(struct reader *reader, const struct image *image,
                                  uint64_t epoch) {
    uint32_t slots = MIN_OF(reader->view.arena->slot_count, MAX_THREADS);
    FOR_MAP (caller, &reader->indirect_callers) {
        struct taking how = {.reset = reader->decoder.paused,
                             .for_good = !reader->decoder.paused,
                             .fixed_as_of = epoch + 1,
                             .target = caller->key == image->unit ? NULL : image};
        for (uint32_t i = 0; i < slots; i++)
            TRY(fix_unit_targets(reader, reader->tenancies[i],
                                 reader->recording.units.items[caller->key], how));
    }
    // Those of threads that have ended.
    FOR_EACH (thread, reader->recording.threads)
        FOR_EACH (count, (*thread)->counts)
            if (count->target && !count->as_of && image_symbol_at(image, count->target))
                count->as_of = epoch + 1;
    return NULL;
}

void reader_clear_counters(struct reader *reader, const struct unit *unit) {
    uint32_t slots = MIN_OF(reader->view.arena->slot_count, MAX_THREADS);
    for (uint32_t slot = 0; slot < slots; slot++) {
        uint64_t *counters = counters_of(reader, reader->tenancies[slot]);
        for (uint32_t i = 0; counters && i < unit->header.counter_count; i++) {
            uint64_t *counter = &counters[unit->header.counter_base + i];
            map_remove(&reader->tenancies[slot]->baseline, KEY(counter));
            if (*counter)
                *counter = 0;
        }
    }
}
