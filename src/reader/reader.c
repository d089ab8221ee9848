#include "reader/reader.h"

#include "base/clock.h"
#include "binary/embedded/linked.h"

llscope_error *reader_create(struct arena_view view, const llscope_session_options *options,
                             struct reader **reader) {
    struct reader *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->view = view;
    made->recording.ahead = &made->ahead;
    made->recording.collect = options->collect;
    if ((made->recording.has_loaded = made->recording.of_builds = options->records_builds)) {
        made->recording.asked = options->collect & COLLECT_COUNTED;
        made->recording.wanted = options->records_builds == LLSCOPE_BUILDS_ALL_PROBES
                                     ? COLLECT_COUNTED
                                     : made->recording.asked;
        made->recording.collect &= ~(uint32_t)COLLECT_COUNTED;
        made->recording.images.processes = &made->recording.processes;
        if (options->follows_jits)
            made->recording.jit_collect =
                options->collect | (made->recording.wanted & LLSCOPE_COLLECT_CALLS);
    }
    made->recording.line_bytes = options->line_bytes;
    made->recording.omit_sources = options->omit_sources;
    made->recording.system_sources = options->system_sources;
    made->recording.sample_lines = options->sample_lines;
    made->recording.decoder = &made->decoder;
    made->numbering.arena = view.arena;
    made->recording.removed_results = options->forget_removed ? REMOVED_FORGOTTEN
                                      : options->sum_removed  ? REMOVED_SUMMED
                                                              : REMOVED_KEPT;
    made->numbering.units.reuses = made->recording.removed_results != REMOVED_KEPT;
    // The reuse engines remember sites by number.
    made->numbering.sites.reuses =
        made->numbering.units.reuses && !(options->collect & LLSCOPE_COLLECT_MEMORY);
    made->recording.tracer = &made->tracer;
    llscope_error *error = tracer_init(&made->tracer, options->trace & LLSCOPE_TRACE_CALLS,
                                       options->trace & LLSCOPE_TRACE_MEMORY, options->trace_limit);
    struct decoder_options decoding = {options->line_bytes,
                                       options->sample_lines,
                                       .resolve = reader_resolve_origin,
                                       .user = made,
                                       .observe = made->tracer.memory ? reader_observe : NULL,
                                       .parent_of = reader_parent_of,
                                       .find_tls_layout = reader_find_tls_layout};
    if (options->profile_path && !(made->recording.destination = strdup(options->profile_path)))
        error_keep_first(&error, error_no_memory());
    error_keep_first(&error,
                     cache_shapes_parse(options->simulate, options->line_bytes, &decoding.caches));
    error_keep_first(&error, decoder_init(&made->decoder, decoding));
    made->paths = (struct path_finder){&made->recording.contexts, &made->decoder.objects,
                                       &made->recording.allocators, options->keep_wrappers};
    error_keep_first(&error, reader_expect_contexts(made, options->collect));
    if (error)
        reader_destroy(made);
    else
        *reader = made;
    return error;
}

static void recording_free(struct recording *recording) {
    ahead_free(recording->ahead);
    FOR_EACH (unit, recording->units)
        unit_destroy(*unit);
    FOR_EACH (tracked, recording->tracked)
        tracked_unit_destroy(*tracked);
    array_free(&recording->tracked);
    sums_free(&recording->sums);
    contexts_free(&recording->contexts);
    ledger_results_free(&recording->ledgers);
    FOR_EACH (entry, recording->entries)
        free(*entry);
    wrappers_free(&recording->allocators);
    FOR_EACH (file, recording->given)
        given_file_free(file);
    array_free(&recording->given);
    text_free(&recording->missing_libraries);
    FOR_EACH (thread, recording->threads) {
        array_free(&(*thread)->counts);
        tallies_apply(&(*thread)->tallies, tally_free);
        free(*thread);
    }
    array_free(&recording->units);
    array_free(&recording->site_units);
    array_free(&recording->counters);
    array_free(&recording->entries);
    array_free(&recording->threads);
    array_free(&recording->peaks);
    array_free(&recording->crashes);
    array_free(&recording->samples);
    array_free(&recording->sampled_frames);
    namer_free(&recording->namer);
    images_free(&recording->images);
    processes_free(&recording->processes);
    text_free(&recording->problems);
    names_free(&recording->notes);
    free(recording->destination);
}

void reader_destroy(struct reader *reader) {
    if (!reader)
        return;
    // First, because its thread works on the others.
    decoder_free(&reader->decoder);
    reader_free_tenancies(reader);
    reader_free_tls_layouts(reader);
    recording_free(&reader->recording);
    numbering_free(&reader->numbering);
    depths_free(&reader->depths);
    linkage_free(&reader->linkage);
    reader_free_callers(reader);
    map_free(&reader->built_units);
    array_free(&reader->numbered_ahead);
    map_free(&reader->ahead_by_identity);
    places_free(&reader->places);
    array_free(&reader->paths.callers);
    decoders_free(&reader->decoders);
    array_free(&reader->batch);
    array_free(&reader->removals);
    array_free(&reader->withdrawals);
    tracer_free(&reader->tracer);
    llscope_error_destroy(reader->error);
    free(reader);
}

