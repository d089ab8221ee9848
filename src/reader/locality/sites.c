// One site at a time, whatever its shape. The loops in segments.c take the usual ones themselves.
#include "arch/arch.h"
#include "reader/locality/decoder.h"

// No real copy or object is larger; a damaged word must not stall the analysis.
#define MAX_RANGE_BYTES (1ULL << 38)

void decoder_observe(struct decoder *decoder, struct decoded_thread *thread, enum event_kind kind,
                     uint32_t site, struct live_block block) {
    if (!decoder->options.observe || decoder->paused)
        return;
    struct life life = kind == TRACED_FREE ? (struct life){0, block.start}
                                           : space_life(thread->space, block.start);
    struct event event = {kind,
                          .site = site,
                          .object = object_behind(&decoder->objects, block.object),
                          .address = block.start,
                          .size = block.size,
                          .offset = block.start - life.start,
                          .life = life.number};
    decoder->options.observe(decoder->options.user, &thread->trace, &event);
}

// One access, whose pieces come in address order. It touches each line once.
struct access {
    struct decoder *decoder;
    struct decoded_thread *thread;
    const struct meaning *meaning;
    uint32_t owner;
    uint64_t untouched; // the first line that it has not touched
    bool writes_lanes;
};

static void take_piece(struct access *access, uint64_t address, uint64_t bytes) {
    struct decoder *decoder = access->decoder;
    const struct meaning *meaning = access->meaning;
    uint64_t last = address + bytes - 1;
    for (uint64_t line = address >> decoder->line_shift; line <= last >> decoder->line_shift;
         line++) {
        if (!decoder_samples(decoder, line))
            continue;
        uint64_t start = line << decoder->line_shift;
        uint64_t end = MIN_OF(last, start + decoder->options.line_bytes - 1);
        struct touch touch = {place_of_bytes(MAX_OF(address, start), end, decoder->line_shift),
                              access->owner, meaning->site};
        if (access->writes_lanes) {
            struct touch write = {touch.place, touch.owner | OWNER_WRITES, touch.site};
            decoder_note_writes(decoder, access->thread, &write, 1);
        }
        // An earlier lane made the touch, which now reaches to this one.
        if (line < access->untouched) {
            if (line + 1 < access->untouched ||
                touch_first_part(touch) < touch_first_part(decoder->pipeline.next[-1]))
                continue;
            struct touch *made = decoder->pipeline.next - 1;
            made->place = touch_place(line, touch_first_part(*made),
                                      touch_first_part(touch) + touch_length(touch) -
                                          touch_first_part(*made));
            continue;
        }
        if (decoder->pipeline.next == decoder->pipeline.end)
            decoder_next_batch(decoder, access->thread);
        pipeline_add(&decoder->pipeline, touch, access->thread->context_row + meaning->side);
        if (!decoder->sample_below)
            decoder_count_in_context(decoder, access->thread, meaning, UINT64_MAX);
        access->owner &= ~(uint32_t)OWNER_WHOLE;
        access->untouched = line + 1;
    }
}

HOT uint32_t mark_owner(struct decoded_thread *thread, const struct meaning *meaning,
                        uint64_t address) {
    uint32_t *cell = owners_cell(&thread->space->owners, address);
    if (RARELY(!((*cell | meaning->marks) & OWNER_READ)))
        *cell |= OWNER_READ;
    return *cell | meaning->marks;
}

HOT struct access begin_access(struct decoder *decoder, struct decoded_thread *thread,
                               const struct meaning *meaning, uint64_t address, uint64_t bytes) {
    uint32_t owner = mark_owner(thread, meaning, address);
    if (!(meaning->marks & OWNER_WHOLE))
        tally_access(&thread->tallies->accesses,
                     ACTOR(decoder->sample_below ? 0 : owner, meaning->site), 1, bytes);
    if (!(meaning->marks & OWNER_WHOLE) || !decoder->sample_below)
        decoder_count_in_context(decoder, thread, meaning, 1);
    return (struct access){decoder, thread, meaning, owner};
}

static void observe_piece(const struct access *access, uint64_t address, uint64_t bytes) {
    uint32_t object = mark_owner(access->thread, access->meaning, address) >> OWNER_SHIFT;
    decoder_observe(access->decoder, access->thread,
                    access->meaning->kind == SITE_READ ? TRACED_READ : TRACED_WRITE,
                    access->meaning->site, (struct live_block){address, bytes, object});
}

