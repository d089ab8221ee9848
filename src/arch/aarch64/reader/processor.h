// The constants and inline functions that reader/arch.h asks for. Only that includes this file.
#pragma once

#include <arm_neon.h>

// Every machine has Advanced SIMD, and nothing here needs more.
#define FOR_VECTORS

static inline bool arch_has_vectors(void) {
    return true;
}

// A bit for each of eight lanes, which are all ones or all zeros.
__attribute__((always_inline)) static inline uint32_t bits_of_lanes(uint32x4_t first,
                                                                    uint32x4_t second) {
    const uint16x8_t weights = {1, 2, 4, 8, 16, 32, 64, 128};
    return vaddvq_u16(vuzp1q_u16((uint16x8_t)first, (uint16x8_t)second) & weights);
}

__attribute__((always_inline)) static inline uint32_t
sampled_lanes(uint32x4_t first, uint32x4_t second, uint32_t multiplier, uint32_t below) {
    const uint32x4_t bound = vdupq_n_u32(below);
    return bits_of_lanes(vcltq_u32(first * multiplier, bound),
                         vcltq_u32(second * multiplier, bound));
}

// The low halves of four words, each shifted right first.
__attribute__((always_inline)) static inline uint32x4_t low_halves(const uint64_t *words,
                                                                   unsigned shift) {
    const int64x2_t left = vdupq_n_s64(-(int64_t)shift);
    return vuzp1q_u32((uint32x4_t)vshlq_u64(vld1q_u64(words), left),
                      (uint32x4_t)vshlq_u64(vld1q_u64(words + 2), left));
}

// The low halves of the first or second words of four pairs.
__attribute__((always_inline)) static inline uint32x4_t low_halves_of_pairs(const uint64_t *pairs,
                                                                            bool of_second) {
    uint32x4_t first = low_halves(pairs, 0);
    uint32x4_t second = low_halves(pairs + 4, 0);
    return of_second ? vuzp2q_u32(first, second) : vuzp1q_u32(first, second);
}

__attribute__((always_inline)) static inline uint32_t
arch_sampled_pairs(const uint64_t *pairs, uint32_t multiplier, uint32_t below) {
    return sampled_lanes(low_halves_of_pairs(pairs, false), low_halves_of_pairs(pairs + 8, false),
                         multiplier, below);
}

__attribute__((always_inline)) static inline uint32_t arch_marked_pairs(const uint64_t *pairs,
                                                                        uint32_t mark) {
    const uint32x4_t marks = vdupq_n_u32(mark);
    return bits_of_lanes(vtstq_u32(low_halves_of_pairs(pairs, true), marks),
                         vtstq_u32(low_halves_of_pairs(pairs + 8, true), marks));
}

__attribute__((always_inline)) static inline uint32_t arch_sampled_words(const uint64_t *words,
                                                                         unsigned line_shift,
                                                                         uint32_t multiplier,
                                                                         uint32_t below) {
    return sampled_lanes(low_halves(words, line_shift), low_halves(words + 4, line_shift),
                         multiplier, below);
}

// How far this way and the next are from the end of the set, in both halves of each.
__attribute__((always_inline)) static inline uint32x4_t ways_left(uint32_t ways, uint32_t way) {
    return ways - way - (uint32x4_t){0, 0, 1, 1};
}

__attribute__((always_inline)) static inline bool arch_move_to_front(uint64_t *set, uint32_t ways,
                                                                     uint64_t tag) {
    uint64x2_t carried = vdupq_n_u64(tag);
    // The old place is counted from the end, so that no way lies behind a tag that was not there.
    uint32x4_t place = {0};
#pragma unroll
    for (uint32_t way = 0; way < ways; way += 2)
        place = vmaxq_u32(place, (uint32x4_t)vceqq_u64(vld1q_u64(set + way), carried) &
                                     ways_left(ways, way));
    place = vmaxq_u32(place, vextq_u32(place, place, 2));
#pragma unroll
    for (uint32_t way = 0; way < ways; way += 2) {
        uint64x2_t held = vld1q_u64(set + way);
        uint64x2_t is_behind = (uint64x2_t)vcltq_u32(ways_left(ways, way), place);
        vst1q_u64(set + way, vbslq_u64(is_behind, held, vextq_u64(carried, held, 1)));
        carried = held;
    }
    return place[0];
}
