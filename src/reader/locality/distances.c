// The loops that every touch goes through. Each does one short thing to many touches, so that the
// processor overlaps them, and hardly any branch depends on the data.
#include "reader/locality/engine.h"

#include <immintrin.h>
#include <stdalign.h>
#include <string.h>

// As in a tally.
struct history {
    uint32_t zeros, last_site;
};

struct results {
    struct line last[TOUCHES_AT_ONCE + 1]; // a loop looks one too far
    alignas(64) struct history histories[TOUCHES_AT_ONCE];
    uint64_t gaps[TOUCHES_AT_ONCE];
};

#define ONES(n)                                                                                    \
    {n > 0, n > 1, n > 2,  n > 3,  n > 4,  n > 5,  n > 6, n > 7,                                   \
     n > 8, n > 9, n > 10, n > 11, n > 12, n > 13, n > 14}

// In the block's later words.
HOT uint32_t dead_later(const struct block *block, size_t word) {
    return ((const uint16_t *)block->by_word)[word] +
           ((const uint16_t *)&block->by_group)[word / FAN];
}

HOT void add_deaths(struct block *block, size_t word, uint16_t deaths) {
    static const narrow_node before[FAN] = {
        ONES(0), ONES(1), ONES(2),  ONES(3),  ONES(4),  ONES(5),  ONES(6),  ONES(7),
        ONES(8), ONES(9), ONES(10), ONES(11), ONES(12), ONES(13), ONES(14), ONES(15)};
    block->by_word[word / FAN] += before[word % FAN] * deaths;
    block->by_group += before[word / FAN] * deaths;
}

// Adds deaths to a block, and returns those in the closed blocks after it.
HOT uint32_t climb_wide(const struct reuse_engine *engine, uint32_t block, uint32_t deaths) {
    static const uint32_t ones[2 * FAN] = {~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U,
                                           ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U};
    uint32_t later = 0;
#pragma nounroll
    for (uint32_t level = 0; level < engine->level_count; level++, block >>= FAN_BITS) {
        later += ((const uint32_t *)engine->levels[level])[block];
        wide_node before;
        memcpy(&before, &ones[FAN - block % FAN], sizeof before);
        engine->levels[level][block / FAN] += before & deaths;
    }
    return later;
}

HOT uint32_t dead_in_later_blocks(const struct reuse_engine *engine, size_t block) {
    uint32_t later = 0;
#pragma nounroll
    for (uint32_t level = 0; level < engine->level_count; level++, block >>= FAN_BITS)
        later += ((const uint32_t *)engine->levels[level])[block];
    return later;
}

// Kills a stamp, and returns the dead stamps after it in its block.
HOT uint32_t kill_in_block(struct block *block, size_t stamp) {
    uint64_t bits = block->dead[stamp / 64];
    block->dead[stamp / 64] = bits | 1ULL << stamp % 64;
    uint32_t dead = count_bits(bits >> stamp % 64) + dead_later(block, stamp / 64);
    add_deaths(block, stamp / 64, 1);
    return dead;
}

// The word that was being filled is full, so the oldest recent word goes under the tree.
HOT void retire_word(struct reuse_engine *engine) {
    uint32_t word = (engine->now / 64 - RECENT_WORDS) % BLOCK_WORDS;
    uint16_t deaths = (uint16_t)count_bits(engine->recent[0]);
    engine->open->dead[word] = engine->recent[0];
    add_deaths(engine->open, word, deaths);
    engine->open_deaths += deaths;
    if (RARELY(word == BLOCK_WORDS - 1)) {
        climb_wide(engine, engine->open_start / BLOCK_STAMPS, engine->open_deaths);
        engine->open++;
        engine->open_start += BLOCK_STAMPS;
        engine->open_deaths = 0;
    }
    engine->recent[0] = engine->recent[1];
    engine->recent[1] = engine->recent[2];
    engine->recent[2] = 0;
}

// These two keep the caller's registers, so that the loops need none saved.
#define ASIDE __attribute__((noinline, cold, preserve_most)) static

