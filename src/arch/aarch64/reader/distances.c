// The reuse distances of 64 touches at once, with Advanced SIMD. reader/locality/engine.h has the
// method.
#include "reader/locality/vector_distances.h"

// A vector has a byte for each of this many touches.
enum { LANES = 16, VECTORS = 64 / LANES };

// Of four lines.
HOT uint32x4_t stamps_of(const struct line *last) {
    return low_halves((const uint64_t *)last, 0);
}

HOT uint8x16_t low_bytes(const uint32x4_t parts[4]) {
    return vuzp1q_u8((uint8x16_t)vuzp1q_u16((uint16x8_t)parts[0], (uint16x8_t)parts[1]),
                     (uint8x16_t)vuzp1q_u16((uint16x8_t)parts[2], (uint16x8_t)parts[3]));
}

// A bit for each of 64 bytes, which are all ones or all zeros.
HOT uint64_t bits_of_bytes(const uint8x16_t bytes[VECTORS]) {
    const uint8x16_t weights = (uint8x16_t)vdupq_n_u64(0x8040201008040201);
    uint8x16_t nibbles = vpaddq_u8(vpaddq_u8(bytes[0] & weights, bytes[1] & weights),
                                   vpaddq_u8(bytes[2] & weights, bytes[3] & weights));
    return ((uint64x2_t)vpaddq_u8(nibbles, nibbles))[0];
}

// For 16 touches, of which the first has the stamp `own`: 1 + the offset of each one's last stamp
// in the recent words, which start at `base`, or 0 when that is older. It also gives their gaps.
HOT uint8x16_t ranks_of(const struct line *last, uint32_t base, uint32_t own, uint32_t *gaps) {
    uint32x4_t parts[4];
    uint32x4_t previous = own - 1 + (uint32x4_t){0, 1, 2, 3};
#pragma unroll
    for (size_t i = 0; i < 4; i++, previous += 4) {
        uint32x4_t stamps = stamps_of(last + 4 * i);
        vst1q_u32(gaps + 4 * i, previous - stamps);
        parts[i] = vqsubq_u32(stamps, vdupq_n_u32(base - 1));
    }
    return low_bytes(parts);
}

// For each byte of the two full words, the dead stamps in the bytes after it.
HOT uint8x16_t dead_in_later_bytes(uint8x16_t bits) {
    const uint8x16_t none = {0};
    uint8x16_t later = vextq_u8(vcntq_u8(bits), none, 1);
    later += vextq_u8(later, none, 1);
    later += vextq_u8(later, none, 2);
    later += vextq_u8(later, none, 4);
    return later + vextq_u8(later, none, 8);
}

// How many stamps after each offset were dead in the two full words. An index past them gives 0.
HOT uint8x16_t dead_before(uint8x16_t bits, uint8x16_t offsets) {
    uint8x16_t byte = offsets / 8;
    return vqtbl1q_u8(dead_in_later_bytes(bits), byte) +
           vcntq_u8(vqtbl1q_u8(bits, byte) >> offsets % 8);
}

// How many of the `reach` ranks before each of these 16 are greater.
HOT uint8x16_t greater_before(const uint8_t *ranks, size_t reach) {
    const uint8x16_t own = vld1q_u8(ranks);
    uint8x16_t sums[4] = {0};
#pragma unroll 2
    for (size_t back = 1; back <= reach; back += 4)
        for (size_t i = 0; i < 4; i++)
            sums[i] -= vcgtq_u8(vld1q_u8(ranks - back - i), own);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// A shift takes its count from the low byte of a lane, as a signed number. So an offset that lies
// outside a word, as a far touch's 255 always does, shifts the bit out at one end or the other.
HOT void kill_recent(uint64_t *recent, const uint8_t *ranks, const struct touch *coming) {
    uint64x2_t killed[RECENT_WORDS] = {0};
    for (size_t i = 0; i < 64; i += LANES) {
        for (size_t touch = 0; touch < LANES; touch += 4)
            __builtin_prefetch(coming + i + touch);
#pragma unroll
        for (size_t word = 0; word < RECENT_WORDS; word++) {
            const uint64x2_t offsets = (uint64x2_t)(vld1q_u8(ranks + i) - (uint8_t)(1 + 64 * word));
#pragma unroll
            for (unsigned byte = 0; byte < 8; byte++)
                killed[word] |= vshlq_u64(vdupq_n_u64(1), (int64x2_t)(offsets >> 8 * byte));
        }
    }
    for (size_t word = 0; word < RECENT_WORDS; word++)
        recent[word] |= killed[word][0] | killed[word][1];
}

HOT uint64_t take_near_ones(struct reuse_engine *engine, struct results *results, size_t first,
                            const struct touch *coming, uint8_t *near) {
    const uint32_t now = engine->now;
    alignas(16) uint8_t padded[LANES + 64];
    uint8_t *ranks = padded + LANES;
    memset(padded, 0, LANES);
    uint8x16_t is_far[VECTORS];
#pragma unroll
    for (uint32_t i = 0; i < 64; i += LANES) {
        uint8x16_t found = ranks_of(results->last + first + i, now - RECENT_BEHIND, now + i,
                                    results->gaps + first + i);
        vst1q_u8(ranks + i, found);
        is_far[i / LANES] = vceqzq_u8(found);
    }
    // This comes first, so that the ranks have been stored when they are loaded at every offset.
    const uint8x16_t before = (uint8x16_t)vld1q_u64(engine->recent);
    kill_recent(engine->recent, ranks, coming);
    uint8x16_t latest =
        RECENT_BEHIND - 1 + (uint8x16_t){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < 64; i += LANES, latest += LANES) {
        uint8x16_t offsets = vld1q_u8(ranks + i) - 1;
        uint8x16_t live =
            latest - offsets - dead_before(before, offsets) - greater_before(ranks + i, i + LANES);
        uint8x16_t zeros = vclzq_u8(live) + (64 - 8);
        vst1q_u16(results->zeros + first + i, vmovl_u8(vget_low_u8(zeros)));
        vst1q_u16(results->zeros + first + i + LANES / 2, vmovl_high_u8(zeros));
        vst1q_u8(near + i, live);
    }
    return bits_of_bytes(is_far);
}

HOT uint64_t stamps_before(const struct line *last, uint32_t stamp) {
    uint8x16_t is_before[VECTORS];
#pragma unroll
    for (size_t i = 0; i < VECTORS; i++) {
        uint32x4_t parts[4];
        for (size_t part = 0; part < 4; part++)
            parts[part] = vcltq_u32(stamps_of(last + LANES * i + 4 * part), vdupq_n_u32(stamp));
        is_before[i] = low_bytes(parts);
    }
    return bits_of_bytes(is_before);
}

void arch_find_distances(struct reuse_engine *engine, const struct touch *touches, size_t count,
                         struct results *results) {
    find_distances(engine, touches, count, results);
}
