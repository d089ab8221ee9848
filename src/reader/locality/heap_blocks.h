// A word for each of a process's heap blocks, by its address. The blocks lie in regions, which a
// forked child shares with its parent until either changes one.
#pragma once

#include "base/map.h"
#include "reader/locality/paths.h"

enum { REGION_BITS = 16, RECENT_REGIONS = 1024 };

// Set in the word of a block that an ancestor made.
enum { BLOCK_INHERITED = 1 };

struct heap_region {
    struct map blocks;
    const struct heap_blocks *maker; // for any other table, every block is inherited
    uint32_t sharers;
};

// A zeroed table is empty. It must not move.
struct heap_blocks {
    struct map regions;
    struct recent_region {
        uint64_t key;
        struct map *blocks; // of a region that is this table's alone
    } recent[RECENT_REGIONS];
};

llscope_error *heap_blocks_inherit(struct heap_blocks *child, struct heap_blocks *parent);
void heap_blocks_free(struct heap_blocks *table);
struct map *heap_blocks_find(struct heap_blocks *table, uint64_t key);

// The blocks near this address, to read or change. NULL when out of memory.
HOT struct map *heap_blocks_near(struct heap_blocks *table, uint64_t address) {
    uint64_t key = (address >> REGION_BITS) + 1;
    const struct recent_region *recent = &table->recent[key % RECENT_REGIONS];
    return USUALLY(recent->key == key) ? recent->blocks : heap_blocks_find(table, key);
}

// An entry of `regions`. NULL when all of its blocks are inherited.
static inline const struct map *heap_blocks_made(const struct heap_blocks *table,
                                                 const struct map_entry *entry) {
    const struct heap_region *region = (const struct heap_region *)(uintptr_t)entry->value;
    return region->maker == table ? &region->blocks : NULL;
}
