// Killing stamps and counting the dead ones, as engine.h explains. The plain loop and each
// processor's vector loop inline these.
#pragma once

#include "reader/locality/engine.h"

#include <stdalign.h>
#include <string.h>

// What is known of each touch of a part, between one loop and the next.
struct results {
    struct line last[TOUCHES_AT_ONCE + 1];       // a loop looks one too far
    alignas(64) uint16_t zeros[TOUCHES_AT_ONCE]; // the low half of a tally's history
    uint32_t gaps[TOUCHES_AT_ONCE];              // their low halves
    uint32_t distances[TOUCHES_AT_ONCE];         // if the engine keeps them; the most if cold
    bool has_long_gaps;
    uint32_t long_gaps[TOUCHES_AT_ONCE]; // the high halves, if any is not 0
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

HOT uint16_t zeros_of(uint64_t distance) {
    return distance ? (uint16_t)__builtin_clzll(distance) : 64;
}

// For a stamp that has been renumbered.
HOT void mend_gap(const struct reuse_engine *engine, struct results *results, size_t i) {
    const uint32_t stamp = results->last[i].stamp;
    const uint64_t gap = results->gaps[i] + engine->start_time + stamp - engine->start -
                         engine->times[stamp - engine->first];
    results->gaps[i] = (uint32_t)gap;
    if (USUALLY(gap <= UINT32_MAX))
        return;
    if (!results->has_long_gaps)
        memset(results->long_gaps, 0, sizeof results->long_gaps);
    results->has_long_gaps = true;
    results->long_gaps[i] = (uint32_t)(gap >> 32);
}

// For a line last touched before the recent words, in which `dead` stamps are dead.
HOT void take_far(struct reuse_engine *engine, struct results *results, size_t i, uint32_t dead,
                  uint64_t scale) {
    const uint32_t stamp = results->last[i].stamp;
    if (RARELY(!stamp)) {
        engine->line_count++;
        results->distances[i] = UINT32_MAX;
        results->zeros[i] = 64 - BIN_COLD;
        return;
    }
    if (USUALLY(stamp >= engine->open_start)) {
        dead += kill_in_block(engine->open, stamp - engine->open_start);
        engine->open_deaths++;
    } else {
        dead += kill_in_block(&engine->blocks[stamp / BLOCK_STAMPS], stamp % BLOCK_STAMPS);
        dead += engine->open_deaths + climb_wide(engine, stamp / BLOCK_STAMPS, 1);
        engine->scattered_deaths++;
    }
    results->distances[i] = results->gaps[i] - dead;
    results->zeros[i] = zeros_of((results->gaps[i] - dead) * scale);
    if (RARELY(stamp < engine->start))
        mend_gap(engine, results, i);
}

// Finds the distance and the gap of the next touch, whose line's last stamp is in `results`.
HOT void take_one(struct reuse_engine *engine, struct results *results, size_t i) {
    const uint64_t scale = engine->options.scale;
    uint32_t stamp = results->last[i].stamp;
    uint32_t base = engine->now / 64 * 64 - RECENT_BEHIND;
    uint64_t *recent = engine->recent;
    results->gaps[i] = engine->now - 1 - stamp;
    if (stamp >= base) {
        uint32_t word = (stamp - base) / 64;
        uint32_t dead = count_bits(recent[word] >> stamp % 64) +
                        (word < 1 ? count_bits(recent[1]) : 0) +
                        (word < 2 ? count_bits(recent[2]) : 0);
        recent[word] |= 1ULL << stamp % 64;
        results->distances[i] = results->gaps[i] - dead;
        results->zeros[i] = zeros_of(results->distances[i] * scale);
    } else {
        take_far(engine, results, i,
                 count_bits(recent[0]) + count_bits(recent[1]) + count_bits(recent[2]), scale);
    }
    if (++engine->now % 64 == 0)
        retire_word(engine);
}
