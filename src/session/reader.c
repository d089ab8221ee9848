#include "session/reader.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>

enum { LIVENESS_INTERVAL_NS = 100 * 1000 * 1000 };

llscope_error *reader_create(struct arena_view view, const llscope_session_options *options,
                             struct reader **reader) {
    struct reader *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->view = view;
    made->recording.collect = options->collect;
    made->recording.line_bytes = options->line_bytes;
    made->recording.objects = &made->decoder.objects;
    made->recording.tracer = &made->tracer;
    llscope_error *error = tracer_init(&made->tracer, options->trace & LLSCOPE_TRACE_CALLS,
                                       options->trace & LLSCOPE_TRACE_MEMORY, options->trace_limit);
    if (!error)
        error = decoder_init(&made->decoder, options->line_bytes, reader_resolve_origin, made);
    if (error)
        reader_destroy(made);
    else
        *reader = made;
    return error;
}

static void recording_free(struct recording *recording) {
    FOR_EACH (unit, recording->units)
        unit_destroy(*unit);
    FOR_EACH (entry, recording->entries)
        free(*entry);
    FOR_EACH (allocator, recording->allocators)
        free(*allocator);
    array_free(&recording->allocators);
    FOR_EACH (thread, recording->threads) {
        array_free(&(*thread)->counts);
        tally_free(&(*thread)->tally);
        free(*thread);
    }
    array_free(&recording->units);
    array_free(&recording->site_units);
    array_free(&recording->counters);
    array_free(&recording->entries);
    array_free(&recording->threads);
    array_free(&recording->peaks);
    array_free(&recording->crashes);
    images_free(&recording->images);
}

void reader_destroy(struct reader *reader) {
    if (!reader)
        return;
    for (size_t i = 0; i < MAX_THREADS; i++) {
        if (reader->tenancies[i])
            stream_free(&reader->tenancies[i]->stream);
        free(reader->tenancies[i]);
    }
    recording_free(&reader->recording);
    decoder_free(&reader->decoder);
    tracer_free(&reader->tracer);
    llscope_error_destroy(reader->error);
    free(reader);
}

