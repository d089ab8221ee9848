#include "locality/decoder.h"

// No real copy or object is larger; a damaged word must not stall the analysis.
#define MAX_RANGE_BYTES (1ULL << 38)

static void fail(struct decoder *decoder, llscope_error *error) {
    if (error)
        error_keep_first(&decoder->error, error);
}

llscope_error *decoder_init(struct decoder *decoder, uint32_t line_bytes, origin_resolver *resolve,
                            void *resolver_state) {
    decoder->line_shift = (unsigned)__builtin_ctz(line_bytes);
    decoder->resolve = resolve;
    decoder->resolver_state = resolver_state;
    TRY(EXTEND(decoder->segments, FIRST_SEGMENT));
    for (size_t id = EVENT_ALLOCATE; id <= LAST_EVENT; id++)
        decoder->segments.items[id].words = id == EVENT_CALL ? CALL_WORDS : EVENT_WORDS;
    return object_table_init(&decoder->objects);
}

void decoder_free(struct decoder *decoder) {
    FOR_EACH (space, decoder->spaces)
        space_destroy(*space);
    array_free(&decoder->spaces);
    array_free(&decoder->segments);
    array_free(&decoder->steps);
    object_table_free(&decoder->objects);
    map_free(&decoder->origins);
    llscope_error_destroy(decoder->error);
}

static llscope_error *add_step(struct decoder *decoder, const struct unit *unit, uint32_t row) {
    const struct unit_site *site = &unit->sites.items[row];
    const struct unit_variable *variable = &unit->variables.items[site->variable];
    uint32_t object = 0;
    if (site->kind == SITE_BIRTH) {
        struct object_identity identity = {
            .kind = OBJECT_STACK,
            .name = unit_name(unit, variable->name),
            .function = unit_name(unit, variable->function),
            .file = unit_name(unit, variable->file),
            .line = variable->line,
        };
        TRY(object_table_find(&decoder->objects, identity, &object));
    }
    return PUSH(decoder->steps,
                {unit->header.site_base + row, site->bytes, object, (uint8_t)site->kind,
                 (uint8_t)site->shape, (uint8_t)site->lanes, (uint8_t)unit_site_words(site)});
}

llscope_error *decoder_add_unit(struct decoder *decoder, const struct unit *unit) {
    if (!unit->header.segment_base)
        return NULL;
    TRY(EXTEND(decoder->segments, (size_t)unit->header.segment_base + unit->segments.count));
    FOR_ROWS (source, unit->segments) {
        struct segment segment = {.first_step = decoder->steps.count, .simple = true};
        uint64_t words = 0;
        for (uint32_t row = source->first_site; row < source->first_site + source->site_count;
             row++) {
            const struct unit_site *site = &unit->sites.items[row];
            if (!unit_site_words(site))
                continue;
            TRY(add_step(decoder, unit, row));
            words += unit_site_words(site);
            segment.step_count++;
            segment.simple &= site->shape == SHAPE_FIXED && site->kind <= SITE_WRITE;
        }
        segment.words = words < MAX_SEGMENT_WORDS ? (uint8_t)words : 0;
        decoder->segments.items[unit->header.segment_base + ROW_OF(source, unit->segments)] =
            segment;
    }
    return NULL;
}

llscope_error *decoder_space(struct decoder *decoder, uint32_t process,
                             struct address_space **space) {
    TRY(EXTEND(decoder->spaces, process + 1UL));
    if (!decoder->spaces.items[process])
        TRY(space_create(NULL, &decoder->spaces.items[process]));
    *space = decoder->spaces.items[process];
    return NULL;
}

void decoder_end_process(struct decoder *decoder, uint32_t process) {
    if (process >= decoder->spaces.count)
        return;
    space_destroy(decoder->spaces.items[process]);
    decoder->spaces.items[process] = NULL;
}

static llscope_error *measure_batch(struct decoder *decoder, struct decoded_thread *thread) {
    struct reuse results[REUSE_BATCH];
    if (thread->space->owners.failed)
        return error_no_memory();
    if (!thread->engine)
        TRY(reuse_create(REUSE_BEST, 0, &thread->engine));
    TRY(reuse_measure(thread->engine, decoder->batch, decoder->batch_count, results));
    return tally_touches(thread->tally, decoder->batch, results, decoder->batch_count);
}

void decoder_flush(struct decoder *decoder, struct decoded_thread *thread) {
    if (decoder->batch_count && !decoder->error)
        fail(decoder, measure_batch(decoder, thread));
    atomic_store_explicit(&decoder->touches, decoder->touches + decoder->batch_count,
                          memory_order_relaxed);
    decoder->batch_count = 0;
}

