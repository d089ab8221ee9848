#include "check.h"
#include "reader/arch.h"

#include "reader/locality/owners.h"
#include "reader/locality/pipeline.h"
#include "reader/locality/space.h"

#include <string.h>

struct lru_entry {
    uint64_t line, time;
    uint32_t site;
};

struct naive_lru {
    struct lru_entry stack[4096];
    size_t count;
    uint64_t time;
};

enum { SITES = 12, BINS = 64 };

// By site, the line's last site, and bin.
struct expected {
    uint64_t counts[SITES + 1][SITES + 1][BINS], gaps[SITES + 1][SITES + 1][BINS];
};

static void naive_touch(struct naive_lru *lru, struct touch touch, uint32_t scale,
                        struct expected *expected) {
    size_t distance = 0;
    while (distance < lru->count && lru->stack[distance].line != touch_line(touch))
        distance++;
    if (distance < lru->count) {
        uint32_t bin = 0;
        while (distance * scale >> bin)
            bin++;
        struct lru_entry last = lru->stack[distance];
        expected->counts[touch.site][last.site][bin]++;
        expected->gaps[touch.site][last.site][bin] += lru->time - last.time - 1;
    } else {
        expected->counts[touch.site][0][BIN_COLD]++;
        lru->count++;
    }
    memmove(lru->stack + 1, lru->stack, distance * sizeof *lru->stack);
    lru->stack[0] = (struct lru_entry){touch_line(touch), lru->time++, touch.site};
}

static void check_tally(const struct tally *tally, const struct expected *expected,
                        uint64_t total) {
    FOR_CELLS (cell, tally) {
        uint32_t bin = tally_bin(cell);
        assert_int_equal(cell->count,
                         expected->counts[tally_site(cell)][tally_last_site(cell)][bin]);
        if (bin != BIN_COLD)
            assert_int_equal(cell->sum,
                             expected->gaps[tally_site(cell)][tally_last_site(cell)][bin]);
        total -= cell->count;
    }
    assert_int_equal(total, 0);
}

// Rare visits to the largest set reach back over closed blocks of stamps, and over renumbering.
static void check_engine(struct reuse_options options, uint64_t seed) {
    static const uint32_t working_sets[] = {1, 2, 9, 70, 130, 600, 4000};
    static struct naive_lru lru;
    static struct expected expected;
    lru.count = lru.time = 0;
    memset(&expected, 0, sizeof expected);
    struct thread_tallies tallies = {0};
    SCOPED(pipeline_free) struct pipeline pipeline;
    struct reuse_engine *engine = NULL;
    OK(pipeline_init(&pipeline));
    OK(reuse_create(options, &engine));
    uint64_t spread = seed % 2 ? 1 : 3;
    for (int run = 1; run <= 2400; run++) {
        uint32_t count = 1 + pick(&seed, 512);
        uint32_t lines = working_sets[pick(&seed, LENGTH(working_sets) - (run % 16 != 0))];
        for (size_t i = 0; i < count; i++) {
            *pipeline.next =
                (struct touch){pick(&seed, lines) * spread, .site = 1 + pick(&seed, SITES)};
            naive_touch(&lru, *pipeline.next++, MAX_OF(options.scale, 1), &expected);
        }
        OK(pipeline_commit(&pipeline, (struct touch_sink){engine, &tallies},
                           pipeline.end - pipeline.next < 512));
        if (run > 20 && run % 400)
            continue;
        OK(pipeline_drain(&pipeline));
        check_tally(&tallies.touches, &expected, lru.time);
    }
    reuse_destroy(engine);
    tallies_apply(&tallies, tally_free);
}

TEST(reuse_equals_a_naive_stack_on_every_path) {
    for (int portable = !arch_has_vectors(); portable <= 1; portable++) {
        check_engine((struct reuse_options){portable, .min_stamps = 1}, 1); // renumbers often
        check_engine((struct reuse_options){portable}, 2);
        check_engine((struct reuse_options){portable, .scale = 10, .min_stamps = 500000}, 3);
    }
}

