// The cached cells of eight touches at once, with AVX2. reader/locality/tally_cache.h has their
// form.
#include "reader/arch.h"
#include "reader/locality/deaths.h"
#include "reader/locality/tally_cache.h"

typedef uint32_t eight __attribute__((vector_size(32)));

FOR_VECTORS HOT __m256 load(const void *from) {
    return _mm256_loadu_ps(from);
}

// From two places, a half each.
FOR_VECTORS HOT __m256 load_two(const void *low, const void *high) {
    return _mm256_loadu2_m128(high, low);
}

// Into words, in the order 0, 1, 4, 5, 2, 3, 6, 7.
FOR_VECTORS HOT void store_pairs(uint64_t *words, eight low, eight high) {
    _mm256_store_si256((__m256i *)words, _mm256_unpacklo_epi32((__m256i)low, (__m256i)high));
    _mm256_store_si256((__m256i *)words + 1, _mm256_unpackhi_epi32((__m256i)low, (__m256i)high));
}

// What eight touches add to which cells.
struct additions {
    alignas(32) uint64_t keys[8], amounts[8];
    uint32_t offsets[8]; // in bytes
};

_Static_assert(SITE_MISSED == 1U << (32 - CACHED_CELL_BITS + REST_MISSED_SHIFT),
               "a site's marks lie where a hash takes them");

FOR_VECTORS HOT void find_cells(const struct touch *touches, const struct results *results,
                                size_t i, struct additions *additions) {
    const struct touch *at = touches + i;
    __m256 first = _mm256_unpackhi_ps(load_two(at, at + 4), load_two(at + 1, at + 5));
    __m256 second = _mm256_unpackhi_ps(load_two(at + 2, at + 6), load_two(at + 3, at + 7));
    eight owners = (eight)_mm256_shuffle_ps(first, second, 0x44);
    eight marked_sites = (eight)_mm256_shuffle_ps(first, second, 0xee);
    eight sites = marked_sites % SITE_MISSED;
    const struct line *last = results->last + i;
    eight last_sites =
        (eight)_mm256_shuffle_ps(load_two(last, last + 4), load_two(last + 2, last + 6), 0xdd);
    eight low = sites | last_sites << KEY_SITE_BITS;
    eight high = last_sites >> (32 - KEY_SITE_BITS) | owners << (32 - KEY_OWNER_BITS);
    eight rest =
        (eight)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(results->zeros + i)));
    // The rest is added while the hash still has its low bits, so that the sum wraps around.
    eight hash = low * KEY_LOW_MULTIPLIER + high * KEY_HIGH_MULTIPLIER +
                 (rest << (32 - CACHED_CELL_BITS)) + (marked_sites ^ sites);
    eight offsets = (hash >> (32 - CACHED_CELL_BITS)) * (uint32_t)sizeof(struct cached_cell);
    store_pairs(additions->keys, low, high);
    store_pairs(additions->amounts, (eight)load(results->gaps + i),
                (eight){0} + (uint32_t)(ONE_CACHED_TOUCH >> 32));
    _mm256_store_si256((__m256i *)additions->offsets,
                       _mm256_permute4x64_epi64((__m256i)offsets, 0xd8));
}

// Vectors find the cells of later touches while the other units count in those of earlier ones.
FOR_VECTORS void arch_count_in_cache(struct tally_cache *cache, struct tally *tally,
                                     const struct touch *touches, const struct results *results,
                                     size_t count) {
    enum { AHEAD = 3 * 8 };
    struct additions all[TOUCHES_AT_ONCE / 8];
    for (size_t i = 0; i < MIN_OF(AHEAD, count); i += 8)
        find_cells(touches, results, i, &all[i / 8]);
    const struct additions *next = all;
    for (size_t i = AHEAD; i < count + AHEAD; i += 8, next++) {
        if (i < count)
            find_cells(touches, results, i, &all[i / 8]);
#pragma unroll
        for (size_t k = 0; k < 8; k++)
            tally_cache_add(cache, tally, (struct cached_cell *)((char *)cache + next->offsets[k]),
                            &next->keys[k], &next->amounts[k]);
    }
}
