// Objects, grouped by where they are declared or allocated.
#pragma once

#include "base/array.h"
#include "base/names.h"

enum object_kind {
    OBJECT_UNKNOWN,
    OBJECT_HEAP,
    OBJECT_GLOBAL,
    OBJECT_STACK,
    OBJECT_MMAP,
    OBJECT_POOL
};

enum { OBJECT_BITS = 29, MAX_OBJECTS = 1 << OBJECT_BITS };

extern const char *const object_kind_names[];

// What makes two allocations the same object.
struct object_identity {
    enum object_kind kind;
    const char *name, *function, *file;
    uint32_t line, column;
    uint32_t site; // only where there is no line, or a name that need not be unique
};

struct object {
    enum object_kind kind;
    name_id name, function, file;
    uint32_t line, column, site;
    uint64_t allocations, bytes, live_count, live_bytes, peak_bytes;
    uint64_t allocations_at_pause, bytes_at_pause;
    uint64_t unread_count, unread_bytes;           // of those that were freed
    uint64_t live_unread_count, live_unread_bytes; // as space_count_unread found them
};

struct object_table {
    ARRAY(struct object) objects; // object 0 is the unknown one
    struct names names;
    struct map by_identity;
};

llscope_error *object_table_init(struct object_table *table);
llscope_error *object_table_find(struct object_table *table, struct object_identity identity,
                                 uint32_t *object);
// Rewinding takes back the allocations since the pause. Globals are made only once, and stay.
void object_table_pause(struct object_table *table);
void object_table_rewind(struct object_table *table);
void object_table_free(struct object_table *table);