ASIDE void cache_page(struct reuse_engine *engine, uint64_t page) {
    uint64_t *slot = map_slot(&engine->pages, page + 1);
    if (slot && !*slot)
        *slot = KEY(slab_allocate(&engine->slab, sizeof engine->spare));
    engine->failed |= !slot || !*slot;
    uintptr_t lines = engine->failed ? KEY(engine->spare) : *slot;
    engine->cached[page % CACHED_PAGES] =
        (struct cached_page){page, lines - page * sizeof engine->spare};
}

ASIDE void count_slowly(struct tally *tally, uint64_t actor, uint64_t history, uint64_t gap) {
    tally_add_slowly(tally, actor, history, 1, gap);
}

HOT void stamp_lines(struct reuse_engine *engine, const struct touch *touches, size_t count,
                     struct line *last) {
    uint64_t now = engine->now;
    uint64_t low_half = UINT32_MAX;
    uint64_t page_bits = PAGE_BITS;
    KEEP(low_half);
    KEEP(page_bits);
#pragma unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t number = touches[i].line;
        size_t offset = __builtin_rotateright64(number, PAGE_BITS - 4);
        KEEP(offset);
        offset &= sizeof engine->cached - sizeof *engine->cached;
        const struct cached_page *cached = (const void *)((const char *)engine->cached + offset);
        if (RARELY(cached->page != number >> page_bits))
            cache_page(engine, number / PAGE_LINES);
        struct line *line = (struct line *)(cached->lines + number * sizeof *line);
        last[i] = *line;
        uint64_t stamped = 0;
        memcpy(&stamped, &touches[i].owner, sizeof stamped);
        stamped &= ~low_half;
        KEEP(stamped);
        stamped += now + i;
        memcpy(line, &stamped, sizeof *line);
    }
}

HOT uint32_t zeros_of(uint64_t distance) {
    return distance ? (uint32_t)__builtin_clzll(distance) : 64;
}

// For a line last touched before the recent words, in which `dead` stamps are dead. Mends the gap.
HOT uint32_t take_far(struct reuse_engine *engine, uint32_t stamp, uint32_t dead, uint32_t scale,
                      uint64_t *gap) {
    if (RARELY(!stamp)) {
        engine->line_count++;
        return 64 - BIN_COLD;
    }
    if (USUALLY(stamp >= engine->open_start)) {
        dead += kill_in_block(engine->open, stamp - engine->open_start);
        engine->open_deaths++;
    } else {
        dead += kill_in_block(&engine->blocks[stamp / BLOCK_STAMPS], stamp % BLOCK_STAMPS);
        dead += engine->open_deaths + climb_wide(engine, stamp / BLOCK_STAMPS, 1);
    }
    uint64_t distance = (*gap - dead) * scale;
    if (RARELY(stamp < engine->start))
        *gap += engine->start_time + stamp - engine->start - engine->times[stamp - engine->first];
    return zeros_of(distance);
}

HOT void take_one(struct reuse_engine *engine, struct results *results, size_t i) {
    uint32_t stamp = results->last[i].stamp;
    uint32_t base = engine->now / 64 * 64 - RECENT_BEHIND;
    uint64_t *recent = engine->recent;
    uint32_t dead = 0;
    results->gaps[i] = engine->now - 1 - stamp;
    results->histories[i].last_site = results->last[i].site;
    if (stamp >= base) {
        uint32_t word = (stamp - base) / 64;
        dead = count_bits(recent[word] >> stamp % 64) + (word < 1 ? count_bits(recent[1]) : 0) +
               (word < 2 ? count_bits(recent[2]) : 0);
        recent[word] |= 1ULL << stamp % 64;
        results->histories[i].zeros = zeros_of((results->gaps[i] - dead) * engine->options.scale);
    } else {
        dead = count_bits(recent[0]) + count_bits(recent[1]) + count_bits(recent[2]);
        results->histories[i].zeros =
            take_far(engine, stamp, dead, engine->options.scale, &results->gaps[i]);
    }
    if (++engine->now % 64 == 0)
        retire_word(engine);
}

// Apart, a loop has the registers to itself.
#define APART __attribute__((noinline)) static
#define VECTOR FOR_AVX2 HOT __m256i
#define BYTES(value) _mm256_set1_epi8((char)(value))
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

