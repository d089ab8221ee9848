// Copies a thread's counters out of the arena.
#include "reader/reader.h"

#include "format/arena/arena.h"

#include <stdatomic.h>

enum purpose {
    TO_COPY,   // into the thread's counts, until the next time
    TO_SETTLE, // for good
    TO_FINISH, // the same, from counters that nobody reads again
    TO_SKIP,
    TO_INDEX, // only the targets of indirect calls are wanted
};

struct taking {
    struct reader *reader;
    struct tenancy *tenancy;
    enum purpose purpose;
    bool frees_nodes;
    settled_list *instead; // takes what would be settled, unless NULL
};

// Nothing that ran during a pause is kept.
static struct taking taking_of(struct reader *reader, struct tenancy *tenancy,
                               enum purpose purpose) {
    return (struct taking){reader, tenancy, reader->decoder.paused ? TO_SKIP : purpose};
}

static uint64_t peek(const _Atomic uint64_t *cell) {
    return atomic_load_explicit(cell, memory_order_relaxed);
}

// A JIT may remove the target, so the count says which code it was.
static llscope_error *settle(struct taking how, struct count count) {
    struct recording *recording = &how.reader->recording;
    struct recorded_thread *thread = how.tenancy->thread;
    const struct image *target =
        linkage_object_at(&how.reader->linkage, thread->process, count.target);
    if (!target)
        target = linkage_object_at(&how.reader->linkage, recording_code_owner(recording, thread),
                                   count.target);
    count.as_of = target ? target->added + 1 : 0;
    struct settled_count settled = {thread->index, count.counter, count.target, count.value,
                                    count.as_of};
    struct tracked_unit *tracked = recording_tracked(recording, count.unit);
    if (how.instead)
        return PUSH(*how.instead, settled);
    if (!tracked) {
        thread->counts.count = thread->settled_counts;
        TRY(PUSH(thread->counts, count));
        thread->settled_counts++;
        return NULL;
    }
    TRY(PUSH(tracked->settled, settled));
    struct tracked_unit *callee = target ? recording_tracked(recording, target->unit) : NULL;
    return callee && callee != tracked && recording->removed_results != REMOVED_KEPT
               ? PUSH(callee->calls_in, {count.unit, tracked->settled.count - 1})
               : NULL;
}

// Only its own thread may write a counter, so what has been taken is remembered instead.
static llscope_error *take_value(struct taking how, uint32_t counter, uint64_t target,
                                 const _Atomic uint64_t *cell) {
    const struct recording *recording = &how.reader->recording;
    if (how.purpose == TO_INDEX)
        return target ? reader_index_target(how.reader, how.tenancy, counter, target) : NULL;
    uint64_t value = peek(cell);
    uint32_t unit = recording->counters.items[counter].unit;
    struct count count = {unit, counter - recording->units.items[unit]->header.counter_base, target,
                          value - map_get(&how.tenancy->baseline, KEY(cell))};
    if (!count.value)
        return NULL;
    if (how.purpose == TO_COPY)
        return PUSH(how.tenancy->thread->counts, count);
    if (how.purpose != TO_FINISH)
        TRY(map_put(&how.tenancy->baseline, KEY(cell), value));
    return how.purpose == TO_SKIP ? NULL : settle(how, count);
}

static _Atomic uint64_t *counters_of(const struct reader *reader, const struct tenancy *tenancy) {
    return tenancy ? arena_checked(reader->view, tenancy->stream.slot->counters, MAX_COUNTERS * 8UL)
                   : NULL;
}

static struct trie_node *node_at(const struct reader *reader, uint32_t index) {
    uint64_t offset = (uint64_t)index << NODE_SHIFT;
    return offset < reader->view.arena->used
               ? arena_checked(reader->view, offset, sizeof(struct trie_node))
               : NULL;
}

