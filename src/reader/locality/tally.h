// One thread's touches, counted by everything that a view may ask about, so that each touch
// costs one look-up.
#pragma once

#include "base/error.h"
#include "format/reuse_bins.h"
#include "reader/locality/cache_shapes.h"
#include "reader/locality/touch.h"

#include <stdint.h>

struct tally_cell {
    uint64_t actor;   // the site over an owner's cell; 0 in an empty cell
    uint64_t history; // the site of the line's last touch, over the distance's leading zeros
    uint64_t count;
    uint64_t sum; // of gaps; of bytes in a tally of accesses, which have no history
};

// Where bins cannot tell it, a history has this above its zeros if the distance is less than the
// lines of the first simulated cache, the next bit for the next, and so on.
#define HISTORY_FITS (1U << 8)

#define ACTOR(owner, site) ((uint64_t)(site) << 32 | (owner))

static inline uint32_t tally_site(const struct tally_cell *cell) {
    return (uint32_t)(cell->actor >> 32) % SITE_MISSED;
}

static inline uint32_t tally_owner(const struct tally_cell *cell) {
    return (uint32_t)cell->actor;
}

static inline uint32_t tally_bin(const struct tally_cell *cell) {
    return 64U - (uint8_t)cell->history;
}

static inline uint32_t tally_last_site(const struct tally_cell *cell) {
    return (uint32_t)(cell->history >> 32);
}

static inline bool tally_missed(const struct tally_cell *cell, uint32_t level) {
    return cell->actor >> 32 & SITE_MISSED << level;
}

// Whether the touches would hit a fully associative cache of the size of a simulated one.
static inline bool tally_fits(const struct tally_cell *cell, const struct cache_shapes *shapes,
                              uint32_t level) {
    struct cache_shape shape = shapes->levels[level];
    return cache_shapes_need_distances(shapes)
               ? cell->history & HISTORY_FITS << level
               : tally_bin(cell) <= (uint32_t)__builtin_ctz(shape.sets * shape.ways);
}

// A zeroed tally is empty. Running out of memory sets `failed`.
struct tally {
    struct tally_cell *cells;
    size_t count, capacity;
    uint64_t shift; // leaves a hash with the bits of an index
    bool failed;
};

// Where a cell is unless a busier one has moved there. The tally must not be empty.
HOT struct tally_cell *tally_home(const struct tally *tally, uint64_t actor, uint64_t history) {
    uint64_t hash = (actor ^ (history << 44 | history >> 20)) * 0x9e3779b97f4a7c15;
    return &tally->cells[hash >> tally->shift];
}

bool tally_grow(struct tally *tally);

static inline bool tally_reserve(struct tally *tally, size_t more) {
    // A sparse table has few collisions, and only its busy cells take room in the processor's
    // cache.
    enum { SPARSE_CELLS = 1 << 16 };
    while (tally->count * (tally->capacity < SPARSE_CELLS ? 8 : 2) + more >= tally->capacity)
        if (tally->failed || !tally_grow(tally))
            return false;
    return true;
}

// The tally must have room.
void tally_add_slowly(struct tally *tally, uint64_t actor, uint64_t history, uint64_t count,
                      uint64_t sum);
// Gives back the room of the empty cells. Nothing may be added afterwards.
void tally_pack(struct tally *tally);
void tally_free(struct tally *tally);

static inline void tally_access(struct tally *tally, uint64_t actor, uint64_t count,
                                uint64_t bytes) {
    struct tally_cell *cell = tally->capacity ? tally_home(tally, actor, 0) : NULL;
    if (RARELY(!cell || cell->actor != actor)) {
        if (tally_reserve(tally, 1))
            tally_add_slowly(tally, actor, 0, count, bytes);
        return;
    }
    cell->count += count;
    cell->sum += bytes;
}

#define FOR_CELLS(cell, tally)                                                                     \
    for (const struct tally_cell *cell = (tally)->cells;                                           \
         cell && cell < (tally)->cells + (tally)->capacity; cell++)                                \
        if (cell->actor)