// For 32 stamps, a byte each: 1 + its offset in the recent words, or 0 when it is older.
VECTOR offsets_of(const struct line *last, uint32_t base) {
    __m256i parts[4];
    const __m256i before = _mm256_set1_epi32((int)base - 1);
    for (size_t i = 0; i < 4; i++) {
        __m256i stamps = (__m256i)_mm256_shuffle_ps((__m256)load(last + 8 * i),
                                                    (__m256)load(last + 8 * i + 4), 0x88);
        parts[i] = _mm256_sub_epi32(_mm256_max_epu32(stamps, before), before);
    }
    __m256i bytes = _mm256_packus_epi16(_mm256_packus_epi32(parts[0], parts[1]),
                                        _mm256_packus_epi32(parts[2], parts[3]));
    // Each instruction worked within halves, which left pairs of bytes from the two in turn.
    return _mm256_shuffle_epi8(_mm256_permute4x64_epi64(bytes, 0xd8),
                               TABLE(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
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
FOR_AVX2 APART void take_far_ones(struct reuse_engine *engine, struct results *results,
                                  size_t first, uint64_t far, uint64_t dead) {
    const struct line *last = results->last + first;
    uint64_t *gaps = results->gaps + first;
    struct history *histories = results->histories + first;
    const uint32_t start = engine->start;
    while (far) {
        size_t i = (size_t)__builtin_ctzll(far);
        uint64_t stamp = last[i].stamp;
        if (RARELY(stamp < start)) {
            histories[i].zeros =
                take_far(engine, (uint32_t)stamp, (uint32_t)(dead-- + i), 1, &gaps[i]);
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
            histories[i].zeros =
                (uint32_t)_lzcnt_u64(gaps[i] - i - dead-- - count_bits(bits >> stamp % 64));
            bits |= 1ULL << stamp % 64;
            far &= far - 1;
            i = _tzcnt_u64(far);
            stamp = last[i].stamp;
        } while (stamp / 64 == word && far);
        dead -= later;
        block->dead[word % BLOCK_WORDS] = bits;
        add_deaths(block, word % BLOCK_WORDS, (uint16_t)count_bits(bits ^ before));
        if (USUALLY(is_open))
            engine->open_deaths += count_bits(bits ^ before);
        else
            climb_wide(engine, (uint32_t)(word / BLOCK_WORDS), count_bits(bits ^ before));
    }
}

// Takes the 64 touches of a whole word. For a line touched within the recent words, the stamps that
// died since are those that were dead before this word, and those that its earlier touches killed.
FOR_AVX2 HOT void take_word(struct reuse_engine *engine, struct results *results, size_t first,
                            const struct touch *coming) {
    const struct line *last = results->last + first;
    const uint32_t now = engine->now;
    uint64_t *recent = engine->recent;
    alignas(32) int8_t padded[64 + 64];
    alignas(32) uint8_t offsets[64];
    int8_t *ranks = padded + 64;
    memset(padded, INT8_MIN, 64);
    uint64_t far = 0;
    const uint32_t dead = count_bits(recent[0]) + count_bits(recent[1]);
    for (size_t i = 0; i < 64; i += 32) {
        __m256i found = offsets_of(last + i, now - RECENT_BEHIND);
        _mm256_store_si256((__m256i *)(offsets + i), found);
        _mm256_store_si256((__m256i *)(ranks + i), found ^ BYTES(0x80));
        far |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(found, BYTES(0))) << i;
    }
    alignas(32) uint8_t zeros[64];
    __m256i latest = _mm256_add_epi8(BYTES(RECENT_BEHIND - 1),
                                     _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908,
                                                        0x1716151413121110, 0x1f1e1d1c1b1a1918));
    for (size_t i = 0; i < 64; i += 32, latest = _mm256_add_epi8(latest, BYTES(32))) {
        __m256i offset = _mm256_sub_epi8(load(offsets + i), BYTES(1));
        __m256i live =
            _mm256_sub_epi8(_mm256_sub_epi8(latest, offset), dead_before(recent, offset));
        live = _mm256_add_epi8(live, greater_before(ranks + i, i + 32));
        _mm256_store_si256((__m256i *)(zeros + i), zeros_of_bytes(live));
    }
    __m256i previous = _mm256_add_epi64(_mm256_set1_epi64x(now), _mm256_setr_epi64x(-1, 0, 1, 2));
    __asm__("" : "+m"(zeros)); // bytes are quicker to load than to extract
    __m256i killed[RECENT_WORDS] = {0};
#pragma unroll 2
    for (size_t i = 0; i < 64; i += 4, previous += _mm256_set1_epi64x(4)) {
        __builtin_prefetch(coming + i);
        __m256i lines = load(last + i);
        __m256i stamps = lines & _mm256_set1_epi64x(UINT32_MAX);
        // A shift by 64 or more gives 0.
        for (long long word = 0; word < RECENT_WORDS; word++)
            killed[word] |=
                _mm256_sllv_epi64(_mm256_set1_epi64x(1),
                                  stamps - _mm256_set1_epi64x(now - RECENT_BEHIND + 64 * word));
        _mm256_storeu_si256((__m256i *)&results->gaps[first + i], previous - stamps);
        _mm256_storeu_si256(
            (__m256i *)&results->histories[first + i],
            _mm256_blend_epi32(lines, _mm256_cvtepu8_epi64(_mm_loadu_si32(zeros + i)), 0x55));
    }
    for (size_t word = 0; word < RECENT_WORDS; word++)
        recent[word] |= (uint64_t)__builtin_reduce_or(killed[word]);
    if (far)
        take_far_ones(engine, results, first, far, dead);
    engine->now += 64;
    retire_word(engine);
}

// The tally has room for them all, so its cells do not move.
HOT void count_touches(struct tally *tally, const struct touch *touches,
                       const struct results *results, size_t count) {
    const struct tally table = *tally;
    // NOLINTBEGIN(clang-analyzer-core.*): every result has been written
#pragma unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t actor = 0;
        memcpy(&actor, &touches[i].owner, sizeof actor);
        uint64_t history = 0;
        memcpy(&history, &results->histories[i], sizeof history);
        struct tally_cell *cell = tally_home(&table, actor, history);
        KEEP(cell);
        if (RARELY(cell->actor != actor) || RARELY(cell->history != history)) {
            count_slowly(tally, actor, history, results->gaps[i]);
            continue;
        }
        cell->count++;
        __asm__("" : "+m"(cell->count)); // keeps the two additions out of vector registers
        cell->sum += results->gaps[i];
    }
    // NOLINTEND(clang-analyzer-core.*)
}

