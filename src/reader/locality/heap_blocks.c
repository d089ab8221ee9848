#include "reader/locality/heap_blocks.h"

#include <string.h>

static struct heap_region *region_of(const struct map_entry *entry) {
    return (struct heap_region *)(uintptr_t)entry->value;
}

static void release(const struct heap_blocks *table, struct heap_region *region) {
    if (!region)
        return;
    if (region->maker == table)
        region->maker = NULL;
    if (--region->sharers)
        return;
    map_free(&region->blocks);
    free(region);
}

// `old` may be NULL.
static llscope_error *fill(struct heap_region *region, const struct heap_region *old) {
    if (!old)
        return NULL;
    TRY(map_reserve(&region->blocks, old->blocks.count));
    uint64_t mark = old->maker == region->maker ? 0 : BLOCK_INHERITED;
    FOR_MAP (block, &old->blocks)
        TRY(map_put(&region->blocks, block->key, block->value | mark));
    return NULL;
}

struct map *heap_blocks_find(struct heap_blocks *table, uint64_t key) {
    struct heap_region *region = map_get_pointer(&table->regions, key);
    if (!region || region->sharers > 1 || region->maker != table) {
        struct heap_region *own = malloc(sizeof *own);
        if (!own)
            return NULL;
        *own = (struct heap_region){{.of_blocks = true}, table, 1};
        // Running out of memory is the only error, and needs no freeing.
        if (fill(own, region) || map_put(&table->regions, key, KEY(own))) {
            release(table, own);
            return NULL;
        }
        release(table, region);
        region = own;
    }
    table->recent[key % RECENT_REGIONS] = (struct recent_region){key, &region->blocks};
    return &region->blocks;
}

llscope_error *heap_blocks_inherit(struct heap_blocks *child, struct heap_blocks *parent) {
    memset(parent->recent, 0, sizeof parent->recent);
    TRY(map_reserve(&child->regions, parent->regions.count));
    FOR_MAP (entry, &parent->regions) {
        TRY(map_put(&child->regions, entry->key, entry->value));
        region_of(entry)->sharers++;
    }
    return NULL;
}

void heap_blocks_free(struct heap_blocks *table) {
    FOR_MAP (entry, &table->regions)
        release(table, region_of(entry));
    map_free(&table->regions);
}
