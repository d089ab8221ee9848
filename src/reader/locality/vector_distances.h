// The part of arch_find_distances that is the same on every processor. engine.h has the method.
//
// A touch is near if its line's last stamp is in the recent words, and far otherwise. Vectors take
// the near ones of a whole word at once, and the far ones are then taken in turn. The file that
// includes this one defines the first two functions, and calls find_distances.
#pragma once

#include "reader/arch.h"
#include "reader/locality/deaths.h"

// Takes the 64 touches from `first` on, and returns a bit for each that is far. It finds the gaps
// of all. For the near ones it also finds the zeros, puts the distances in `near`, which is aligned
// to 32 bytes, and kills the stamps. The stamps that died since such a touch's last are those that
// were dead before this word, and those that the word's earlier touches killed. It prefetches the
// 64 touches at `coming`.
FOR_VECTORS HOT uint64_t take_near_ones(struct reuse_engine *engine, struct results *results,
                                        size_t first, const struct touch *coming, uint8_t *near);

// A bit for each of 64 lines, which is set when its stamp is less than `stamp`.
FOR_VECTORS HOT uint64_t stamps_before(const struct line *last, uint32_t stamp);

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
            zeros[i] = zeros_of(distance);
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
            zeros[i] = zeros_of(distance);
            bits |= 1ULL << stamp % 64;
            far &= far - 1;
            i = far ? (size_t)__builtin_ctzll(far) : 64;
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

// Takes the 64 touches of a whole word.
FOR_VECTORS HOT void take_word(struct reuse_engine *engine, struct results *results, size_t first,
                               const struct touch *coming) {
    const uint32_t dead = count_bits(engine->recent[0]) + count_bits(engine->recent[1]);
    alignas(32) uint8_t near[64];
    const uint64_t far = take_near_ones(engine, results, first, coming, near);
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
    const uint32_t open_start = engine->open_start;
    for (const struct line *end = last + count / 64 * 64; last < end; last += 64) {
        for (uint64_t closed = stamps_before(last, open_start); closed; closed &= closed - 1) {
            const size_t word = last[__builtin_ctzll(closed)].stamp / 64;
            const struct block *block = &engine->blocks[word / BLOCK_WORDS];
            __builtin_prefetch(&block->dead[word % BLOCK_WORDS], true);
            __builtin_prefetch(&block->by_word[word % BLOCK_WORDS / FAN], true);
            __builtin_prefetch(&block->by_group, true);
        }
    }
}

FOR_VECTORS HOT void find_distances(struct reuse_engine *engine, const struct touch *touches,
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
