// Each of the decoder's loops, against counting the words that were written.
#include "check.h"

#include "reader/locality/decoder.h"

#include <string.h>

enum { SEGMENTS = 12, LINES = 3000, BASE = 1 << 20 };

static const uint32_t lengths[SEGMENTS] = {1, 2, 3, 4, 7, 8, 9, 16, 31, 32, 33, 200};

static struct unit *make_unit(void) {
    struct unit *unit = NULL;
    OK(unit_create(&unit));
    unit->header.segment_base = FIRST_SEGMENT;
    for (size_t i = 0; i < SEGMENTS; i++) {
        UNIT_ADD(unit, segments, {unit->sites.count, lengths[i]});
        for (uint32_t site = 0; site < lengths[i]; site++)
            UNIT_ADD(unit, sites, {.kind = site % 3 ? SITE_READ : SITE_WRITE, .bytes = 8});
    }
    OK(unit_check(unit));
    return unit;
}

struct counts {
    uint64_t accesses[512], touches[512], cold[512];
};

static void count_tallies(const struct thread_tallies *tallies, struct counts *counts) {
    FOR_CELLS (cell, &tallies->accesses)
        counts->accesses[tally_site(cell)] += cell->count;
    FOR_CELLS (cell, &tallies->touches) {
        counts->touches[tally_site(cell)] += cell->count;
        counts->cold[tally_site(cell)] += tally_bin(cell) == BIN_COLD ? cell->count : 0;
    }
}

static void check_decoder(struct decoder_options options, uint32_t threads) {
    SCOPED_UNIT struct unit *unit = make_unit();
    struct decoder decoder = {0};
    struct thread_tallies tallies = {0};
    struct decoded_thread thread = {.tallies = &tallies};
    OK(decoder_init(&decoder, options));
    OK(decoder_add_unit(&decoder, unit));
    OK(decoder_space(&decoder, 0, &thread.space));
    thread.space->thread_count = threads;
    struct counts expected = {0};
    struct counts found = {0};
    bool touched[LINES] = {0};
    uint64_t seed = 11;
    for (int chunk = 0; chunk < 20; chunk++) {
        static uint64_t words[CHUNK_SPAN / 8 + 8];
        uint64_t *at = memset(words, 0, sizeof words);
        while (at < words + CHUNK_WORDS) {
            uint32_t row = 1 + pick(&seed, SEGMENTS);
            *at++ = (uint64_t)SEGMENT_CODE(FIRST_SEGMENT + row, lengths[row - 1]) << 32;
            for (uint32_t i = 0, site = unit->segments.items[row].first_site; i < lengths[row - 1];
                 i++, site++) {
                uint32_t line = pick(&seed, LINES);
                *at++ = (BASE + line) * 64UL + pick(&seed, 57);
                bool sampled = decoder_samples(&decoder, BASE + line);
                expected.accesses[site] += options.sample_lines > 1;
                expected.touches[site] += sampled;
                expected.cold[site] += sampled && !touched[line];
                touched[line] = true;
            }
        }
        CHECK(decoder_take(&decoder, &thread, words, words + CHUNK_WORDS, 1) == at);
    }
    decoder_settle(&decoder, &thread);
    OK(decoder.error);
    count_tallies(&tallies, &found);
    assert_memory_equal(&found, &expected, sizeof found);
    decoder_free(&decoder);
    decoded_thread_free(&thread);
    tallies_apply(&tallies, tally_free);
}

TEST(every_loop_takes_every_word) {
    for (uint32_t variant = 0; variant < 8; variant++)
        check_decoder((struct decoder_options){64, variant & 1 ? 5 : 1, variant & 2},
                      variant & 4 ? 2 : 1);
}

RUN_TESTS(cmocka_unit_test(every_loop_takes_every_word))
