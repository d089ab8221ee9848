#include "reader/locality/tally.h"

#include "base/slab.h"

enum { FIRST_CELLS = 16 };

static struct tally_cell *probe(const struct tally *tally, uint64_t actor, uint64_t history) {
    for (size_t at = (size_t)(tally_home(tally, actor, history) - tally->cells);;
         at = (at + 1) & (tally->capacity - 1)) {
        struct tally_cell *cell = &tally->cells[at];
        if (!cell->actor || (cell->actor == actor && cell->history == history))
            return cell;
    }
}

bool tally_grow(struct tally *tally) {
    struct tally grown = {NULL, tally->count, tally->capacity ? tally->capacity * 2 : FIRST_CELLS};
    grown.shift = (uint64_t)__builtin_clzll(grown.capacity - 1);
    grown.cells = table_allocate(grown.capacity * sizeof *grown.cells);
    if (!grown.cells) {
        tally->failed = true;
        return false;
    }
    FOR_CELLS (cell, tally)
        *probe(&grown, cell->actor, cell->history) = *cell;
    table_free(tally->cells, tally->capacity * sizeof *tally->cells);
    *tally = grown;
    return true;
}

void tally_add_slowly(struct tally *tally, uint64_t actor, uint64_t history, uint64_t count,
                      uint64_t sum) {
    struct tally_cell *cell = probe(tally, actor, history);
    tally->count += !cell->actor;
    *cell = (struct tally_cell){actor, history, cell->count + count, cell->sum + sum};
    // The busier cell goes where a search starts. No cell is emptied, so both can still be found.
    struct tally_cell *home = tally_home(tally, actor, history);
    if (cell->count > home->count) {
        struct tally_cell held = *home;
        *home = *cell;
        *cell = held;
    }
}

void tally_pack(struct tally *tally) {
    struct tally packed = {tally->count ? table_allocate(tally->count * sizeof *tally->cells)
                                        : NULL,
                           0, tally->count, .failed = tally->failed};
    if (tally->count && !packed.cells)
        return;
    FOR_CELLS (cell, tally)
        if (packed.count < packed.capacity)
            packed.cells[packed.count++] = *cell;
    tally_free(tally);
    *tally = packed;
}

void tally_free(struct tally *tally) {
    table_free(tally->cells, tally->capacity * sizeof *tally->cells);
    *tally = (struct tally){0};
}
