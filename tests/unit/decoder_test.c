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

enum { MIXED_SEGMENTS = 40, MOST_SITES = 6, VARIABLES = 5, SPAN = 3 * 4096, MOST_BYTES = 300 };

static struct unit *make_mixed_unit(uint64_t *seed) {
    static const uint32_t kinds[] = {SITE_READ, SITE_READ, SITE_WRITE, SITE_BIRTH, SITE_DEATH};
    static const uint32_t sizes[] = {1, 4, 8, 16, 64, 100};
    struct unit *unit = NULL;
    OK(unit_create(&unit));
    unit->header.segment_base = FIRST_SEGMENT;
    for (uint32_t line = 1; line <= VARIABLES; line++)
        UNIT_ADD(unit, variables, {.line = line});
    for (size_t i = 0; i < MIXED_SEGMENTS; i++) {
        uint32_t count = 1 + pick(seed, MOST_SITES);
        UNIT_ADD(unit, segments, {unit->sites.count, count});
        while (count--) {
            struct unit_site site = {.kind = kinds[pick(seed, LENGTH(kinds))]};
            site.shape = pick(seed, 5) ? SHAPE_FIXED : SHAPE_RANGE;
            site.bytes = sizes[pick(seed, LENGTH(sizes))];
            site.variable = 1 + pick(seed, VARIABLES);
            UNIT_ADD(unit, sites, site);
        }
    }
    return unit;
}

// By site, and by the line of the variable that has an access's first byte.
struct owned_counts {
    uint64_t touches[MIXED_SEGMENTS * MOST_SITES + 1][VARIABLES + 1];
    uint64_t bytes[MIXED_SEGMENTS * MOST_SITES + 1][VARIABLES + 1];
    uint64_t births[VARIABLES + 1];
};

static uint64_t *write_site(uint64_t *at, const struct unit *unit, uint32_t row, uint8_t *owners,
                            struct owned_counts *expected, uint64_t *seed) {
    const struct unit_site *site = &unit->sites.items[row];
    const bool is_range = site->shape == SHAPE_RANGE;
    const uint32_t bytes = is_range ? pick(seed, MOST_BYTES) : site->bytes;
    const uint32_t offset = pick(seed, SPAN - MOST_BYTES) & -(pick(seed, 4) ? 8U : 1U);
    *at++ = (BASE + offset) | (is_range ? WORD_MARK : 0);
    if (is_range)
        *at++ = bytes + 1;
    if (site->kind >= SITE_BIRTH) {
        memset(owners + offset, site->kind == SITE_BIRTH ? (int)site->variable : 0, bytes);
        expected->births[site->variable] += site->kind == SITE_BIRTH;
    } else if (bytes) {
        expected->touches[row][owners[offset]] += (offset + bytes - 1) / 64 - offset / 64 + 1;
        expected->bytes[row][owners[offset]] += bytes;
    }
    return at;
}

static void count_by_owner(const struct decoder *decoder, const struct unit *unit,
                           const struct thread_tallies *tallies, struct owned_counts *counts) {
    const struct object *objects = decoder->objects.objects.items;
    FOR_CELLS (cell, &tallies->accesses)
        counts->bytes[tally_site(cell)][objects[tally_owner(cell) >> OWNER_SHIFT].line] +=
            cell->sum;
    FOR_CELLS (cell, &tallies->touches) {
        const uint32_t site = tally_site(cell);
        const uint32_t variable = objects[tally_owner(cell) >> OWNER_SHIFT].line;
        counts->touches[site][variable] += cell->count;
        if (tally_owner(cell) & OWNER_WHOLE)
            counts->bytes[site][variable] += cell->count * unit->sites.items[site].bytes;
    }
    FOR_EACH (object, decoder->objects.objects)
        counts->births[object->line] += object->allocations;
}

static void check_owners(bool portable, uint64_t seed) {
    SCOPED_UNIT struct unit *unit = make_mixed_unit(&seed);
    struct decoder decoder = {0};
    struct thread_tallies tallies = {0};
    struct decoded_thread thread = {.tallies = &tallies};
    OK(decoder_init(&decoder, (struct decoder_options){64, 1, portable}));
    OK(decoder_add_unit(&decoder, unit));
    struct owned_counts expected = {0};
    struct owned_counts found = {0};
    uint8_t owners[SPAN] = {0};
    for (int chunk = 0; chunk < 40; chunk++) {
        static uint64_t words[CHUNK_SPAN / 8];
        uint64_t *at = memset(words, 0, sizeof words);
        while (at < words + CHUNK_WORDS) {
            const uint32_t row = 1 + pick(&seed, MIXED_SEGMENTS);
            const struct unit_segment segment = unit->segments.items[row];
            uint64_t *header = at++;
            for (uint32_t i = 0; i < segment.site_count; i++)
                at = write_site(at, unit, segment.first_site + i, owners, &expected, &seed);
            *header = (uint64_t)SEGMENT_CODE(FIRST_SEGMENT + row, at - header - 1) << 32;
        }
        CHECK(decoder_take(&decoder, &thread, words, words + CHUNK_WORDS, 1) == at);
    }
    decoder_settle(&decoder, &thread);
    OK(decoder.error);
    count_by_owner(&decoder, unit, &tallies, &found);
    assert_memory_equal(&found, &expected, sizeof found);
    decoder_free(&decoder);
    decoded_thread_free(&thread);
    tallies_apply(&tallies, tally_free);
}

TEST(accesses_of_every_size_belong_to_the_variables_alive_then) {
    for (uint64_t seed = 0; seed < 4; seed++)
        check_owners(seed % 2, seed);
}

RUN_TESTS(cmocka_unit_test(every_loop_takes_every_word),
          cmocka_unit_test(accesses_of_every_size_belong_to_the_variables_alive_then))
