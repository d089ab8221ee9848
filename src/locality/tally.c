#include "locality/tally.h"

#include <string.h>

static inline size_t home_of(uint64_t sites, uint64_t kind, size_t capacity) {
    uint64_t hash = sites * 0x9e3779b97f4a7c15 + kind * 0xc2b2ae3d27d4eb4f;
    return hash >> __builtin_clzll(capacity - 1);
}

static struct tally_cell *probe(const struct tally *tally, uint64_t sites, uint64_t kind) {
    for (size_t at = home_of(sites, kind, tally->capacity);;
         at = (at + 1) & (tally->capacity - 1)) {
        struct tally_cell *cell = &tally->cells[at];
        if (!cell->sites || (cell->sites == sites && cell->kind == kind))
            return cell;
    }
}

static bool grow(struct tally *tally) {
    struct tally grown = {NULL, tally->count, tally->capacity ? tally->capacity * 2 : 64};
    grown.cells = aligned_alloc(64, grown.capacity * sizeof *grown.cells);
    if (!grown.cells)
        return false;
    memset(grown.cells, 0, grown.capacity * sizeof *grown.cells);
    for (size_t i = 0; i < tally->capacity; i++)
        if (tally->cells[i].sites)
            *probe(&grown, tally->cells[i].sites, tally->cells[i].kind) = tally->cells[i];
    free(tally->cells);
    *tally = grown;
    return true;
}

__attribute__((noinline)) static bool add_slowly(struct tally *tally, uint64_t sites, uint64_t kind,
                                                 uint64_t amount) {
    if (tally->count * 3 >= tally->capacity && !grow(tally))
        return false;
    struct tally_cell *cell = probe(tally, sites, kind);
    tally->count += !cell->sites;
    *cell = (struct tally_cell){sites, kind, cell->count + 1, cell->sum + amount};
    // The busier cell takes the first place. No cell is emptied, so both can still be found.
    struct tally_cell *home = &tally->cells[home_of(sites, kind, tally->capacity)];
    if (cell->count > home->count) {
        struct tally_cell held = *home;
        *home = *cell;
        *cell = held;
    }
    return true;
}

llscope_error *tally_touches(struct tally *tally, const struct touch *touches,
                             const struct reuse *results, size_t count) {
    if (!tally->capacity && !grow(tally))
        return error_no_memory();
    struct tally table = *tally;
    for (size_t i = 0; i < count; i++) {
        uint64_t sites = (uint64_t)results[i].from << 32 | touches[i].site;
        uint64_t kind = (uint64_t)results[i].bin << 32 | touches[i].context;
        struct tally_cell *cell = &table.cells[home_of(sites, kind, table.capacity)];
        if (__builtin_expect(cell->sites == sites && cell->kind == kind, true)) {
            cell->count++;
            cell->sum += results[i].gap;
            continue;
        }
        if (!add_slowly(tally, sites, kind, results[i].gap))
            return error_no_memory();
        table = *tally;
    }
    return NULL;
}

llscope_error *tally_access(struct tally *tally, uint32_t site, uint32_t context, uint64_t bytes) {
    uint64_t kind = (uint64_t)BIN_ACCESS << 32 | context;
    return add_slowly(tally, site, kind, bytes) ? NULL : error_no_memory();
}

void tally_free(struct tally *tally) {
    free(tally->cells);
    *tally = (struct tally){0};
}