static llscope_error *read_round(struct reader *reader, bool last, bool hurried) {
    struct arena *arena = reader->view.arena;
    uint64_t start_ns = clock_ns();
    // Whoever has ended by now wrote nothing with a later ticket than the round's limit.
    TRY(reader_find_ends(reader, last));
    // Moving the ticket on tells this round's segments from those written during it.
    uint32_t limit = atomic_fetch_add(&arena->ticket, 2) + 2;
    atomic_thread_fence(memory_order_seq_cst); // LIMIT_FENCED
    uint32_t count = reader_slot_count(reader);
    TRY(reader_begin_tenancies(reader, count));
    TRY(reader_take_records(reader));
    struct stream *streams[MAX_THREADS];
    size_t stream_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (reader->tenancies[i])
            streams[stream_count++] = &reader->tenancies[i]->stream;
    for (size_t i = 0; i < stream_count; i++)
        streams[i]->hurried = hurried;
    streams_merge(&reader->decoder, reader->view, streams, stream_count, limit);
    // Only the clock has tickets, so the last steps may be in code that was loaded just now.
    if (reader->tracer.calls)
        TRY(reader_take_records(reader));
    TRY(reader_settle_removals(reader));
    TRY(reader_take_ends(reader, last));
    decoder_end_round(&reader->decoder, start_ns);
    reader_deliver(reader);
    if (reader->tracer.stopped)
        arena->traces_calls = false;
    llscope_error *error = reader->decoder.error;
    error_keep_first(&error, reader->tracer.error);
    reader->decoder.error = reader->tracer.error = NULL;
    return error;
}

// Writers must not wait for a reader that has given up.
void reader_give_up(struct reader *reader, llscope_error *error) {
    if (error)
        reader->view.arena->closed = true;
    error_keep_first(&reader->error, error);
}

static void take_round(struct reader *reader, bool last, bool hurried) {
    if (reader->error || reader->recording.child_ended)
        return;
    // Whoever wished or asked had written all before that.
    struct arena *arena = reader->view.arena;
    uint32_t requests = arena->requests;
    enum wish wish = atomic_exchange(&arena->wish, WISH_NONE);
    llscope_error *error = read_round(reader, last, hurried || wish);
    reader_give_up(reader, error ? error : reader_grant(reader, wish));
    if (atomic_exchange(&arena->answered, requests) != requests)
        futex_wake(&arena->answered);
}

void reader_round(struct reader *reader, bool last) {
    take_round(reader, last, false);
}

void reader_hurry(struct reader *reader) {
    take_round(reader, false, true);
}

llscope_error *reader_take_counts(struct reader *reader, struct recording **recording) {
    reader_hurry(reader);
    TRY(error_copy(reader->error));
    TRY(reader_copy_counts(reader));
    *recording = &reader->recording;
    return NULL;
}

// If the header has been written over, the numbers in it mean nothing.
static void copy_losses(struct reader *reader) {
    struct arena *arena = reader->view.arena;
    struct recording *recording = &reader->recording;
    if (arena->size != reader->view.size) {
        recording->damaged++;
        return;
    }
    recording->lost_threads = arena->lost_threads;
    recording->lost_processes = arena->lost_processes;
    recording->sanitized_processes = arena->sanitized_processes;
    recording->unknown_units = arena->unknown_units;
    recording->unrecorded = arena->unrecorded;
    recording->lost_chunks = arena->lost_chunks;
    recording->lost_targets = arena->lost_targets;
    recording->unsampled_threads = arena->unsampled_threads;
    recording->samples_at_ticks = arena->samples_at_ticks;
    recording->damaged += atomic_exchange(&arena->lost_records, 0);
}

llscope_error *reader_snapshot(struct reader *reader, struct recording **recording) {
    TRY(reader_take_counts(reader, recording));
    for (size_t i = 0; i < MAX_THREADS; i++)
        if (reader->tenancies[i])
            decoder_settle(&reader->decoder, &reader->tenancies[i]->stream.thread);
    TRY(error_copy(reader->decoder.error ? reader->decoder.error : reader->tracer.error));
    TRY(linked_name_imports(&reader->recording.images, reader->recording.units.items,
                            reader->recording.units.count));
    TRY(reader_copy_ledgers(reader));
    reader_copy_samples(reader);
    decoder_settle_spaces(&reader->decoder);
    if (reader->decoder.paused)
        object_table_rewind(&reader->decoder.objects);
    copy_losses(reader);
    reader->recording.damaged += reader->decoder.damaged_words;
    reader->decoder.damaged_words = 0;
    return NULL;
}
