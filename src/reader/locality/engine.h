// The reuse engine finds the reuse distance of every touch that one thread makes.
//
// A line is a cache line's worth of addresses. A touch is an access to one line, so an access that
// crosses into the next line makes two. The reuse distance of a touch is the number of other lines
// that were touched since its own line last was. It tells whether the touch would hit in a cache of
// any size: a fully associative LRU cache of N lines hits exactly when the distance is less than N.
// The first touch of a line has no distance, and is called cold.
//
// THE METHOD
//
// Each touch takes the next whole number, which is its stamp. The engine remembers the stamp of
// each line's last touch. Such a stamp is live. When the line is touched again, its old stamp is
// killed, and is dead from then on. So every line that has been touched has exactly one live stamp,
// and the other lines touched since some stamp are the live stamps after it.
//
// The gap of a touch is the number of touches between it and its line's last, which is a
// subtraction. Its distance is the gap less the dead stamps in the gap.
//
//     line           A     B     C     B     B     A
//     stamp          1     2     3     4     5     6
//     kills          -     -     -     2     4     1
//     gap            -     -     -     1     0     4
//     dead in gap    -     -     -     0     0     2     (the stamps 2 and 4)
//     distance      cold  cold  cold   1     0     2     (the lines C and B)
//
// LAYOUT
//
// All that remains is to count the dead stamps after a given one quickly. Each stamp has one bit,
// which is set when it dies. The bits lie 64 to a word, from the oldest on the left.
//
//                     levels[1]
//                    /         \
//           levels[0]     ...   levels[0]          wide nodes, over the closed blocks
//           /   |   \            /     \
//     +-------+-------+- - -+-------+-------+--------------+   +------+------+------+
//     | block | block |     | block | block |  open block  |   |  recent[0, 1, 2]   |
//     +-------+-------+- - -+-------+-------+--------------+   +------+------+------+
//     stamp 0                                                                  now ^
//
// The recent words are the word that is being filled and the two before it. Most touches come back
// to a line within them, and then the dead are counted from those three words alone.
//
// Older words lie under a tree in which every node has 16 children. For each child, a node holds
// the deaths in the children after it. So counting reads one number at each level, and a death adds
// one to all the entries before its own, which is one vector addition at each level. The two lowest
// levels have narrow, 16-bit entries. They cover a block, which is 256 words. The levels above have
// wide entries. They hear of a block only when it is full and is closed, so a death in the open
// block, which is the newest, does not have to climb them.
//
// INVARIANTS
//
//   1. There is one live stamp for each of the `line_count` lines. Stamp 0 means "never touched".
//   2. The dead stamps after an old one are those in its own word, those that the nodes above it
//      hold, `open_deaths` if its block is closed, and those in the recent words.
//   3. The recent words hold no live stamp that has been renumbered.
//
// THE ALGORITHM
//
// distances.c takes up to 256 touches at a time through three loops.
//
//   1. The first looks up each touch's line, notes the stamp and site that it finds there, and
//      stores the new ones. Lines are kept in pages of 64, and pages are found through a cache.
//   2. The second kills the old stamps and finds the distances (deaths.h). Where the machine has
//      vector instructions, it does that for the 64 touches of a whole word at once.
//   3. The third counts each touch once in a tally (tally.h), by its site, the site of its line's
//      last touch, its object, and its bin, which is the distance's power of two. Every table about
//      memory in a profile is a sum of those counts. Contexts have their own (context_touches.h).
//      A busy thread's touches go to the tally through a cache (tally_cache.h).
//
// Between the last two, the bins also serve line_use.h.
//
// Stamps would run out, and their bits would grow with the length of the run. So when the tree is
// full, reuse.c renumbers: the live stamps get consecutive small numbers in the same order, and the
// dead are forgotten. That changes no distance. It would change gaps, so `times` keeps the true
// time of each renumbered stamp. Memory then grows only with the number of lines.
//
// Two of llscope's threads share the work (pipeline.h). One decodes the words of the event streams
// and finds the object of each address, and the lines that threads share (sharing.h). It hands
// batches of touches to a second, which runs the engines. When only one line in N is sampled, the
// engine sees only those lines, and multiplies each distance by N.
//
// WHY NOT SOMETHING SIMPLER
//
// The definition suggests a list of lines in the order of their last touch, but finding a line in
// it takes as long as its distance. A balanced tree of last touches takes logarithmic time, but
// every touch follows and changes pointers, and its branches cannot be predicted. A binary tree of
// counts over the stamps has no pointers, but is four times as deep as this one, and every touch
// climbs it. Counting the dead instead of the live means that a new stamp costs nothing, and the
// recent words mean that most touches never reach the tree.
#pragma once

#include "base/map.h"
#include "base/slab.h"
#include "reader/locality/line_use.h"

enum {
    PAGE_BITS = 6,
    PAGE_LINES = 1 << PAGE_BITS,
    CACHED_PAGES = 16384,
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
    uint32_t scattered_deaths; // lately, one at a time in closed blocks; it tells when to prefetch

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
    struct line_use use;
    bool keeps_distances;
    bool failed;
};

HOT uint32_t count_bits(uint64_t bits) {
    return (uint32_t)__builtin_popcountll(bits);
}

// In distances.c. Takes up to TOUCHES_AT_ONCE, for which the stamps and the tally must have room.
void engine_measure(struct reuse_engine *engine, const struct touch_run *run);
