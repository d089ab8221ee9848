// The cached cells of eight touches at once, in pairs of Advanced SIMD registers.
#include "reader/locality/vector_cells.h"

HOT eight load(const void *from) {
    eight lanes;
    memcpy(&lanes, from, sizeof lanes);
    return lanes;
}

HOT eight even_lanes(eight first, eight second) {
    return __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14);
}

HOT eight odd_lanes(eight first, eight second) {
    return __builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15);
}

HOT void store_pairs(uint64_t *words, eight low, eight high) {
    eight first = __builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11);
    eight second = __builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15);
    memcpy(words, &first, sizeof first);
    memcpy(words + 4, &second, sizeof second);
}

// The owners and sites of four touches, in turn.
HOT eight actors_of(const struct touch *touches) {
    return __builtin_shufflevector(load(touches), load(touches + 2), 2, 3, 6, 7, 10, 11, 14, 15);
}

HOT void find_cells(const struct touch *touches, const struct results *results, size_t i,
                    struct additions *additions) {
    const eight first = actors_of(touches + i);
    const eight second = actors_of(touches + i + 4);
    const struct eight_cells cells =
        cells_of(even_lanes(first, second), odd_lanes(first, second),
                 odd_lanes(load(results->last + i), load(results->last + i + 4)),
                 __builtin_convertvector(vld1q_u16(results->zeros + i), eight));
    store_pairs(additions->keys, cells.low, cells.high);
    store_pairs(additions->amounts, load(results->gaps + i),
                (eight){0} + (uint32_t)(ONE_CACHED_TOUCH >> 32));
    memcpy(additions->offsets, &cells.offsets, sizeof additions->offsets);
}

void arch_count_in_cache(struct tally_cache *cache, struct tally *tally,
                         const struct touch *touches, const struct results *results, size_t count) {
    count_in_cache(cache, tally, touches, results, count);
}
