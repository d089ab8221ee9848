// The writers of shared lines, against a table of every thread's writes to every line.
#include "check.h"
#include "reader/arch.h"

#include "reader/locality/space.h"

#include <string.h>

enum { THREADS = 4, LINES = 600, SITES = 30, OBJECTS = 3, MOST_LIVES = 20000 };

struct naive_writer {
    uint64_t count, mask;
    uint32_t length;
    uint32_t listed[MAX_WRITER_SITES + 1]; // a site times OBJECTS, and an object; 0 for the rest
};

// A line, from one time that it is forgotten to the next.
struct naive_line {
    uint64_t line;
    bool is_shared;
    struct naive_writer writers[THREADS];
};

struct naive {
    struct naive_line all[MOST_LIVES], *present[LINES], *shared[MOST_LIVES];
    size_t count, shared_count;
};

// The pages of some lines compete for a place in the cache.
static uint64_t line_at(uint32_t index) {
    return index % 200 + (uint64_t)index / 200 * (1 << 24);
}

static void write_naively(struct naive *naive, uint32_t index, uint32_t thread, uint32_t listed,
                          uint64_t mask) {
    if (!naive->present[index]) {
        CHECK(naive->count < MOST_LIVES);
        naive->present[index] = &naive->all[naive->count++];
        naive->present[index]->line = line_at(index);
    }
    struct naive_line *line = naive->present[index];
    for (uint32_t other = 0; other < THREADS && !line->is_shared; other++)
        if ((line->is_shared = other != thread && line->writers[other].count))
            naive->shared[naive->shared_count++] = line;
    struct naive_writer *writer = &line->writers[thread];
    writer->count++;
    writer->mask |= mask;
    for (uint32_t i = 0; i < writer->length; i++)
        if (writer->listed[i] == listed)
            return;
    if (writer->length < MAX_WRITER_SITES)
        writer->listed[writer->length++] = listed;
    else
        writer->length = MAX_WRITER_SITES + 1;
}

static void compare(const struct sharing *sharing, const struct naive *naive) {
    assert_false(sharing->failed);
    assert_int_equal(sharing->lines.count, naive->shared_count);
    size_t writers = 0;
    for (size_t i = 0; i < naive->shared_count; i++) {
        assert_int_equal(sharing->lines.items[i], naive->shared[i]->line);
        for (size_t thread = 0; thread < THREADS; thread++)
            writers += naive->shared[i]->writers[thread].count > 0;
    }
    assert_int_equal(sharing->writers.count, writers);
    FOR_EACH (found, sharing->writers) {
        const struct writer_site *site = &sharing->sites.items[found->sites];
        const struct naive_writer *expected = &naive->shared[found->line]->writers[site->thread];
        assert_int_equal(found->count, expected->count);
        assert_int_equal(found->mask, expected->mask);
        assert_int_equal(site->length, expected->length);
        for (uint32_t i = expected->length; i--; site = &sharing->sites.items[site->earlier])
            assert_int_equal(site->site * OBJECTS + site->object, expected->listed[i]);
    }
}

static void check_sharing(bool portable, uint64_t seed) {
    SCOPED_FREE struct naive *naive = calloc(1, sizeof *naive);
    CHECK(naive);
    SCOPED(object_table_free) struct object_table objects = {0};
    OK(EXTEND(objects.objects, OBJECTS));
    SCOPED(sharing_free) struct sharing sharing = {0};
    for (int run = 1; run <= 1500; run++) {
        struct touch touches[700];
        const uint32_t count = pick(&seed, run % 2 ? LENGTH(touches) : 70);
        const uint32_t thread = pick(&seed, THREADS);
        const uint32_t sites = 1 + pick(&seed, run % 8 ? 3 : SITES);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t index = pick(&seed, run % 3 ? 5 : LINES / THREADS) * THREADS +
                             (pick(&seed, 50) ? thread : pick(&seed, THREADS));
            uint32_t first = pick(&seed, 64);
            uint32_t length = 1 + pick(&seed, pick(&seed, 20) ? 1 : 64 - first);
            uint32_t object = pick(&seed, OBJECTS);
            uint32_t marks = OWNER_READ | (pick(&seed, 3) ? 0 : OWNER_WRITES);
            touches[i] = (struct touch){touch_place(line_at(index), first, length),
                                        object << OWNER_SHIFT | marks, 1 + pick(&seed, sites)};
            if (marks & OWNER_WRITES)
                write_naively(naive, index, thread, touches[i].site * OBJECTS + object,
                              UINT64_MAX >> (64 - length) << first);
        }
        sharing_take(&sharing, (struct thread_writes){touches, count, thread, &objects, portable});
        if (run % 50 == 0) {
            uint32_t first = pick(&seed, LINES);
            uint32_t end = first + pick(&seed, LINES - first);
            sharing_forget(&sharing, line_at(first), line_at(end));
            for (uint32_t index = first; index < end; index++)
                naive->present[index] = NULL;
        }
        if (run % 170 == 0) {
            sharing_settle(&sharing);
            compare(&sharing, naive);
        }
    }
    sharing_finish(&sharing);
    CHECK(naive->shared_count > 100 && naive->shared_count < naive->count);
    compare(&sharing, naive);
}

TEST(shared_lines_equal_a_table_of_all_writes) {
    for (int portable = !arch_has_vectors(); portable <= 1; portable++)
        for (uint64_t seed = 1; seed <= 3; seed++)
            check_sharing(portable, seed);
}

RUN_TESTS(cmocka_unit_test(shared_lines_equal_a_table_of_all_writes))
