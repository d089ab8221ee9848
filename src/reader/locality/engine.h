// Each touch takes the next stamp, and kills the stamp of the line's previous touch. The distance
// is the number of stamps since that one, less the dead among them.
//
// Deaths are bits, 64 to a word. The recent words are the one that is being filled and the two
// before. Older words lie under a tree whose nodes hold, for each child, the deaths in the children
// after it. Two narrow levels cover a block of stamps, and the wide levels above hear of a block
// only once it is closed.
#pragma once

#include "base/map.h"
#include "base/slab.h"
#include "reader/locality/reuse.h"

enum {
    PAGE_BITS = 6,
    PAGE_LINES = 1 << PAGE_BITS,
    CACHED_PAGES = 4096,
    RECENT_WORDS = 3,
    RECENT_BEHIND = (RECENT_WORDS - 1) * 64, // stamps before the word that is being filled
    FAN_BITS = 4,
    FAN = 1 << FAN_BITS,
    BLOCK_WORDS = FAN * FAN,
    BLOCK_STAMPS = BLOCK_WORDS * 64,
    MAX_LEVELS = 5,
    TOUCHES_AT_ONCE = 256,
};

typedef uint16_t narrow_node __attribute__((vector_size(FAN * sizeof(uint16_t)), may_alias));
typedef uint32_t wide_node __attribute__((vector_size(FAN * sizeof(uint32_t)), may_alias));

struct block {
    narrow_node by_group, by_word[FAN];
    uint64_t dead[BLOCK_WORDS];
};

// Of its last touch.
struct line {
    uint32_t stamp; // 0: never touched
    uint32_t site;
};

struct cached_page {
    uint64_t page;
    uintptr_t lines; // where line 0 would be, were all lines on this page
};

struct reuse_engine {
    struct cached_page cached[CACHED_PAGES];
    uint64_t recent[RECENT_WORDS];
    uint32_t now;
    struct block *blocks, *open; // the wide levels have not heard of the open block yet
    uint32_t open_start, open_deaths;
    wide_node *levels[MAX_LEVELS];
    uint32_t level_count;

    // Renumbering gave the live stamps the numbers from `first` on, and kept their times. From
    // `start` on, stamps count the touches since `start_time`.
    uint32_t first, start;
    uint64_t start_time;
    uint64_t *times;

    uint32_t line_count, capacity;
    struct reuse_options options;
    struct map pages;
    struct slab slab;
    struct line spare[PAGE_LINES]; // stands in for a page that could not be had
    bool failed;
};

HOT uint32_t count_bits(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

// In distances.c. Takes up to TOUCHES_AT_ONCE, for which the stamps and the tally must have room.
void engine_measure(struct reuse_engine *engine, const struct touch *touches, size_t count,
                    struct tally *tally);
