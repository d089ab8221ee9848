#include "reader/locality/decoder.h"

#include "reader/arch.h"

#include <sys/mman.h>

#define SEGMENT_TABLE_BYTES (MAX_SEGMENTS * sizeof(struct segment))
#define CONTEXT_TABLE_BYTES                                                                        \
    (CONTEXT_ROWS * (sizeof(struct context_touches) + sizeof(struct context_accesses)))
_Static_assert(CONTEXT_ROWS - MAX_CONTEXTS >= 0, "rows");

// Only the pages that are used take memory. NULL on failure.
static void *map_sparsely(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static llscope_error *add_meanings(struct decoder *decoder, struct meaning meaning) {
    if (decoder->meanings.count > UINT32_MAX / sizeof meaning - MAX_SEGMENT_WORDS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the program has too many accesses");
    TRY(PUSH(decoder->meanings, meaning));
    for (uint32_t word = 1; word < meaning.words; word++)
        TRY(PUSH(decoder->meanings, {0}));
    return NULL;
}

// Its meanings are the last that were added.
static void end_segment(struct decoder *decoder, uint32_t id, uint32_t words) {
    decoder->segments[id] = (struct segment){
        SEGMENT_CODE(id, words), decoder->meanings.count * (uint32_t)sizeof(struct meaning)};
}

llscope_error *decoder_init(struct decoder *decoder, struct decoder_options options) {
    static const uint32_t no_context;
    decoder->context_owners = &no_context;
    decoder->options = options;
    decoder->options.portable |= !arch_has_vectors();
    decoder->line_shift = (unsigned)__builtin_ctz(options.line_bytes);
    if (options.sample_lines > 1)
        decoder->sample_below = (uint32_t)((1ULL << 32) / options.sample_lines);
    TRY(pipeline_init(&decoder->pipeline));
    if (!(decoder->segments = map_sparsely(SEGMENT_TABLE_BYTES)))
        return error_no_memory();
    // A word that has not been written has id 0, and must not match.
    decoder->segments[0].code = UINT32_MAX;
    TRY(EXTEND(decoder->special_words, FIRST_SEGMENT));
    for (uint32_t id = EVENT_ALLOCATE; id <= LAST_EVENT; id++) {
        TRY(add_meanings(
            decoder, (struct meaning){.site = id, .kind = KIND_OF_RUNTIME, .words = EVENT_WORDS}));
        end_segment(decoder, id, EVENT_WORDS);
        decoder->special_words.items[id] = 1;
    }
    return object_table_init(&decoder->objects);
}

llscope_error *decoder_count_by_context(struct decoder *decoder,
                                        const struct context_table *table) {
    if (decoder->context_touches)
        return NULL;
    if (!(decoder->context_touches = map_sparsely(CONTEXT_TABLE_BYTES)))
        return error_no_memory();
    decoder->context_accesses =
        (struct context_accesses *)(decoder->context_touches + CONTEXT_ROWS);
    decoder->context_owners = table->owners;
    decoder->context_mask = LENGTH(table->owners) - 1;
    return NULL;
}

void decoder_free(struct decoder *decoder) {
    pipeline_free(&decoder->pipeline);
    decoder_free_spaces(decoder);
    if (decoder->segments)
        munmap(decoder->segments, SEGMENT_TABLE_BYTES);
    array_free(&decoder->meanings);
    array_free(&decoder->special_words);
    object_table_free(&decoder->objects);
    array_free(&decoder->origins);
    map_free(&decoder->origin_indexes);
    if (decoder->context_touches)
        munmap(decoder->context_touches, CONTEXT_TABLE_BYTES);
    llscope_error_destroy(decoder->error);
}

static bool is_fixed_access(const struct meaning *meaning) {
    return meaning->marks & OWNER_WHOLE;
}

static llscope_error *add_site(struct decoder *decoder, const struct unit *unit, uint32_t row) {
    const struct unit_site *site = &unit->sites.items[row];
    const struct unit_variable *variable = &unit->variables.items[site->variable];
    struct meaning meaning = {.marks = site->kind == SITE_WRITE ? OWNER_WRITES | OWNER_READ : 0U,
                              .site = unit->header.site_base + row,
                              .bytes = site->bytes,
                              .kind = (uint8_t)site->kind,
                              .shape = (uint8_t)site->shape,
                              .lanes = (uint8_t)site->lanes,
                              .words = (uint8_t)unit_site_words(site),
                              .side = site->kind == SITE_WRITE ? FEW_BINS : 0};
    if (site->kind >= SITE_BIRTH) {
        struct object_identity identity = {
            .kind = OBJECT_STACK,
            .name = unit_name(unit, variable->name),
            .function = unit_name(unit, variable->function),
            .file = unit_name(unit, variable->file),
            .line = variable->line,
        };
        TRY(object_table_find(&decoder->objects, identity, &meaning.object));
        meaning.is_plain_life = site->shape == SHAPE_FIXED && !decoder->options.observe;
    } else if (site->shape == SHAPE_FIXED && site->bytes) {
        meaning.marks |= OWNER_WHOLE;
        if (site->bytes <= decoder->options.line_bytes && !decoder->options.observe)
            meaning.limit = decoder->options.line_bytes == LINE_PARTS
                                ? touch_place(0, 0, site->bytes) | 1ULL << 57
                                : offset_first(-(uint64_t)site->bytes, decoder->line_shift);
    }
    return add_meanings(decoder, meaning);
}

static llscope_error *add_context_word(struct decoder *decoder, const struct unit *unit,
                                       const struct unit_segment *segment) {
    struct meaning meaning = {.kind = KIND_CONTEXT, .words = 1};
    for (uint32_t row = 0; row < segment->site_count; row++) {
        const struct unit_site *site = &unit->sites.items[segment->first_site + row];
        meaning.bytes += site->kind == SITE_READ && site->shape == SHAPE_FIXED && site->bytes;
        meaning.object += site->kind == SITE_WRITE && site->shape == SHAPE_FIXED && site->bytes;
    }
    decoder->has_context_words = true;
    return add_meanings(decoder, meaning);
}

llscope_error *decoder_add_unit(struct decoder *decoder, const struct unit *unit) {
    if (!unit->header.segment_base)
        return NULL;
    decoder->site_end =
        MAX_OF(decoder->site_end, (uint64_t)unit->header.site_base + unit->sites.count);
    TRY(EXTEND(decoder->special_words, (size_t)unit->header.segment_base + unit->segments.count));
    FOR_ROWS (source, unit->segments) {
        uint32_t id = unit->header.segment_base + ROW_OF(source, unit->segments);
        uint32_t first_meaning = decoder->meanings.count;
        uint32_t special = 0;
        bool has_context = unit->header.flags & UNIT_HAS_CONTEXTS;
        TRY(has_context ? add_context_word(decoder, unit, source) : NULL);
        for (uint32_t row = source->first_site; row < source->first_site + source->site_count;
             row++) {
            uint32_t word = decoder->meanings.count - first_meaning;
            uint32_t words = unit_site_words(&unit->sites.items[row]);
            if (words >= MAX_SEGMENT_WORDS || word + words >= MAX_SEGMENT_WORDS)
                return error_new(LLSCOPE_ERROR_INPUT, "a segment is too long");
            if (!words)
                continue;
            TRY(add_site(decoder, unit, row));
            special |= word < 32 && decoder->meanings.items[first_meaning + word].limit == 0
                           ? 1U << word
                           : 0;
        }
        uint32_t words = decoder->meanings.count - first_meaning;
        if (words > has_context && id >= FIRST_SEGMENT) {
            end_segment(decoder, id, words);
            decoder->special_words.items[id] = special;
        }
    }
    return NULL;
}

static void simulate(struct decoder *decoder, struct decoded_thread *thread) {
    uint32_t count = decoder->options.caches.count ? pipeline_uncommitted(&decoder->pipeline) : 0;
    if (count && !thread->simulator.shapes.count && !decoder->error)
        decoder_fail(decoder, simulator_init(&thread->simulator, &decoder->options.caches,
                                             decoder->options.portable));
    if (count && thread->simulator.shapes.count)
        simulator_take(&thread->simulator, decoder->pipeline.next - count, count);
}

void decoder_note_writes(struct decoder *decoder, const struct decoded_thread *thread,
                         const struct touch *touches, size_t count) {
    if (count && thread->space->thread_count > 1)
        sharing_take(&thread->space->sharing,
                     (struct thread_writes){touches, count, thread->trace.number, &decoder->objects,
                                            decoder->options.portable});
}

static void commit(struct decoder *decoder, struct decoded_thread *thread, bool make_room) {
    const uint32_t count = pipeline_uncommitted(&decoder->pipeline);
    if (!thread->engine && !decoder->error && count)
        decoder_fail(decoder,
                     reuse_create((struct reuse_options){decoder->options.portable,
                                                         decoder->options.sample_lines,
                                                         .caches = decoder->options.caches},
                                  &thread->engine));
    decoder_note_writes(decoder, thread, decoder->pipeline.next - count, count);
    simulate(decoder, thread);
    struct touch_sink sink = {
        thread->engine, thread->tallies,
        decoder->has_context_words ? decoder->context_touches : NULL,
        tally_cache_fits(decoder->site_end,
                         (uint64_t)decoder->objects.objects.count << OWNER_SHIFT)};
    decoder_fail(decoder, pipeline_commit(&decoder->pipeline, sink, make_room));
}

void decoder_next_batch(struct decoder *decoder, struct decoded_thread *thread) {
    commit(decoder, thread, true);
}

void decoder_flush(struct decoder *decoder, struct decoded_thread *thread) {
    commit(decoder, thread, false);
    if (thread->space)
        decoder_fail(decoder, space_check(thread->space));
}

void decoder_count_segments(const struct decoder *decoder, struct decoded_thread *thread,
                            uint32_t first, uint32_t length) {
    for (uint32_t id = first; id < MIN_OF(first + length, thread->segment_counts.count); id++) {
        uint64_t count = thread->segment_counts.items[id];
        thread->segment_counts.items[id] = 0;
        const struct segment *segment = &decoder->segments[id];
        for (uint32_t word = 0; count && word < segment_words(segment); word++) {
            const struct meaning *meaning = decoder_meanings(decoder, segment) + word;
            if (is_fixed_access(meaning))
                tally_access(&thread->tallies->accesses, ACTOR(0, meaning->site), count,
                             count * meaning->bytes);
        }
    }
}

void decoder_settle(struct decoder *decoder, struct decoded_thread *thread) {
    decoder_flush(decoder, thread);
    if (thread->engine)
        decoder_fail(decoder, pipeline_drain(&decoder->pipeline));
    decoder_count_segments(decoder, thread, 0, thread->segment_counts.count);
    array_free(&thread->segment_counts);
    decoder_tell_time(decoder);
    tracer_flush(&thread->trace);
    if (thread->tallies->accesses.failed)
        decoder_fail(decoder, error_no_memory());
}

void decoded_thread_free(struct decoded_thread *thread) {
    reuse_destroy(thread->engine);
    simulator_free(&thread->simulator);
    array_free(&thread->segment_counts);
    traced_thread_free(&thread->trace);
}