// No node is visited twice, which bounds the walk whatever is there.
static llscope_error *take_targets(struct taking how, uint32_t counter, struct trie_node *root) {
    struct reader *reader = how.reader;
    SCOPED_ARRAY index_array pending = {0};
    SCOPED_MAP struct map seen = {0};
    for (struct trie_node *node = root; node;) {
        // A root has its key before it has a value.
        if (node->value || how.purpose == TO_INDEX)
            TRY(take_value(how, counter, node->key, &node->value));
        for (size_t i = 0; i < LENGTH(node->children); i++) {
            uint32_t child = node->children[i];
            if (!child)
                continue;
            if (!node_at(reader, child) || map_get(&seen, child)) {
                reader->recording.damaged++;
                continue;
            }
            TRY(map_put(&seen, child, true));
            TRY(PUSH(pending, child));
        }
        if (how.frees_nodes && node != root) {
            map_remove(&how.tenancy->baseline, KEY(&node->value));
            trie_free_node(reader->view.arena, node);
        }
        node = pending.count ? node_at(reader, pending.items[--pending.count]) : NULL;
    }
    return NULL;
}

static bool is_indirect(const struct recording *recording, uint32_t counter) {
    struct counter_use use = recording->counters.items[counter];
    return use.site && !recording->units.items[use.unit]->sites.items[use.site].callee;
}

static llscope_error *take_range(struct taking how, uint32_t first, uint32_t end) {
    struct recording *recording = &how.reader->recording;
    _Atomic uint64_t *cells = counters_of(how.reader, how.tenancy);
    recording->damaged += !cells;
    for (uint32_t i = first; cells && i < end; i++) {
        struct counter_use use = recording->counters.items[i];
        if (!use.unit ||
            (!peek(&cells[i]) && (!use.site || i + 1 == MAX_COUNTERS || !peek(&cells[i + 1]))))
            continue;
        if (is_indirect(recording, i))
            TRY(take_targets(how, i, (struct trie_node *)&cells[i]));
        else if (peek(&cells[i]))
            TRY(take_value(how, i, 0, &cells[i]));
    }
    return NULL;
}

static llscope_error *take_all(struct taking how) {
    return take_range(how, 0, how.reader->recording.counters.count);
}

llscope_error *reader_copy_counts(struct reader *reader) {
    struct recording *recording = &reader->recording;
    FOR_EACH (thread, recording->threads)
        (*thread)->counts.count = (*thread)->settled_counts;
    FOR_TRACKED(tracked, recording)
    FOR_EACH (count, tracked->settled)
        if (count->value)
            TRY(PUSH(recording->threads.items[count->thread]->counts,
                     {tracked->unit->header.number, count->counter, count->target, count->value,
                      count->as_of}));
    for (size_t i = 0; i < MAX_THREADS; i++)
        if (reader->tenancies[i])
            TRY(take_all(taking_of(reader, reader->tenancies[i], TO_COPY)));
    return NULL;
}

llscope_error *reader_finish_counts(struct reader *reader, struct tenancy *tenancy) {
    TRY(take_all(taking_of(reader, tenancy, TO_FINISH)));
    TRY(reader_finish_ledger(reader, tenancy));
    void *counters = (void *)counters_of(reader, tenancy);
    if (counters)
        memset(counters, 0, reader->recording.counters.count * sizeof(uint64_t));
    return NULL;
}

llscope_error *reader_keep_counts(struct reader *reader, struct tenancy *tenancy) {
    TRY(reader_settle_ledger(reader, tenancy, 1));
    return take_all((struct taking){reader, tenancy, TO_SETTLE});
}

llscope_error *reader_skip_counts(struct reader *reader, struct tenancy *tenancy) {
    return take_all((struct taking){reader, tenancy, TO_SKIP});
}

llscope_error *reader_index_all_targets(struct reader *reader, struct tenancy *tenancy) {
    return take_all((struct taking){reader, tenancy, TO_INDEX});
}

