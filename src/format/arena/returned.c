#include "format/arena/returned.h"

// Of the granules from `at` to `end`, those that are in the same word as the first.
static uint64_t mask_of(uint32_t at, uint32_t end) {
    uint64_t from = UINT64_MAX << at % 64;
    return end / 64 > at / 64 ? from : from & ~(UINT64_MAX << end % 64);
}

static void set(_Atomic uint64_t *bits, uint32_t start, uint32_t end) {
    for (uint32_t at = start; at < end; at = (at | 63) + 1)
        bits[at / 64] |= mask_of(at, end);
}

void returned_add(_Atomic uint64_t *bits, uint32_t first, uint32_t count) {
    set(bits, first / GRANULE_NUMBERS,
        (uint32_t)((first + whole_granules(count)) / GRANULE_NUMBERS));
}

// False, with nothing taken, when another thread came first.
static bool claim(_Atomic uint64_t *bits, uint32_t start, uint32_t end) {
    for (uint32_t at = start; at < end; at = (at | 63) + 1) {
        uint64_t mask = mask_of(at, end);
        uint64_t got = atomic_fetch_and(&bits[at / 64], ~mask) & mask;
        if (got != mask) {
            bits[at / 64] |= got;
            set(bits, start, at);
            return false;
        }
    }
    return true;
}

// The first granule from `at` on whose bit has the value, or `end`.
static uint32_t find(const _Atomic uint64_t *bits, uint32_t at, uint32_t end, bool value) {
    for (; at < end; at = (at | 63) + 1) {
        uint64_t word = (value ? bits[at / 64] : ~bits[at / 64]) & mask_of(at, end);
        if (word)
            return at / 64 * 64 + (uint32_t)__builtin_ctzll(word);
    }
    return end;
}

bool returned_take(_Atomic uint64_t *bits, uint32_t end, uint32_t count, uint32_t *first) {
    uint32_t wanted = (uint32_t)(whole_granules(count) / GRANULE_NUMBERS);
    end /= GRANULE_NUMBERS;
    for (uint32_t at = find(bits, 0, end, true); wanted <= end - at;) {
        uint32_t taken = find(bits, at, at + wanted, false);
        if (taken == at + wanted && claim(bits, at, taken)) {
            *first = at * GRANULE_NUMBERS;
            return true;
        }
        at = find(bits, taken, end, true);
    }
    return false;
}