FOR_AVX2 APART void stamp_lines_avx2(struct reuse_engine *engine, const struct touch *touches,
                                     size_t count, struct results *results) {
    stamp_lines(engine, touches, count, results->last);
}

FOR_AVX2 APART void find_distances_avx2(struct reuse_engine *engine, const struct touch *touches,
                                        size_t count, struct results *results) {
    for (size_t i = 0; i < count;) {
        if (engine->now % 64 || count - i < 64 || engine->options.scale > 1) {
            take_one(engine, results, i++);
            continue;
        }
        take_word(engine, results, i, touches + TOUCHES_AT_ONCE + i);
        i += 64;
    }
}

FOR_AVX2 APART void count_touches_avx2(struct tally *tally, const struct touch *touches,
                                       const struct results *results, size_t count) {
    count_touches(tally, touches, results, count);
}

void engine_measure(struct reuse_engine *engine, const struct touch *touches, size_t count,
                    struct tally *tally) {
    alignas(64) struct results results;
    if (!engine->options.portable) {
        stamp_lines_avx2(engine, touches, count, &results);
        if (engine->failed)
            return;
        find_distances_avx2(engine, touches, count, &results);
        count_touches_avx2(tally, touches, &results, count);
        return;
    }
    stamp_lines(engine, touches, count, results.last);
    if (engine->failed)
        return;
    for (size_t i = 0; i < count; i++)
        take_one(engine, &results, i);
    count_touches(tally, touches, &results, count);
}
