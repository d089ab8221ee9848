// Plays a writer, to put a stream's words where a real program puts them only by chance.
#include "check.h"

#include "reader/locality/stream.h"

#include <string.h>
#include <sys/mman.h>

enum { CHUNK_ALIGNMENT = 2 * CHUNK_BYTES, CHUNKS = 3 };

struct play {
    char *mapping;
    struct arena_view view;
    struct decoder decoder;
    struct tracer tracer;
    struct thread_tallies tallies;
    struct stream stream;
};

static uint64_t chunk_offset(size_t chunk) {
    return (sizeof(struct arena) / CHUNK_ALIGNMENT + 1 + chunk) * CHUNK_ALIGNMENT;
}

static struct play *begin_play(void) {
    struct play *play = calloc(1, sizeof *play);
    CHECK(play);
    play->mapping = mmap(NULL, chunk_offset(CHUNKS + 1), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(play->mapping != MAP_FAILED);
    char *start = play->mapping + -(uintptr_t)play->mapping % CHUNK_ALIGNMENT;
    play->view = (struct arena_view){.arena = (struct arena *)start, .size = chunk_offset(CHUNKS)};
    OK(tracer_init(&play->tracer, false, false, 0));
    OK(decoder_init(&play->decoder, (struct decoder_options){64, 1}));
    play->stream.slot = &play->view.arena->slots[0];
    play->stream.thread.tallies = &play->tallies;
    play->stream.thread.trace.tracer = &play->tracer;
    return play;
}

static void end_play(struct play *play) {
    OK(play->decoder.error);
    decoder_free(&play->decoder);
    stream_free(&play->stream);
    tracer_free(&play->tracer);
    munmap(play->mapping, chunk_offset(CHUNKS + 1));
    free(play);
}

static uint64_t *open_chunk(struct play *play) {
    struct thread_slot *slot = play->stream.slot;
    slot->chunks[slot->opened] = chunk_offset(slot->opened);
    return arena_at(play->view.arena, chunk_offset(slot->opened++));
}

// With events that change nothing.
static void fill(uint64_t *at, const uint64_t *end) {
    for (; at < end; at += 1 + EVENT_WORDS) {
        at[0] = (uint64_t)SEGMENT_CODE(EVENT_WIDEN, EVENT_WORDS) << 32;
        at[1] = at[2] = at[3] = WORD_MARK | 64;
    }
}

static void read_stream(struct play *play) {
    streams_merge(&play->decoder, play->view, (struct stream *[]){&play->stream}, 1, 2);
}

TEST(a_chunk_goes_back_as_zeros) {
    static const uint64_t zeros[CHUNK_SPAN / 8];
    struct play *play = begin_play();
    uint64_t *chunk = open_chunk(play);
    fill(chunk, chunk + CHUNK_WORDS);
    read_stream(play);
    assert_int_equal(play->stream.slot->consumed, 0);
    open_chunk(play);
    read_stream(play);
    assert_int_equal(play->stream.slot->consumed, 1);
    assert_int_equal(play->stream.slot->chunks[0], chunk_offset(0));
    assert_memory_equal(chunk, zeros, sizeof zeros);
    end_play(play);
}

// A handler interrupts a probe that has reserved a clock and a call, and seals the chunk.
TEST(a_late_step_past_the_end_of_its_chunk_is_lost_once) {
    for (size_t inside = 1; inside <= 3; inside++) {
        struct play *play = begin_play();
        uint64_t *chunk = open_chunk(play);
        uint64_t *clock = chunk + CHUNK_WORDS - inside;
        // A word before the clock never comes, so the hole is looked at again and again.
        fill(chunk, chunk + CHUNK_WORDS - 4);
        uint64_t *next = open_chunk(play);
        read_stream(play);
        assert_int_equal(play->stream.slot->chunks[0], 0);
        clock[2] = (uint64_t)(STEP_MARK | 5 << STEP_BITS | STEP_CALL) << 32 | 1;
        clock[1] = 1;
        clock[0] = (uint64_t)CLOCK_STEP << 32;
        fill(next, next + CHUNK_WORDS);
        open_chunk(play);
        read_stream(play);
        assert_int_equal(play->tracer.lost_calls, 1);
        stream_finish(&play->decoder, &play->stream);
        assert_int_equal(play->tracer.lost_calls, 1);
        end_play(play);
    }
}

RUN_TESTS(cmocka_unit_test(a_chunk_goes_back_as_zeros),
          cmocka_unit_test(a_late_step_past_the_end_of_its_chunk_is_lost_once))
