// A hash map from a nonzero 64-bit key to a 64-bit value. A zeroed map is empty.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
    bool of_blocks; // keys are from malloc, and neighbours are kept together for the cache
};

// The value, or 0 when the key is absent.
uint64_t map_get(const struct map *map, uint64_t key);
// The value's address, made zero when new and valid until the next change. NULL: out of memory.
uint64_t *map_slot(struct map *map, uint64_t key);
// Makes room for this many entries in all.
llscope_error *map_reserve(struct map *map, size_t count);
llscope_error *map_put(struct map *map, uint64_t key, uint64_t value);
llscope_error *map_add(struct map *map, uint64_t key, uint64_t amount);
// Returns the removed value, or 0.
uint64_t map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

#define SCOPED_MAP SCOPED(map_free)
#define KEY(pointer) ((uint64_t)(uintptr_t)(pointer))
#define PAIR_KEY(high, low) ((uint64_t)(high) << 32 | (low))

static inline void *map_get_pointer(const struct map *map, uint64_t key) {
    return (void *)(uintptr_t)map_get(map, key);
}

static inline struct map_entry *map_next(const struct map *map, const struct map_entry *after) {
    for (size_t i = after ? (size_t)(after - map->entries) + 1 : 0; i < map->capacity; i++)
        if (map->entries[i].key)
            return &map->entries[i];
    return NULL;
}

#define FOR_MAP(entry, map)                                                                        \
    for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))