llscope_error *reader_reset_counts(struct reader *reader) {
    struct recording *recording = &reader->recording;
    reader_hurry(reader);
    TRY(error_copy(reader->error));
    FOR_EACH (thread, recording->threads)
        (*thread)->counts.count = (*thread)->settled_counts = 0;
    FOR_TRACKED(tracked, recording) {
        tracked->settled.count = tracked->calls_in.count = 0;
        summed_edges_free(&tracked->summed);
    }
    summed_edges_free(&recording->sums.edges);
    context_sums_free(&recording->ledgers.settled);
    for (size_t i = 0; i < MAX_THREADS; i++) {
        if (reader->tenancies[i])
            TRY(reader_skip_counts(reader, reader->tenancies[i]));
        if (reader->tenancies[i] && !reader->decoder.paused)
            TRY(reader_settle_ledger(reader, reader->tenancies[i], -1));
    }
    return NULL;
}

// NULL unless the slot has a thread that calls the process's code.
static struct tenancy *tenancy_in(const struct reader *reader, uint32_t slot, uint32_t process) {
    struct tenancy *tenancy = reader->tenancies[slot];
    return counters_of(reader, tenancy) &&
                   recording_code_owner(&reader->recording, tenancy->thread) == process
               ? tenancy
               : NULL;
}

#define FOR_TENANCIES(tenancy, reader, process)                                                    \
    for (uint32_t slot_ = 0, slots_ = reader_slot_count(reader); slot_ < slots_; slot_++)          \
        for (struct tenancy *tenancy = tenancy_in(reader, slot_, process); tenancy; tenancy = NULL)

llscope_error *reader_take_direct_calls(struct reader *reader, uint32_t counter,
                                        settled_list *taken) {
    FOR_TENANCIES(tenancy, reader, 0) {
        struct taking how = taking_of(reader, tenancy, TO_SETTLE);
        how.instead = taken;
        TRY(take_range(how, counter, counter + 1));
    }
    return NULL;
}

static struct trie_node *find_target(const struct reader *reader, struct trie_node *node,
                                     uint64_t target) {
    uint64_t hash = target * TRIE_MULTIPLIER;
    for (int depth = 0; node && node->key != target && depth <= TRIE_DEPTH; depth++)
        node = node_at(reader, *trie_next_link(node, &hash));
    return node && node->key == target ? node : NULL;
}

llscope_error *reader_take_indirect_calls(struct reader *reader, struct indirect_call call,
                                          settled_list *taken, bool *found) {
    *found = false;
    if (call.counter >= reader->recording.counters.count ||
        !is_indirect(&reader->recording, call.counter))
        return NULL;
    FOR_TENANCIES(tenancy, reader, call.process) {
        struct trie_node *node = find_target(
            reader, (struct trie_node *)&counters_of(reader, tenancy)[call.counter], call.target);
        struct taking how = taking_of(reader, tenancy, TO_SETTLE);
        how.instead = taken;
        *found |= node != NULL;
        TRY(node ? take_value(how, call.counter, call.target, &node->value) : NULL);
    }
    return NULL;
}

llscope_error *reader_empty_counters(struct reader *reader, const struct unit *unit,
                                     uint32_t process) {
    uint32_t first = unit->header.counter_base;
    uint32_t end = first + unit->header.counter_count;
    FOR_TENANCIES(tenancy, reader, process) {
        struct taking how = taking_of(reader, tenancy, TO_FINISH);
        // A forked child may still be running the code.
        if (tenancy->thread->process != process)
            continue;
        how.frees_nodes = true;
        TRY(take_range(how, first, end));
        _Atomic uint64_t *cells = counters_of(reader, tenancy);
        for (uint32_t i = first; i < end; i++) {
            map_remove(&tenancy->baseline, KEY(&cells[i]));
            if (peek(&cells[i]))
                atomic_store_explicit(&cells[i], 0, memory_order_relaxed);
        }
    }
    return NULL;
}