static void add_touch(struct decoder *decoder, struct decoded_thread *thread, struct touch touch) {
    if (decoder->batch_count == REUSE_BATCH)
        decoder_flush(decoder, thread);
    decoder->batch[decoder->batch_count++] = touch;
}

static uint32_t context_of(struct decoded_thread *thread, uint64_t address) {
    return owners_find(&thread->space->owners, address) << CONTEXT_SHIFT;
}

static void take_range(struct decoder *decoder, struct decoded_thread *thread,
                       const struct step *step, uint64_t address, uint64_t bytes) {
    if (!bytes)
        return;
    uint32_t context = context_of(thread, address);
    uint64_t line = address >> decoder->line_shift;
    uint64_t last = (address + bytes - 1) >> decoder->line_shift;
    if (step->shape == SHAPE_FIXED)
        add_touch(decoder, thread, (struct touch){line++, step->site, context | CONTEXT_WHOLE});
    else
        fail(decoder, tally_access(thread->tally, step->site, context, bytes));
    for (; line <= last; line++)
        add_touch(decoder, thread, (struct touch){line, step->site, context});
}

// One access, which touches each line under its active lanes once, in address order.
static void take_lanes(struct decoder *decoder, struct decoded_thread *thread,
                       const struct step *step, const uint64_t *words) {
    uint64_t addresses[MAX_SEGMENT_WORDS];
    size_t count = 0;
    for (size_t lane = 0; lane < step->lanes; lane++) {
        bool listed = step->shape == SHAPE_LANES;
        if (listed ? words[lane] == WORD_SKIP : !(words[1 + lane / 32] >> lane % 32 & 1))
            continue;
        uint64_t address = listed ? words[lane] : (words[0] & ~WORD_MARK) + lane * step->bytes;
        size_t place = count++;
        for (; place && addresses[place - 1] > address; place--)
            addresses[place] = addresses[place - 1];
        addresses[place] = address;
    }
    if (!count)
        return;
    uint32_t context = context_of(thread, addresses[0]);
    fail(decoder, tally_access(thread->tally, step->site, context, count * step->bytes));
    uint64_t line = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t last = (addresses[i] + step->bytes - 1) >> decoder->line_shift;
        for (line = MAX_OF(line, addresses[i] >> decoder->line_shift); line <= last; line++)
            add_touch(decoder, thread, (struct touch){line, step->site, context});
    }
}

static void take_step(struct decoder *decoder, struct decoded_thread *thread,
                      const struct step *step, const uint64_t *words) {
    if (step->shape == SHAPE_MASKED || step->shape == SHAPE_LANES) {
        take_lanes(decoder, thread, step, words);
        return;
    }
    uint64_t address = words[0] & ~WORD_MARK;
    uint64_t bytes = step->shape == SHAPE_RANGE ? words[1] - 1 : step->bytes;
    if (bytes > MAX_RANGE_BYTES || (bytes && address >> 57))
        decoder->damaged_words++;
    else if (step->kind == SITE_BIRTH)
        space_place(thread->space, &decoder->objects,
                    (struct live_block){address, bytes, step->object, false});
    else if (step->kind == SITE_DEATH)
        owners_set(&thread->space->owners, address, address + bytes, 0);
    else
        take_range(decoder, thread, step, address, bytes);
}

static llscope_error *find_origin(struct decoder *decoder, enum object_kind kind, uint64_t origin,
                                  uint32_t *object) {
    uint64_t key = origin << 8 | kind;
    *object = (uint32_t)map_get(&decoder->origins, key);
    if (*object)
        return NULL;
    TRY(decoder->resolve(decoder->resolver_state, kind, origin, object));
    return map_put(&decoder->origins, key, *object);
}

static llscope_error *take_event(struct decoder *decoder, struct decoded_thread *thread, size_t id,
                                 const uint64_t *words) {
    struct object_table *objects = &decoder->objects;
    struct live_block block = {.start = words[0] & ~WORD_MARK, .size = words[1] & ~WORD_MARK};
    if (!block.start || (block.start | block.size) >> 57 ||
        (id == EVENT_FORK && block.start >> 26)) {
        decoder->damaged_words++;
        return NULL;
    }
    switch (id) {
    case EVENT_ALLOCATE:
        TRY(find_origin(decoder, OBJECT_HEAP, words[2] & ~WORD_MARK, &block.object));
        return space_allocate(thread->space, objects, block);
    case EVENT_FREE:
        thread->last_freed = space_free(thread->space, objects, block.start);
        return NULL;
    case EVENT_UNFREE:
        return space_undo_free(thread->space, objects, thread->last_freed);
    case EVENT_MAP:
        TRY(find_origin(decoder, OBJECT_MMAP, words[2] & ~WORD_MARK, &block.object));
        return space_map(thread->space, objects, block);
    case EVENT_UNMAP:
        return space_unmap(thread->space, objects, block.start, block.size);
    case EVENT_THREAD:
        return NULL;
    default:
        TRY(EXTEND(decoder->spaces, block.start + 1));
        // The child's threads may be known already, and hold its space.
        if (!decoder->spaces.items[block.start])
            return space_create(thread->space, &decoder->spaces.items[block.start]);
        return NULL;
    }
}

