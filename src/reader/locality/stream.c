#include "reader/locality/stream.h"

#include <string.h>

// A hole that siglongjmp abandoned looks like one whose handler is still running. Only the holes
// of this many chunks are watched.
enum { MAX_HELD_CHUNKS = 32 };
// Only a segment that was interrupted before it had its header leaves a gap. After one that would
// take several of those in a row, nothing has been written, and to look would fill the pages.
enum { LONGEST_GAP = 4 * MAX_SEGMENT_WORDS };

static uint64_t *chunk_of(const uint64_t *word) {
    return (uint64_t *)((uintptr_t)word & ~(2UL * CHUNK_BYTES - 1));
}

static uint64_t *current_chunk(struct arena_view view, const struct stream *stream) {
    uint32_t ahead = stream->slot->opened - stream->consumed;
    if (!ahead || ahead > CHUNK_RING)
        return NULL;
    uint64_t offset = stream->slot->chunks[stream->consumed % CHUNK_RING];
    return offset % (2UL * CHUNK_BYTES) ? NULL : arena_checked(view, offset, CHUNK_SPAN);
}

static bool is_sealed(const struct stream *stream) {
    return stream->ended || stream->slot->opened - stream->consumed > 1;
}

static bool is_header(const struct decoder *decoder, uint64_t word) {
    return is_step(word) || decoder_segment(decoder, word);
}

// What follows it has been read, so it cannot be nested any more.
static void take_late_step(const struct decoder *decoder, struct stream *stream, uint64_t *step) {
    bool is_lost = !(*step >> 32 & STEP_TAKEN) && step_kind(*step) != STEP_CLOCK;
    stream->thread.trace.tracer->lost_calls += is_lost && !decoder->paused;
    *step |= (uint64_t)STEP_TAKEN << 32;
}

// True when every word of the hole has now been taken.
static bool take_hole(struct decoder *decoder, struct stream *stream, struct hole hole) {
    bool filled = true;
    for (uint64_t *at = hole.start; at < hole.end; at++) {
        uint64_t header = __atomic_load_n(at, __ATOMIC_ACQUIRE);
        if (is_step(header)) {
            take_late_step(decoder, stream, at);
            at += step_words(header) - 1;
            // The step that was reserved with a clock may lie where no hole reaches.
            if (step_kind(header) == STEP_CLOCK && at + 1 >= chunk_of(at) + CHUNK_WORDS &&
                is_step(at[1]))
                take_late_step(decoder, stream, at + 1);
            continue;
        }
        const struct segment *segment = decoder_segment(decoder, header);
        if (!segment || !decoder_take_partial(decoder, &stream->thread, at, segment))
            filled = false;
        at += segment ? segment_words(segment) : 0;
    }
    return filled;
}

static void revisit_holes(struct decoder *decoder, struct stream *stream) {
    uint32_t kept = 0;
    size_t chunks = 0;
    FOR_EACH (hole, stream->holes) {
        if (take_hole(decoder, stream, *hole))
            continue;
        chunks += !kept || chunk_of(stream->holes.items[kept - 1].start) != chunk_of(hole->start);
        stream->holes.items[kept++] = *hole;
    }
    stream->holes.count = kept;
    if (chunks <= MAX_HELD_CHUNKS)
        return;
    uint64_t *oldest = chunk_of(stream->holes.items[0].start);
    kept = 0;
    FOR_EACH (hole, stream->holes)
        if (chunk_of(hole->start) != oldest)
            stream->holes.items[kept++] = *hole;
    stream->holes.count = kept;
    arena_discard(oldest, CHUNK_SPAN);
}

static void release_chunk(struct decoder *decoder, struct stream *stream, uint64_t *chunk) {
    struct thread_slot *slot = stream->slot;
    // A late write must not land in a reused chunk, so the writer is made to take a new one. An
    // ended thread's chunks are cleared when its slot is freed.
    if (stream->has_holes)
        slot->chunks[stream->consumed % CHUNK_RING] = 0;
    else if (!stream->ended)
        memset(chunk, 0, CHUNK_SPAN);
    stream->has_holes = false;
    stream->position = 0;
    slot->consumed = ++stream->consumed;
    if (slot->waiting && slot->opened - stream->consumed <= CHUNK_RING / 2) {
        slot->waiting = false;
        futex_wake(&slot->consumed);
    }
    revisit_holes(decoder, stream);
}