// Children come after their parents in the arena, which bounds the walk whatever is there.
static llscope_error *take_targets(struct reader *reader, struct recorded_thread *thread,
                                   uint32_t counter, const struct trie_node *root) {
    SCOPED_ARRAY index_array pending = {0};
    uint32_t index = 0;
    for (const struct trie_node *node = root; node;) {
        uint64_t value = node->value;
        if (value)
            TRY(PUSH(thread->counts, {counter, node->key, value}));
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

static llscope_error *take_counts(struct reader *reader, struct tenancy *tenancy, bool clear) {
    const struct recording *recording = &reader->recording;
    struct recorded_thread *thread = tenancy->thread;
    uint64_t *counters =
        arena_checked(reader->view, tenancy->stream.slot->counters, MAX_COUNTERS * 8UL);
    if (!counters) {
        reader->recording.damaged++;
        return NULL;
    }
    thread->counts.count = 0;
    for (uint32_t i = 0; i < recording->counters.count; i++) {
        struct counter_use use = recording->counters.items[i];
        if (!use.unit || (!counters[i] && (!use.site || i + 1 == MAX_COUNTERS || !counters[i + 1])))
            continue;
        if (use.site && !recording->units.items[use.unit]->sites.items[use.site].callee)
            TRY(take_targets(reader, thread, i, (const struct trie_node *)&counters[i]));
        else if (counters[i])
            TRY(PUSH(thread->counts, {i, 0, counters[i]}));
    }
    if (clear)
        memset(counters, 0, recording->counters.count * sizeof *counters);
    return NULL;
}

static llscope_error *begin_tenancy(struct reader *reader, uint32_t index) {
    struct thread_slot *slot = &reader->view.arena->slots[index];
    struct recording *recording = &reader->recording;
    TRY(array_reserve(&recording->threads, sizeof(void *), recording->threads.count + 1UL));
    struct tenancy *tenancy = calloc(1, sizeof *tenancy);
    struct recorded_thread *thread = calloc(1, sizeof *thread);
    if (!tenancy || !thread) {
        free(tenancy);
        free(thread);
        return error_no_memory();
    }
    *thread = (struct recorded_thread){slot->thread, slot->process % (1U << 26), slot->pid};
    tenancy->thread = thread;
    tenancy->stream =
        (struct stream){.slot = slot, .process = thread->process, .thread.tally = &thread->tally};
    tenancy->stream.thread.trace = (struct traced_thread){&reader->tracer, thread->number};
    reader->tenancies[index] = tenancy;
    return PUSH(recording->threads, thread);
}

static llscope_error *end_tenancy(struct reader *reader, uint32_t index) {
    struct tenancy *tenancy = reader->tenancies[index];
    struct thread_slot *slot = tenancy->stream.slot;
    stream_finish(&reader->decoder, &tenancy->stream);
    TRY(take_counts(reader, tenancy, true));
    uint32_t process = tenancy->thread->process;
    stream_free(&tenancy->stream);
    free(tenancy);
    reader->tenancies[index] = NULL;
    // A forked process's last slot ends only with the process.
    bool shared = process == 0;
    for (uint32_t i = 0; i < MAX_THREADS && !shared; i++)
        shared = reader->tenancies[i] && reader->tenancies[i]->thread->process == process;
    if (!shared)
        decoder_end_process(&reader->decoder, process);
    // A process that outlives the recording must not meet a new tenant in its slot.
    if (reader->view.arena->closed)
        return NULL;
    slot->opened = slot->consumed = 0;
    slot->state = SLOT_FREE;
    return NULL;
}

static bool process_is_gone(const struct tenancy *tenancy) {
    return tenancy->thread->pid > 0 && kill(tenancy->thread->pid, 0) != 0 && errno == ESRCH;
}

// Whoever has ended by now wrote nothing with a later ticket than the round's limit.
static llscope_error *survey_slots(struct reader *reader, uint32_t count, bool last) {
    bool check_liveness = clock_ns() - reader->last_liveness_check > LIVENESS_INTERVAL_NS;
    if (check_liveness)
        reader->last_liveness_check = clock_ns();
    for (uint32_t i = 0; i < count; i++) {
        uint32_t state = reader->view.arena->slots[i].state;
        if (!reader->tenancies[i] && (state == SLOT_LIVE || state == SLOT_DONE))
            TRY(begin_tenancy(reader, i));
        struct tenancy *tenancy = reader->tenancies[i];
        if (tenancy)
            tenancy->stream.ended |=
                last || state == SLOT_DONE || (check_liveness && process_is_gone(tenancy));
    }
    return NULL;
}

static uint32_t slot_count(const struct reader *reader) {
    uint32_t count = reader->view.arena->slot_count;
    return MIN_OF(count, MAX_THREADS);
}

static llscope_error *read_round(struct reader *reader, bool last) {
    struct arena *arena = reader->view.arena;
    TRY(survey_slots(reader, slot_count(reader), last));
    // Moving the ticket on tells this round's segments from those written during it.
    uint32_t limit = atomic_fetch_add(&arena->ticket, 2) + 2;
    uint32_t count = slot_count(reader);
    for (uint32_t i = 0; i < count; i++)
        if (!reader->tenancies[i] && arena->slots[i].state >= SLOT_LIVE)
            TRY(begin_tenancy(reader, i));
    TRY(reader_take_records(reader));
    struct stream *streams[MAX_THREADS];
    size_t stream_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (reader->tenancies[i])
            streams[stream_count++] = &reader->tenancies[i]->stream;
    streams_merge(&reader->decoder, reader->view, streams, stream_count, limit);
    for (uint32_t i = 0; i < count; i++) {
        const struct tenancy *tenancy = reader->tenancies[i];
        if (tenancy && tenancy->stream.ended && (last || stream_is_drained(&tenancy->stream)))
            TRY(end_tenancy(reader, i));
    }
    if (reader->tracer.stopped)
        arena->traces_calls = false;
    llscope_error *error = reader->decoder.error;
    error_keep_first(&error, reader->tracer.error);
    reader->decoder.error = reader->tracer.error = NULL;
    return error;
}

void reader_round(struct reader *reader, bool last) {
    if (reader->error || reader->recording.child_ended)
        return;
    reader->error = read_round(reader, last);
    // Writers must not wait for a reader that has given up.
    if (reader->error)
        reader->view.arena->closed = true;
}

llscope_error *reader_snapshot(struct reader *reader, struct recording **recording) {
    reader_round(reader, false);
    if (reader->error)
        return error_new(llscope_error_get_code(reader->error), "%s",
                         llscope_error_message(reader->error));
    for (size_t i = 0; i < MAX_THREADS; i++) {
        if (!reader->tenancies[i])
            continue;
        TRY(take_counts(reader, reader->tenancies[i], false));
        tracer_flush(&reader->tenancies[i]->stream.thread.trace);
    }
    struct arena *arena = reader->view.arena;
    *recording = &reader->recording;
    reader->recording.lost_threads = arena->lost_threads;
    reader->recording.lost_chunks = arena->lost_chunks;
    reader->recording.lost_targets = arena->lost_targets;
    reader->recording.damaged +=
        reader->decoder.damaged_words + atomic_exchange(&arena->lost_records, 0);
    reader->decoder.damaged_words = 0;
    return NULL;
}
