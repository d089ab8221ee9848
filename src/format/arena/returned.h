// Ranges of counters or segments that removed code has given back, as a bit for each granule. Any
// thread of any process may take some without a lock, and neighbouring ranges join by themselves.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { GRANULE_NUMBERS = 8, WORD_NUMBERS = 64 * GRANULE_NUMBERS };

// Every range starts at a granule, and has whole ones.
static inline uint64_t whole_granules(uint64_t count) {
    return (count + GRANULE_NUMBERS - 1) / GRANULE_NUMBERS * GRANULE_NUMBERS;
}

void returned_add(_Atomic uint64_t *bits, uint32_t first, uint32_t count);
// Takes the lowest range that is long enough and ends by `end`. False when there is none.
bool returned_take(_Atomic uint64_t *bits, uint32_t end, uint32_t count, uint32_t *first);
