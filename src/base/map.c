#include "base/map.h"

#include "base/blocks.h"

static size_t home_of(const struct map *map, uint64_t key) {
    uint64_t nearby = map->of_blocks ? key >> 5 & 7 : 0;
    key ^= nearby << 5;
    key &= map->of_blocks ? ~16ULL : ~0ULL;
    uint64_t mixed = (key ^ key >> 29) * 0x9e3779b97f4a7c15;
    return ((mixed >> 30) + nearby) & (map->capacity - 1);
}

static struct map_entry *probe(const struct map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->entries[at].key && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static bool grow(struct map *map, size_t count) {
    struct map grown = {
        .count = map->count, .capacity = MAX_OF(map->capacity, 16), .of_blocks = map->of_blocks};
    while (grown.capacity < count * 2)
        grown.capacity *= 2;
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    block_will_be_filled(grown.entries, grown.capacity * sizeof *grown.entries);
    FOR_MAP (entry, map)
        *probe(&grown, entry->key) = *entry;
    block_free(map->entries);
    *map = grown;
    return true;
}

uint64_t map_get(const struct map *map, uint64_t key) {
    return map->capacity ? probe(map, key)->value : 0;
}

uint64_t *map_slot(struct map *map, uint64_t key) {
    if (map->count * 2 >= map->capacity && !grow(map, map->count + 1))
        return NULL;
    struct map_entry *entry = probe(map, key);
    map->count += !entry->key;
    entry->key = key;
    return &entry->value;
}

llscope_error *map_reserve(struct map *map, size_t count) {
    return count * 2 <= map->capacity || grow(map, count) ? NULL : error_no_memory();
}

llscope_error *map_put(struct map *map, uint64_t key, uint64_t value) {
    uint64_t *slot = map_slot(map, key);
    if (!slot)
        return error_no_memory();
    *slot = value;
    return NULL;
}

llscope_error *map_add(struct map *map, uint64_t key, uint64_t amount) {
    uint64_t *sum = map_slot(map, key);
    if (!sum)
        return error_no_memory();
    *sum += amount;
    return NULL;
}

uint64_t map_remove(struct map *map, uint64_t key) {
    struct map_entry *found = map->capacity ? probe(map, key) : NULL;
    if (!found || !found->key)
        return 0;
    uint64_t value = found->value;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(found - map->entries);
    // Later entries move back, so that no probe sequence crosses an empty slot.
    for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
    return value;
}

void map_free(struct map *map) {
    block_free(map->entries);
    *map = (struct map){0};
}
