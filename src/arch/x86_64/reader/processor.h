// The constants and inline functions that reader/arch.h asks for. Only that includes this file.
#pragma once

#include <immintrin.h>

#define FOR_VECTORS __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,prfchw")))

static inline bool arch_has_vectors(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

FOR_VECTORS __attribute__((always_inline)) static inline uint32_t
sampled_lanes(__m256i lines, uint32_t multiplier, uint32_t below) {
    __m256i hashes = _mm256_mullo_epi32(lines, _mm256_set1_epi32((int)multiplier));
    __m256i least = _mm256_min_epu32(hashes, _mm256_set1_epi32((int)(below - 1)));
    return (uint32_t)_mm256_movemask_ps((__m256)_mm256_cmpeq_epi32(hashes, least));
}

// The low halves of the first or second words of eight pairs.
FOR_VECTORS __attribute__((always_inline)) static inline __m256i low_halves(const uint64_t *pairs,
                                                                            bool of_second) {
    const float *halves = (const float *)pairs;
    __m256 first = _mm256_shuffle_ps(_mm256_loadu_ps(halves), _mm256_loadu_ps(halves + 8), 0x88);
    __m256 second =
        _mm256_shuffle_ps(_mm256_loadu_ps(halves + 16), _mm256_loadu_ps(halves + 24), 0x88);
    __m256 chosen =
        of_second ? _mm256_shuffle_ps(first, second, 0xdd) : _mm256_shuffle_ps(first, second, 0x88);
    // The even pairs are now in the low half, and the odd ones in the high.
    return _mm256_permutevar8x32_epi32((__m256i)chosen, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

FOR_VECTORS __attribute__((always_inline)) static inline uint32_t
arch_sampled_pairs(const uint64_t *pairs, uint32_t multiplier, uint32_t below) {
    return sampled_lanes(low_halves(pairs, false), multiplier, below);
}

FOR_VECTORS __attribute__((always_inline)) static inline uint32_t
arch_marked_pairs(const uint64_t *pairs, uint32_t mark) {
    return (uint32_t)_mm256_movemask_ps(
        (__m256)_mm256_slli_epi32(low_halves(pairs, true), __builtin_clz(mark)));
}

FOR_VECTORS __attribute__((always_inline)) static inline uint32_t
arch_sampled_words(const uint64_t *words, unsigned line_shift, uint32_t multiplier,
                   uint32_t below) {
    __m128i shift = _mm_cvtsi32_si128((int)line_shift);
    __m256i first = _mm256_srl_epi64(_mm256_loadu_si256((const __m256i *)words), shift);
    __m256i second = _mm256_srl_epi64(_mm256_loadu_si256((const __m256i *)words + 1), shift);
    __m256i lines = _mm256_permute4x64_epi64(
        (__m256i)_mm256_shuffle_ps((__m256)first, (__m256)second, 0x88), 0xd8);
    return sampled_lanes(lines, multiplier, below);
}

FOR_VECTORS __attribute__((always_inline)) static inline bool
arch_move_to_front(uint64_t *set, uint32_t ways, uint64_t tag) {
    __m256i *fours = (__m256i *)set;
    __m256i carried = _mm256_set1_epi64x((long long)tag);
    uint32_t found = 0;
    for (uint32_t i = 0; i < ways / 4; i++)
        found |= (uint32_t)_mm256_movemask_pd(
                     (__m256d)_mm256_cmpeq_epi64(_mm256_loadu_si256(fours + i), carried))
                 << 4 * i;
    // The sign of each lane says that it lies behind the old place.
    __m256i behind = _mm256_set1_epi64x(_tzcnt_u32(found)) - _mm256_setr_epi64x(0, 1, 2, 3);
    for (uint32_t i = 0; i < ways / 4; i++, behind -= _mm256_set1_epi64x(4)) {
        __m256i held = _mm256_loadu_si256(fours + i);
        __m256i turned = _mm256_permute4x64_epi64(held, 0x93);
        _mm256_storeu_si256(
            fours + i, (__m256i)_mm256_blendv_pd((__m256d)_mm256_blend_epi32(turned, carried, 3),
                                                 (__m256d)held, (__m256d)behind));
        carried = turned;
    }
    return found;
}
