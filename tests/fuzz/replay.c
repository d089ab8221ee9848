// Runs a fuzz target on each of its seeds, and on seeded changes to them.
#include "fuzz.h"

#include "../unit/check.h"

enum { CHANGES = 150 };

static unsigned seed_count;

// In a block of its own, so that a sanitizer sees a read past the end.
static void run_changed(const void *bytes, size_t size, uint64_t *seed, unsigned changes) {
    SCOPED_FREE uint8_t *copy = malloc(size);
    CHECK(copy);
    memcpy(copy, bytes, size);
    for (unsigned i = 0; i < changes; i++)
        copy[pick(seed, size)] = (uint8_t)(pick(seed, 2) ? pick(seed, 256) : pick(seed, 3) - 1);
    LLVMFuzzerTestOneInput(copy, size);
}

static void run_seed(const void *bytes, size_t size) {
    uint64_t seed = ++seed_count;
    run_changed(bytes, size, &seed, 0);
    for (unsigned i = 0; i < CHANGES; i++)
        run_changed(bytes, i % 8 ? size : 1 + pick(&seed, size), &seed, 1 + i % 4);
}

TEST(seeds_and_changes_to_them) {
    make_seeds(run_seed);
    CHECK(seed_count);
}

RUN_TESTS(cmocka_unit_test(seeds_and_changes_to_them))
