// What a processor must supply to the reader. arch/arch.h says where the answers go.
//
// The reader's hot loops are written once in plain C. They are compiled for any machine of the
// processor's family, and again for one that has good vector instructions. The functions here
// that use vectors must give the same results as the plain ones.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reuse_engine;
struct results;
struct tally;
struct tally_cache;
struct touch;

// Whether this machine can run code that is marked FOR_VECTORS.
static inline bool arch_has_vectors(void);

// Does what take_one in locality/deaths.h does, for each of `count` touches in turn. The touches
// themselves are given only so that those which follow them can be prefetched.
// locality/vector_distances.h has all of it but the vector instructions.
void arch_find_distances(struct reuse_engine *engine, const struct touch *touches, size_t count,
                         struct results *results);

// Calls tally_cache_add of locality/tally_cache.h for each touch. `count` is a multiple of 8, the
// touches fit the cache's keys, and no gap is long. locality/vector_cells.h has most of it.
void arch_count_in_cache(struct tally_cache *cache, struct tally *tally,
                         const struct touch *touches, const struct results *results, size_t count);

// A bit for each of eight words, from the first in bit 0. It is set when the low half of
// `word >> line_shift`, times `multiplier` and cut to 32 bits, is less than `below`, which is not
// 0. It is inlined into code that is marked FOR_VECTORS.
static inline uint32_t arch_sampled_words(const uint64_t *words, unsigned line_shift,
                                          uint32_t multiplier, uint32_t below);

// The same for the low halves of the first words of eight pairs, which are not shifted.
static inline uint32_t arch_sampled_pairs(const uint64_t *pairs, uint32_t multiplier,
                                          uint32_t below);

// A bit for each of eight pairs of words. It is set when the second word has `mark`, which is one
// bit of the low half. It is inlined into code that is marked FOR_VECTORS.
static inline uint32_t arch_marked_pairs(const uint64_t *pairs, uint32_t mark);

// Puts `tag` first in a set of 4, 8, 12 or 16, and moves back the tags before its old place, or
// else all. Returns whether it was there. It is inlined into code that is marked FOR_VECTORS.
static inline bool arch_move_to_front(uint64_t *set, uint32_t ways, uint64_t tag);

// This defines the inline functions above, and FOR_VECTORS, an attribute that lets a function use
// the vector instructions.
#include "reader/processor.h"