TEST(owners_equal_a_byte_array) {
    enum { SPAN = 12 << 20 };
    const uint64_t base = 0x7f0000000000;
    uint64_t seed = 3;
    SCOPED_FREE uint8_t *expected = calloc(SPAN, 1);
    SCOPED_FREE struct owners *owners = calloc(2, sizeof *owners);
    CHECK(expected && owners);
    owners_init(&owners[0]);
    owners_init(&owners[1]);
    for (int turn = 0; turn < 3000; turn++) {
        static const uint32_t sizes[] = {4, 100, 100, 100, 100, 9000, 9000, 8 << 20};
        uint32_t alignment = 1U << pick(&seed, 13);
        uint32_t size = pick(&seed, sizes[pick(&seed, LENGTH(sizes) - (turn % 8 != 0))]) /
                        alignment * alignment;
        uint32_t start = pick(&seed, turn % 2 ? 50000 : SPAN - size) / alignment * alignment;
        uint8_t owner = (uint8_t)pick(&seed, 5);
        owners_set(owners, base + start, base + start + size, owner);
        memset(expected + start, owner, size);
        uint32_t probes[] = {start, start + size, start - (start > 0), start + size / 2,
                             pick(&seed, SPAN)};
        if (size < 10000) {
            uint32_t from = start - MIN_OF(start, 5000);
            uint32_t marked = from;
            for (uint32_t at = from; at < start + size; at += 1024)
                (void)owners_cell(owners, base + at);
            while (marked < start + size && !(expected[marked] & 4))
                marked++;
            assert_int_equal(owners_first_marked(owners, base + from, base + start + size, 4),
                             base + marked);
        }
        for (size_t i = 0; i < LENGTH(probes); i++)
            assert_int_equal(*owners_cell(owners, base + probes[i]), expected[probes[i]]);
    }
    OK(owners_copy(&owners[1], &owners[0]));
    for (uint32_t at = 0; at < SPAN; at += 1 + pick(&seed, 500))
        assert_int_equal(*owners_cell(&owners[1], base + at), expected[at]);
    owners_free(&owners[0]);
    owners_free(&owners[1]);
}

enum { SPACES = 5, LOTS = 600, LOT_BYTES = 1 << 10, KINDS = 4 };

struct naive_space {
    struct address_space *space;
    uint8_t objects[LOTS];
    bool inherited[LOTS], read[LOTS];
};

static void fork_naively(struct naive_space *child, const struct naive_space *parent,
                         struct object_table *table, uint64_t unread[KINDS + 1]) {
    space_count_unread(child->space, true);
    space_destroy(child->space);
    for (size_t i = 0; i < LOTS; i++)
        unread[child->objects[i]] += child->objects[i] && !child->inherited[i] && !child->read[i];
    *child = *parent;
    memset(child->inherited, true, sizeof child->inherited);
    OK(space_create(table, parent->space, false, &child->space));
}

// Odd lots hold a pool's blocks.
TEST(forked_spaces_equal_whole_copies) {
    SCOPED(object_table_free) struct object_table table = {0};
    OK(EXTEND(table.objects, KINDS + 1));
    static struct naive_space all[SPACES];
    for (size_t i = 0; i < SPACES; i++)
        OK(space_create(&table, NULL, false, &all[i].space));
    uint64_t live[KINDS + 1] = {0};
    uint64_t unread[KINDS + 1] = {0};
    uint64_t seed = 5;
    for (int turn = 0; turn < 100000; turn++) {
        struct naive_space *one = &all[pick(&seed, SPACES)];
        struct naive_space *other = &all[pick(&seed, SPACES)];
        uint32_t lot = pick(&seed, LOTS);
        uint64_t start = (lot + 1000UL) * LOT_BYTES;
        uint32_t *cell = owners_cell(&one->space->owners, start + 40);
        uint8_t object = one->objects[lot];
        assert_int_equal(*cell >> OWNER_SHIFT, object);
        uint32_t choice = pick(&seed, 200);
        if (!choice && other != one) {
            fork_naively(other, one, &table, unread);
        } else if (!object) {
            struct live_block block = {start, 48, 1 + pick(&seed, KINDS)};
            OK((lot % 2 ? space_pool_allocate : space_allocate)(one->space, block));
            live[one->objects[lot] = (uint8_t)block.object]++;
            one->inherited[lot] = one->read[lot] = false;
        } else if (choice < 50) {
            *cell |= OWNER_READ;
            one->read[lot] = true;
        } else {
            struct live_block freed =
                lot % 2 ? space_pool_free(one->space, start) : space_free(one->space, start, false);
            CHECK(freed.object == object && freed.size == 48);
            live[object] -= !one->inherited[lot];
            unread[object] += !one->inherited[lot] && !one->read[lot];
            one->objects[lot] = 0;
        }
    }
    for (size_t object = 1; object <= KINDS; object++) {
        assert_int_equal(table.objects.items[object].live_count, live[object]);
        assert_int_equal(table.objects.items[object].unread_count, unread[object]);
    }
    for (size_t i = 0; i < SPACES; i++)
        space_destroy(all[i].space);
}

RUN_TESTS(cmocka_unit_test(forked_spaces_equal_whole_copies),
          cmocka_unit_test(reuse_equals_a_naive_stack_on_every_path),
          cmocka_unit_test(owners_equal_a_byte_array))