static void take_lanes(struct decoder *decoder, struct decoded_thread *thread,
                       const struct meaning *meaning, const uint64_t *words) {
    uint64_t addresses[MAX_SEGMENT_WORDS];
    size_t count = 0;
    for (size_t lane = 0; lane < meaning->lanes; lane++) {
        bool listed = meaning->shape == SHAPE_LANES;
        if (listed ? words[lane] == WORD_SKIP : !(words[1 + lane / 32] >> lane % 32 & 1))
            continue;
        uint64_t address = listed ? words[lane] : (words[0] & ~WORD_MARK) + lane * meaning->bytes;
        if (address >> ADDRESS_BITS || !meaning->bytes) {
            decoder->damaged_words++;
            return;
        }
        size_t at = count++;
        for (; at && addresses[at - 1] > address; at--)
            addresses[at] = addresses[at - 1];
        addresses[at] = address;
    }
    if (!count)
        return;
    struct access access =
        begin_access(decoder, thread, meaning, addresses[0], count * meaning->bytes);
    // A touch also covers the gaps between its lanes, where another thread may write.
    if (access.owner & OWNER_WRITES && thread->space->thread_count > 1) {
        decoder_flush(decoder, thread);
        access.owner ^= OWNER_WRITES;
        access.writes_lanes = true;
    }
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && addresses[end] == addresses[end - 1] + meaning->bytes)
            end++;
        take_piece(&access, addresses[first], (end - first) * meaning->bytes);
        observe_piece(&access, addresses[first], (end - first) * meaning->bytes);
    }
}

void decoder_take_bytes(struct decoder *decoder, struct decoded_thread *thread,
                        const struct meaning *meaning, uint64_t address, uint64_t bytes) {
    struct pipeline *pipeline = &decoder->pipeline;
    uint32_t owner = begin_access(decoder, thread, meaning, address, bytes).owner;
    uint64_t line = address / LINE_PARTS;
    uint64_t first = address % LINE_PARTS;
    for (uint64_t length; bytes; bytes -= length, line++, first = 0) {
        length = MIN_OF(bytes, LINE_PARTS - first);
        if (RARELY(pipeline->next == pipeline->end))
            decoder_next_batch(decoder, thread);
        if (RARELY(decoder->has_context_words)) {
            *pipeline_next_row(pipeline) = thread->context_row + meaning->side;
            decoder_count_in_context(decoder, thread, meaning, UINT64_MAX);
        }
        *pipeline->next++ = (struct touch){touch_place(line, first, length), owner, meaning->site};
        owner &= ~(uint32_t)OWNER_WHOLE;
    }
}

void decoder_take_site(struct decoder *decoder, struct decoded_thread *thread,
                       const struct meaning *meaning, const uint64_t *words) {
    if (meaning->kind == KIND_OF_RUNTIME) {
        if (!decoder->error && meaning->words)
            decoder_fail(decoder, decoder_take_event(decoder, thread, meaning->site, words));
        return;
    }
    if (decoder->paused && meaning->kind < SITE_BIRTH)
        return;
    if (meaning->shape == SHAPE_MASKED || meaning->shape == SHAPE_LANES) {
        take_lanes(decoder, thread, meaning, words);
        return;
    }
    struct live_block block = {words[0] & ~WORD_MARK,
                               meaning->shape == SHAPE_RANGE ? words[1] - 1 : meaning->bytes,
                               meaning->object};
    if (block.size > MAX_RANGE_BYTES || (block.size && block.start >> ADDRESS_BITS)) {
        decoder->damaged_words++;
    } else if (meaning->kind == SITE_BIRTH) {
        space_add_variable(thread->space, block);
        decoder_observe(decoder, thread, TRACED_ALLOC, meaning->site, block);
    } else if (meaning->kind == SITE_DEATH) {
        decoder_observe(decoder, thread, TRACED_FREE, meaning->site, block);
        space_own(thread->space, block.start, block.start + block.size, 0);
    } else if (block.size) {
        struct access access = begin_access(decoder, thread, meaning, block.start, block.size);
        take_piece(&access, block.start, block.size);
        if (decoder->options.observe)
            observe_piece(&access, block.start, block.size);
    }
}