// Passes over an unfinished segment, or over words that have no header yet.
static void skip_hole(struct decoder *decoder, struct stream *stream, uint64_t *chunk,
                      const struct segment *segment) {
    struct hole hole = {chunk + stream->position, chunk + stream->position + 1};
    if (segment)
        hole.end += segment_words(segment);
    else if (*hole.start >> 32 && !is_header(decoder, *hole.start))
        decoder->damaged_words++;
    bool is_last = stream->ended && stream->slot->opened - stream->consumed == 1;
    size_t gap = 0;
    while (!segment && hole.end < chunk + CHUNK_WORDS && !is_header(decoder, *hole.end) &&
           gap < LONGEST_GAP)
        gap = *hole.end++ || !is_last ? 0 : gap + 1;
    stream->position = gap < LONGEST_GAP ? (uint32_t)(hole.end - chunk) : CHUNK_WORDS;
    if (take_hole(decoder, stream, hole) || stream->ended)
        return;
    stream->has_holes = true;
    llscope_error *error = PUSH(stream->holes, hole);
    if (error)
        error_keep_first(&decoder->error, error);
}

// A call that is taken late cannot be nested, so the signal handler that interrupted it gets as
// long to finish as the writer can go on without waiting.
static bool awaits_call(struct arena_view view, const struct stream *stream, uint64_t header) {
    return !(header >> 32) && view.arena->traces_calls && !stream->ended && !stream->hurried &&
           stream->slot->opened - stream->consumed < CHUNK_RING;
}

// Analyses up to the first ticket that is not before `limit`. True when it stopped at one, which
// is then `next_ticket`; false when the writer has finished no more.
static bool advance(struct decoder *decoder, struct arena_view view, struct stream *stream,
                    uint32_t limit) {
    for (uint64_t *chunk; (chunk = current_chunk(view, stream));) {
        bool sealed = is_sealed(stream);
        if (stream->position >= CHUNK_WORDS) {
            if (!sealed)
                return false;
            release_chunk(decoder, stream, chunk);
            continue;
        }
        uint64_t header = __atomic_load_n(&chunk[stream->position], __ATOMIC_ACQUIRE);
        const struct segment *segment = decoder_segment(decoder, header);
        bool marked = is_step(header) ? header >> 32 == CLOCK_STEP : header >> 63;
        stream->next_ticket = (uint32_t)header;
        // A marked header that is not known yet comes with a later unit, unless it is damage.
        if (marked && !ticket_before(stream->next_ticket, limit) &&
            ticket_before(stream->next_ticket, view.arena->ticket + 2))
            return true;
        uint64_t *at = chunk + stream->position;
        uint64_t *stop = decoder_take(decoder, &stream->thread, at, chunk + CHUNK_WORDS, limit);
        stream->position = (uint32_t)(stop - chunk);
        if (stop != at || header != __atomic_load_n(at, __ATOMIC_ACQUIRE))
            continue;
        if (!sealed || awaits_call(view, stream, header))
            return false;
        skip_hole(decoder, stream, chunk, segment);
    }
    return false;
}

static void sift_down(struct stream **heap, size_t count, size_t at) {
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count &&
            ticket_before(heap[child + 1]->next_ticket, heap[child]->next_ticket))
            child++;
        if (!ticket_before(heap[child]->next_ticket, heap[at]->next_ticket))
            return;
        struct stream *held = heap[at];
        heap[at] = heap[child];
        heap[child] = held;
    }
}

static bool has_work(struct decoder *decoder, struct arena_view view, struct stream *stream,
                     uint32_t until, uint32_t limit) {
    bool stopped_at_ticket = advance(decoder, view, stream, until);
    decoder_flush(decoder, &stream->thread);
    if (!stopped_at_ticket && stream->ended && stream->on_drained && stream_is_drained(stream))
        stream->on_drained(stream);
    return stopped_at_ticket && ticket_before(stream->next_ticket, limit);
}

void streams_merge(struct decoder *decoder, struct arena_view view, struct stream **streams,
                   size_t count, uint32_t limit) {
    const uint32_t long_ago = limit - (1U << 30);
    size_t ready = 0;
    for (size_t i = 0; i < count; i++)
        if (has_work(decoder, view, streams[i], long_ago, limit))
            streams[ready++] = streams[i];
    for (size_t i = ready / 2; i--;)
        sift_down(streams, ready, i);
    while (ready) {
        uint32_t until = limit;
        for (size_t child = 1; child <= 2 && child < ready; child++)
            if (ticket_before(streams[child]->next_ticket, until))
                until = streams[child]->next_ticket + 1;
        if (!has_work(decoder, view, streams[0], until, limit))
            streams[0] = streams[--ready];
        sift_down(streams, ready, 0);
    }
}

bool stream_is_drained(const struct stream *stream) {
    uint32_t ahead = stream->slot->opened - stream->consumed;
    return !ahead || ahead > CHUNK_RING;
}

void stream_finish(struct decoder *decoder, struct stream *stream) {
    revisit_holes(decoder, stream);
    FOR_EACH (hole, stream->holes)
        if (stream_is_drained(stream))
            arena_discard(chunk_of(hole->start), CHUNK_SPAN);
    tracer_end_thread(&stream->thread.trace);
    decoder_settle(decoder, &stream->thread);
    decoder_end_thread(decoder, &stream->thread);
}

void stream_free(struct stream *stream) {
    array_free(&stream->holes);
    decoded_thread_free(&stream->thread);
}
