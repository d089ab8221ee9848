// The reuse distances of 64 touches at once, with AVX2. reader/locality/engine.h has the method.
#include "reader/locality/vector_distances.h"

#define VECTOR FOR_VECTORS HOT __m256i
#define BYTES(value) _mm256_set1_epi8((char)(value))
#define KEEP_VECTOR(value) __asm__("" : "+x"(value))
#define TABLE(...) _mm256_broadcastsi128_si256(_mm_setr_epi8(__VA_ARGS__))

VECTOR load(const void *from) {
    return _mm256_loadu_si256(from);
}

VECTOR high_nibbles(__m256i bytes) {
    return _mm256_srli_epi16(bytes, 4) & BYTES(15);
}

VECTOR count_in_bytes(__m256i bytes) {
    const __m256i counts = TABLE(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
    return _mm256_add_epi8(_mm256_shuffle_epi8(counts, bytes & BYTES(15)),
                           _mm256_shuffle_epi8(counts, high_nibbles(bytes)));
}

// For 32 touches, a byte each: 1 + the offset of its last stamp in the recent words, or 0 when that
// is older. `previous` has the stamps before those of the first eight. It also gives their gaps.
VECTOR offsets_of(const struct line *last, uint32_t base, __m256i previous, uint32_t *gaps) {
    __m256i parts[4];
    const __m256i before = _mm256_set1_epi32((int)base - 1);
    for (size_t i = 0; i < 4; i++, previous = _mm256_add_epi32(previous, _mm256_set1_epi32(8))) {
        __m256i stamps = _mm256_permute4x64_epi64(
            (__m256i)_mm256_shuffle_ps((__m256)load(last + 8 * i), (__m256)load(last + 8 * i + 4),
                                       0x88),
            0xd8);
        _mm256_storeu_si256((__m256i *)gaps + i, _mm256_sub_epi32(previous, stamps));
        parts[i] = _mm256_sub_epi32(_mm256_max_epu32(stamps, before), before);
    }
    __m256i bytes = _mm256_packus_epi16(_mm256_packus_epi32(parts[0], parts[1]),
                                        _mm256_packus_epi32(parts[2], parts[3]));
    // Each instruction worked within halves, which left four bytes from each of the two in turn.
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

// How many stamps after each offset were dead in the two full words.
VECTOR dead_before(const uint64_t *recent, __m256i offsets) {
    __m256i bits = _mm256_set_epi64x((long long)recent[1], (long long)recent[0],
                                     (long long)recent[1], (long long)recent[0]);
    __m256i later = _mm256_srli_si256(count_in_bytes(bits), 1);
    later = _mm256_add_epi8(later, _mm256_srli_si256(later, 1));
    later = _mm256_add_epi8(later, _mm256_srli_si256(later, 2));
    later = _mm256_add_epi8(later, _mm256_srli_si256(later, 4));
    later = _mm256_add_epi8(later, _mm256_srli_si256(later, 8));
    // An index with its top bit set gives 0.
    __m256i byte = (_mm256_srli_epi16(offsets, 3) & BYTES(15)) | (offsets & BYTES(0x80));
    __m256i from_bit = _mm256_shuffle_epi8(
        TABLE(-1, -2, -4, -8, -16, -32, -64, -128, 0, 0, 0, 0, 0, 0, 0, 0), offsets & BYTES(7));
    return _mm256_add_epi8(_mm256_shuffle_epi8(later, byte),
                           count_in_bytes(_mm256_shuffle_epi8(bits, byte) & from_bit));
}

// How many of the `reach` ranks before each of these 32 are greater, as a negative number.
VECTOR greater_before(const int8_t *ranks, size_t reach) {
    __m256i own = load(ranks);
    __m256i sums[2] = {0};
#pragma unroll 8
    for (size_t back = 1; back <= reach; back += 2) {
        sums[0] = _mm256_add_epi8(sums[0], _mm256_cmpgt_epi8(load(ranks - back), own));
        sums[1] = _mm256_add_epi8(sums[1], _mm256_cmpgt_epi8(load(ranks - back - 1), own));
    }
    return _mm256_add_epi8(sums[0], sums[1]);
}

VECTOR zeros_of_bytes(__m256i distances) {
    const __m256i low = TABLE(64, 63, 62, 62, 61, 61, 61, 61, 60, 60, 60, 60, 60, 60, 60, 60);
    const __m256i high = TABLE(64, 59, 58, 58, 57, 57, 57, 57, 56, 56, 56, 56, 56, 56, 56, 56);
    return _mm256_min_epu8(_mm256_shuffle_epi8(low, distances & BYTES(15)),
                           _mm256_shuffle_epi8(high, high_nibbles(distances)));
}

// Kills those of 64 stamps that lie in the recent words, which start at `base`.
FOR_VECTORS HOT void kill_recent(uint64_t *recent, const struct line *last, uint32_t base,
                                 const struct touch *coming) {
    __m256i killed[RECENT_WORDS] = {0};
    __m256i starts[RECENT_WORDS];
    for (uint32_t word = 0; word < RECENT_WORDS; word++) {
        starts[word] = _mm256_set1_epi64x(base + 64 * word);
        KEEP_VECTOR(starts[word]);
    }
    __m256i one = _mm256_set1_epi64x(1);
    KEEP_VECTOR(one);
#pragma unroll 4
    for (size_t i = 0; i < 64; i += 4) {
        __builtin_prefetch(coming + i);
        __m256i stamps = load(last + i) & _mm256_set1_epi64x(UINT32_MAX);
        // A shift by 64 or more gives 0.
        for (size_t word = 0; word < RECENT_WORDS; word++)
            killed[word] |= _mm256_sllv_epi64(one, stamps - starts[word]);
    }
    for (size_t word = 0; word < RECENT_WORDS; word++)
        recent[word] |= (uint64_t)__builtin_reduce_or(killed[word]);
}

FOR_VECTORS HOT uint64_t take_near_ones(struct reuse_engine *engine, struct results *results,
                                        size_t first, const struct touch *coming, uint8_t *near) {
    const struct line *last = results->last + first;
    const uint32_t now = engine->now;
    uint64_t *recent = engine->recent;
    __m256i offsets[2];
    alignas(32) int8_t padded[64 + 64];
    int8_t *ranks = padded + 64;
    memset(padded, INT8_MIN, 64);
    uint64_t far = 0;
    for (size_t i = 0; i < 64; i += 32) {
        __m256i found = offsets_of(last + i, now - RECENT_BEHIND,
                                   _mm256_add_epi32(_mm256_set1_epi32((int)(now + i)),
                                                    _mm256_setr_epi32(-1, 0, 1, 2, 3, 4, 5, 6)),
                                   results->gaps + first + i);
        offsets[i / 32] = found;
        _mm256_store_si256((__m256i *)(ranks + i), found ^ BYTES(0x80));
        far |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(found, BYTES(0))) << i;
    }
    // This comes first, so that the ranks have been stored when they are loaded at every offset.
    const uint64_t before[2] = {recent[0], recent[1]};
    kill_recent(recent, last, now - RECENT_BEHIND, coming);
    __m256i latest = _mm256_add_epi8(BYTES(RECENT_BEHIND - 1),
                                     _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908,
                                                        0x1716151413121110, 0x1f1e1d1c1b1a1918));
    for (size_t i = 0; i < 64; i += 32, latest = _mm256_add_epi8(latest, BYTES(32))) {
        __m256i offset = _mm256_sub_epi8(offsets[i / 32], BYTES(1));
        __m256i live =
            _mm256_sub_epi8(_mm256_sub_epi8(latest, offset), dead_before(before, offset));
        live = _mm256_add_epi8(live, greater_before(ranks + i, i + 32));
        __m256i zeros = zeros_of_bytes(live);
        __m256i *wide = (__m256i *)(results->zeros + first + i);
        _mm256_storeu_si256(wide, _mm256_cvtepu8_epi16(_mm256_castsi256_si128(zeros)));
        _mm256_storeu_si256(wide + 1, _mm256_cvtepu8_epi16(_mm256_extracti128_si256(zeros, 1)));
        _mm256_store_si256((__m256i *)(near + i), live);
    }
    return far;
}

FOR_VECTORS HOT uint64_t stamps_before(const struct line *last, uint32_t stamp) {
    const __m256i bound = _mm256_set1_epi64x(stamp);
    uint64_t bits = 0;
#pragma unroll
    for (size_t i = 0; i < 64; i += 4)
        bits |= (uint64_t)_mm256_movemask_pd(
                    (__m256d)((load(last + i) & _mm256_set1_epi64x(UINT32_MAX)) - bound))
                << i;
    return bits;
}

FOR_VECTORS void arch_find_distances(struct reuse_engine *engine, const struct touch *touches,
                                     size_t count, struct results *results) {
    find_distances(engine, touches, count, results);
}