// The first `taken` steps, of one word each, are done already.
__attribute__((noinline)) static void take_segment(struct decoder *decoder,
                                                   struct decoded_thread *thread,
                                                   const struct segment *segment,
                                                   const uint64_t *words, size_t taken) {
    size_t id = (size_t)(segment - decoder->segments.items);
    if (id < FIRST_SEGMENT && !decoder->error)
        fail(decoder, take_event(decoder, thread, id, words));
    words += taken;
    for (size_t i = taken; i < segment->step_count; i++) {
        const struct step *step = &decoder->steps.items[segment->first_step + i];
        take_step(decoder, thread, step, words);
        words += step->words;
    }
}

// Fills in touches until an access straddles a line, and returns how many.
static inline size_t take_simple(struct owners *owners, unsigned line_shift,
                                 const struct step *steps, const uint64_t *words, size_t count,
                                 struct touch *touches) {
    size_t i = 0;
    for (; i < count; i++) {
        uint64_t address = words[i];
        uint64_t line = address >> line_shift;
        if (__builtin_expect((address + steps[i].bytes - 1) >> line_shift != line, false))
            break;
        touches[i] = (struct touch){line, steps[i].site,
                                    owners_find(owners, address) << CONTEXT_SHIFT | CONTEXT_WHOLE};
    }
    return i;
}

uint64_t *decoder_take(struct decoder *decoder, struct decoded_thread *thread, uint64_t *at,
                       const uint64_t *end, uint32_t limit) {
    struct owners *owners = &thread->space->owners;
    const struct step *all_steps = decoder->steps.items;
    unsigned line_shift = decoder->line_shift;
    size_t batched = decoder->batch_count;
    while (at < end) {
        uint64_t header = __atomic_load_n(at, __ATOMIC_ACQUIRE);
        size_t count = (uint8_t)(header >> 32);
        // Otherwise the compiler takes the equal length from the table, and waits for it.
        __asm__("" : "+r"(count));
        const struct segment *segment = decoder_segment(decoder, header);
        // Words are filled in order, so the last one tells whether all are there.
        if (!segment || !ticket_before((uint32_t)header, limit) ||
            !__atomic_load_n(&at[count], __ATOMIC_ACQUIRE))
            break;
        if (header >> 32 == CALL_TAG || header >> 32 == INDIRECT_CALL_TAG) {
            at = tracer_take_calls(&thread->trace, at, end, limit);
            continue;
        }
        __builtin_prefetch(at + 128);
        size_t taken = 0;
        if (segment->simple && batched + count <= REUSE_BATCH)
            taken = take_simple(owners, line_shift, all_steps + segment->first_step, at + 1, count,
                                &decoder->batch[batched]);
        batched += count;
        if (__builtin_expect(taken != count, false)) {
            decoder->batch_count = batched - count + taken;
            take_segment(decoder, thread, segment, at + 1, taken);
            batched = decoder->batch_count;
        }
        at += 1 + count;
    }
    decoder->batch_count = batched;
    return at;
}

bool decoder_take_partial(struct decoder *decoder, struct decoded_thread *thread, uint64_t *header,
                          const struct segment *segment) {
    uint64_t *words = header + 1;
    if (!segment->step_count) {
        if (!__atomic_load_n(&header[segment->words], __ATOMIC_ACQUIRE))
            return false;
        if (words[0] != WORD_SKIP)
            take_segment(decoder, thread, segment, words, 0);
        words[0] = WORD_SKIP;
    }
    for (size_t i = 0; i < segment->step_count; i++) {
        const struct step *step = &decoder->steps.items[segment->first_step + i];
        if (!__atomic_load_n(&words[step->words - 1], __ATOMIC_ACQUIRE))
            return false;
        if (words[0] != WORD_SKIP || step->shape == SHAPE_LANES)
            take_step(decoder, thread, step, words);
        for (size_t word = 0; word < step->words; word++)
            *words++ = WORD_SKIP;
    }
    return true;
}
