// The cached cells of eight touches at once, with AVX2. reader/locality/tally_cache.h has their
// form.
#include "reader/locality/vector_cells.h"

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

FOR_VECTORS HOT void find_cells(const struct touch *touches, const struct results *results,
                                size_t i, struct additions *additions) {
    const struct touch *at = touches + i;
    __m256 first = _mm256_unpackhi_ps(load_two(at, at + 4), load_two(at + 1, at + 5));
    __m256 second = _mm256_unpackhi_ps(load_two(at + 2, at + 6), load_two(at + 3, at + 7));
    eight owners = (eight)_mm256_shuffle_ps(first, second, 0x44);
    eight marked_sites = (eight)_mm256_shuffle_ps(first, second, 0xee);
    const struct line *last = results->last + i;
    eight last_sites =
        (eight)_mm256_shuffle_ps(load_two(last, last + 4), load_two(last + 2, last + 6), 0xdd);
    eight rest =
        (eight)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(results->zeros + i)));
    const struct eight_cells cells = cells_of(owners, marked_sites, last_sites, rest);
    store_pairs(additions->keys, cells.low, cells.high);
    store_pairs(additions->amounts, (eight)load(results->gaps + i),
                (eight){0} + (uint32_t)(ONE_CACHED_TOUCH >> 32));
    _mm256_store_si256((__m256i *)additions->offsets,
                       _mm256_permute4x64_epi64((__m256i)cells.offsets, 0xd8));
}

FOR_VECTORS void arch_count_in_cache(struct tally_cache *cache, struct tally *tally,
                                     const struct touch *touches, const struct results *results,
                                     size_t count) {
    count_in_cache(cache, tally, touches, results, count);
}
