// Copies a thread's counters out of the arena.
#include "session/reader.h"

#include "runtime/arena.h"

#include <stdatomic.h>

// Only its own thread may write a counter, so a reset remembers the values instead.
static llscope_error *take_value(struct tenancy *tenancy, bool reset, struct count count,
                                 const _Atomic uint64_t *place) {
    uint64_t value = atomic_load_explicit(place, memory_order_relaxed);
    if (reset)
        return value ? map_put(&tenancy->baseline, KEY(place), value) : NULL;
    count.value = value - map_get(&tenancy->baseline, KEY(place));
    return count.value ? PUSH(tenancy->thread->counts, count) : NULL;
}

// Children come after their parents in the arena, which bounds the walk whatever is there.
static llscope_error *take_targets(struct reader *reader, struct tenancy *tenancy, bool reset,
                                   uint32_t counter, const struct trie_node *root) {
    SCOPED_ARRAY index_array pending = {0};
    uint32_t index = 0;
    for (const struct trie_node *node = root; node;) {
        // A root has its key before it has a value.
        if (node->value)
            TRY(take_value(tenancy, reset, (struct count){counter, node->key}, &node->value));
        for (size_t i = 0; i < LENGTH(node->children); i++) {
            uint32_t child = node->children[i];
            if (child > index &&
                arena_checked(reader->view, (uint64_t)child << NODE_SHIFT, sizeof *node))
                TRY(PUSH(pending, child));
            else
                reader->recording.damaged += child != 0;
        }
        index = pending.count ? pending.items[--pending.count] : 0;
        node = arena_checked(reader->view, (uint64_t)index << NODE_SHIFT, sizeof *node);
    }
    return NULL;
}

static llscope_error *take_counts(struct reader *reader, struct tenancy *tenancy, bool reset,
                                  bool clear) {
    const struct recording *recording = &reader->recording;
    uint64_t *counters =
        arena_checked(reader->view, tenancy->stream.slot->counters, MAX_COUNTERS * 8UL);
    if (!counters) {
        reader->recording.damaged++;
        return NULL;
    }
    tenancy->thread->counts.count = 0;
    for (uint32_t i = 0; i < recording->counters.count; i++) {
        struct counter_use use = recording->counters.items[i];
        if (!use.unit || (!counters[i] && (!use.site || i + 1 == MAX_COUNTERS || !counters[i + 1])))
            continue;
        if (use.site && !recording->units.items[use.unit]->sites.items[use.site].callee)
            TRY(take_targets(reader, tenancy, reset, i, (const struct trie_node *)&counters[i]));
        else if (counters[i])
            TRY(take_value(tenancy, reset, (struct count){i}, (_Atomic uint64_t *)&counters[i]));
    }
    if (clear)
        memset(counters, 0, recording->counters.count * sizeof *counters);
    return NULL;
}

llscope_error *reader_copy_counts(struct reader *reader, struct tenancy *tenancy, bool clear) {
    return take_counts(reader, tenancy, false, clear);
}

llscope_error *reader_reset_counts(struct reader *reader) {
    struct recording *recording = NULL;
    TRY(reader_take_counts(reader, &recording));
    FOR_EACH (thread, recording->threads)
        (*thread)->counts.count = 0;
    for (size_t i = 0; i < MAX_THREADS; i++)
        if (reader->tenancies[i])
            TRY(take_counts(reader, reader->tenancies[i], true, false));
    return NULL;
}
