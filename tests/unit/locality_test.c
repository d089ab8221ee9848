#include "check.h"

#include "locality/owners.h"
#include "locality/reuse.h"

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

static struct reuse naive_touch(struct naive_lru *lru, struct touch touch) {
    size_t distance = 0;
    while (distance < lru->count && lru->stack[distance].line != touch.line)
        distance++;
    struct reuse result = {.bin = BIN_COLD};
    if (distance < lru->count) {
        result =
            (struct reuse){lru->time - lru->stack[distance].time - 1, lru->stack[distance].site};
        while (distance >> result.bin)
            result.bin++;
    } else {
        lru->count++;
    }
    memmove(lru->stack + 1, lru->stack, distance * sizeof *lru->stack);
    lru->stack[0] = (struct lru_entry){touch.line, lru->time++, touch.site};
    return result;
}

static void check_engine(enum reuse_path path, uint32_t min_stamps, uint64_t seed) {
    static const uint32_t working_sets[] = {1, 2, 9, 70, 130, 600, 4000};
    static struct naive_lru lru;
    lru.count = lru.time = 0;
    struct reuse_engine *engine = NULL;
    OK(reuse_create(path, min_stamps, &engine));
    uint64_t spread = seed % 2 ? 1 : 3;
    for (int batch = 0; batch < 1500; batch++) {
        struct touch touches[REUSE_BATCH];
        struct reuse results[REUSE_BATCH];
        size_t count = 1 + pick(&seed, REUSE_BATCH);
        uint32_t lines = working_sets[pick(&seed, LENGTH(working_sets) - (batch % 16 != 0))];
        for (size_t i = 0; i < count; i++)
            touches[i] = (struct touch){pick(&seed, lines) * spread, 1 + pick(&seed, 50)};
        OK(reuse_measure(engine, touches, count, results));
        for (size_t i = 0; i < count; i++) {
            struct reuse expected = naive_touch(&lru, touches[i]);
            assert_int_equal(results[i].bin, expected.bin);
            assert_int_equal(results[i].from, expected.from);
            CHECK(expected.bin == BIN_COLD || results[i].gap == expected.gap);
        }
    }
    reuse_destroy(engine);
}

TEST(reuse_equals_a_naive_stack_on_every_path) {
    for (enum reuse_path path = REUSE_PORTABLE; path <= REUSE_AVX2; path++) {
        if (!reuse_path_works(path))
            continue;
        check_engine(path, 1, 1); // renumbers often
        check_engine(path, 0, 2);
    }
}

TEST(owners_equal_a_byte_array) {
    enum { SPAN = 12 << 20 };
    const uint64_t base = 0x7f0000000000;
    uint64_t seed = 3;
    SCOPED_FREE uint8_t *expected = calloc(SPAN, 1);
    SCOPED_FREE struct owners *owners = calloc(2, sizeof *owners);
    CHECK(expected && owners);
    for (int step = 0; step < 3000; step++) {
        static const uint32_t sizes[] = {4, 100, 100, 100, 100, 9000, 9000, 8 << 20};
        uint32_t alignment = 1U << pick(&seed, 13);
        uint32_t size = pick(&seed, sizes[pick(&seed, LENGTH(sizes) - (step % 8 != 0))]) /
                        alignment * alignment;
        uint32_t start = pick(&seed, step % 2 ? 50000 : SPAN - size) / alignment * alignment;
        uint8_t owner = (uint8_t)pick(&seed, 5);
        owners_set(owners, base + start, base + start + size, owner);
        memset(expected + start, owner, size);
        uint32_t probes[] = {start, start + size, start - (start > 0), start + size / 2,
                             pick(&seed, SPAN)};
        for (size_t i = 0; i < LENGTH(probes); i++)
            assert_int_equal(owners_find(owners, base + probes[i]), expected[probes[i]]);
    }
    OK(owners_copy(&owners[1], &owners[0]));
    for (uint32_t at = 0; at < SPAN; at += 1 + pick(&seed, 500))
        assert_int_equal(owners_find(&owners[1], base + at), expected[at]);
    owners_free(&owners[0]);
    owners_free(&owners[1]);
}

RUN_TESTS(cmocka_unit_test(reuse_equals_a_naive_stack_on_every_path),
          cmocka_unit_test(owners_equal_a_byte_array))
