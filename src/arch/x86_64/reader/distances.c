// The reuse distances of 64 touches at once, with AVX2. reader/locality/engine.h has the method.
#include "reader/arch.h"
#include "reader/locality/deaths.h"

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

// `far` has a bit for each touch, and `dead` stamps in the recent words were dead before the first.
// Each other touch kills one more there.
FOR_VECTORS HOT void take_far_loop(struct reuse_engine *engine, struct results *results,
                                   size_t first, uint64_t far, uint64_t dead,
                                   bool keeps_distances) {
    const struct line *last = results->last + first;
    const uint32_t *gaps = results->gaps + first;
    uint16_t *zeros = results->zeros + first;
    uint32_t *distances = results->distances + first;
    const uint32_t start = engine->start;
    // Among a few young ones, a branch on whether two share a word could not be predicted.
    if (count_bits(far) < 24) {
        struct block *open = engine->open;
        const uint32_t open_start = engine->open_start;
        const uint32_t least = MAX_OF(start, open_start);
        for (; far; far &= far - 1, dead--) {
            size_t i = (size_t)__builtin_ctzll(far);
            if (RARELY(last[i].stamp < least))
                break;
            uint64_t distance =
                gaps[i] - i - dead - kill_in_block(open, last[i].stamp - open_start);
            engine->open_deaths++;
            if (keeps_distances)
                distances[i] = (uint32_t)distance;
            zeros[i] = (uint16_t)_lzcnt_u64(distance);
        }
    }
    while (far) {
        size_t i = (size_t)__builtin_ctzll(far);
        uint64_t stamp = last[i].stamp;
        if (RARELY(stamp < start)) {
            take_far(engine, results, first + i, (uint32_t)(dead-- + i), 1);
            far &= far - 1;
            continue;
        }
        // A loop comes back to lines in the order it left them, so many are in one word.
        const size_t word = stamp / 64;
        const bool is_open = stamp >= engine->open_start;
        struct block *block = USUALLY(is_open) ? engine->open : &engine->blocks[word / BLOCK_WORDS];
        const uint64_t before = block->dead[word % BLOCK_WORDS];
        uint64_t later = dead_later(block, word % BLOCK_WORDS);
        if (RARELY(!is_open))
            later += engine->open_deaths + dead_in_later_blocks(engine, word / BLOCK_WORDS);
        uint64_t bits = before;
        dead += later;
        do {
            uint64_t distance = gaps[i] - i - dead-- - count_bits(bits >> stamp % 64);
            if (keeps_distances)
                distances[i] = (uint32_t)distance;
            zeros[i] = (uint16_t)_lzcnt_u64(distance);
            bits |= 1ULL << stamp % 64;
            far &= far - 1;
            i = _tzcnt_u64(far);
            stamp = last[i].stamp;
        } while (stamp / 64 == word && far);
        dead -= later;
        block->dead[word % BLOCK_WORDS] = bits;
        add_deaths(block, word % BLOCK_WORDS, (uint16_t)count_bits(bits ^ before));
        if (USUALLY(is_open)) {
            engine->open_deaths += count_bits(bits ^ before);
        } else {
            climb_wide(engine, (uint32_t)(word / BLOCK_WORDS), count_bits(bits ^ before));
            engine->scattered_deaths += count_bits(bits ^ before) == 1;
        }
    }
}

FOR_VECTORS APART void take_far_ones(struct reuse_engine *engine, struct results *results,
                                     size_t first, uint64_t far, uint64_t dead) {
    take_far_loop(engine, results, first, far, dead, false);
}

FOR_VECTORS APART void take_far_distances(struct reuse_engine *engine, struct results *results,
                                          size_t first, uint64_t far, uint64_t dead) {
    take_far_loop(engine, results, first, far, dead, true);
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

// Takes the 64 touches of a whole word. For a line touched within the recent words, the stamps that
// died since are those that were dead before this word, and those that its earlier touches killed.
FOR_VECTORS HOT void take_word(struct reuse_engine *engine, struct results *results, size_t first,
                               const struct touch *coming) {
    const struct line *last = results->last + first;
    const uint32_t now = engine->now;
    uint64_t *recent = engine->recent;
    __m256i offsets[2];
    alignas(32) int8_t padded[64 + 64];
    int8_t *ranks = padded + 64;
    memset(padded, INT8_MIN, 64);
    uint64_t far = 0;
    const uint32_t dead = count_bits(recent[0]) + count_bits(recent[1]);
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
    alignas(32) uint8_t near[64];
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
    for (size_t i = 0; engine->keeps_distances && i < 64; i++)
        results->distances[first + i] = near[i];
    if (far)
        (engine->keeps_distances ? take_far_distances : take_far_ones)(engine, results, first, far,
                                                                       dead);
    engine->now += 64;
    retire_word(engine);
}

// The blocks of old stamps have left the processor's cache, and would be waited for one at a time.
FOR_VECTORS APART void prefetch_blocks(const struct reuse_engine *engine, const struct line *last,
                                       size_t count) {
    const __m256i open = _mm256_set1_epi64x(engine->open_start);
    for (const struct line *end = last + count / 64 * 64; last < end; last += 64) {
        uint64_t closed = 0;
#pragma unroll
        for (size_t i = 0; i < 64; i += 4)
            closed |= (uint64_t)_mm256_movemask_pd(
                          (__m256d)((load(last + i) & _mm256_set1_epi64x(UINT32_MAX)) - open))
                      << i;
        for (; closed; closed &= closed - 1) {
            const size_t word = last[__builtin_ctzll(closed)].stamp / 64;
            const struct block *block = &engine->blocks[word / BLOCK_WORDS];
            __builtin_prefetch(&block->dead[word % BLOCK_WORDS], true);
            __builtin_prefetch(&block->by_word[word % BLOCK_WORDS / FAN], true);
            __builtin_prefetch(&block->by_group, true);
        }
    }
}

FOR_VECTORS void arch_find_distances(struct reuse_engine *engine, const struct touch *touches,
                                     size_t count, struct results *results) {
    if (engine->scattered_deaths >= TOUCHES_AT_ONCE / 10)
        prefetch_blocks(engine, results->last, count);
    engine->scattered_deaths = 0;
    for (size_t i = 0; i < count;) {
        if (engine->now % 64 || count - i < 64 || engine->options.scale > 1) {
            take_one(engine, results, i++);
            continue;
        }
        take_word(engine, results, i, touches + TOUCHES_AT_ONCE + i);
        i += 64;
    }
}
