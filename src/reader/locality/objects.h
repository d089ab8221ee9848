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

enum { OBJECT_BITS = 28, MAX_OBJECTS = 1 << OBJECT_BITS };

extern const char *const object_kind_names[];

// What makes two allocations the same object.
struct object_identity {
    enum object_kind kind;
    const char *name, *function, *file;
    uint32_t line, column;
    uint32_t site; // only where there is no line, or a name that need not be unique
};

// A frame of a path of calls that allocated.
struct path_frame {
    uint32_t caller; // another frame, or 0
    name_id function, file;
    uint32_t line, column, site;
    uint32_t is_inlined;
};

// Where there are contexts, each path that allocated an object has an entry of its own. That is
// then the owner of its blocks, and all that they add to its figures they add to the object's too.
struct object {
    enum object_kind kind;
    name_id name, function, file;
    uint32_t line, column, site;
    uint32_t whole, path; // of a path's entry: its object, and its innermost frame or 0
    double lived;         // the sum of its blocks' lifetimes, up to `changed`
    uint64_t changed;
    uint64_t allocations, bytes, live_count, live_bytes, peak_bytes;
    uint64_t allocations_at_pause, bytes_at_pause;
    uint64_t unread_count, unread_bytes;           // of those that were freed
    uint64_t live_unread_count, live_unread_bytes; // as space_count_unread found them
};

struct object_table {
    ARRAY(struct object) objects; // object 0 is the unknown one
    struct names names;
    struct map by_identity;
    uint64_t now;                    // in touches
    ARRAY(struct path_frame) frames; // frame 0 is none
    struct map by_frame, by_path;
    // By an object over the name of a wrapper: how many wrappers from the object's line it is.
    struct map wrappers;
};

static inline uint32_t object_behind(const struct object_table *table, uint32_t owner) {
    return table->objects.items[owner].whole ? table->objects.items[owner].whole : owner;
}

static inline double object_lived(const struct object_table *table, const struct object *object) {
    return object->lived + (double)object->live_count * (double)(table->now - object->changed);
}

llscope_error *object_table_init(struct object_table *table);
llscope_error *object_table_find(struct object_table *table, struct object_identity identity,
                                 uint32_t *object);
// `*frame` comes in as its caller.
llscope_error *object_table_add_frame(struct object_table *table, struct object_identity place,
                                      bool is_inlined, uint32_t *frame);
// `*object` goes out as the entry for this path of it.
llscope_error *object_table_find_path(struct object_table *table, uint32_t path, uint32_t *object);
llscope_error *object_table_add_wrapper(struct object_table *table, uint32_t object,
                                        const char *symbol, uint32_t distance);
// Rewinding takes back the allocations since the pause. Globals are made only once, and stay.
void object_table_pause(struct object_table *table);
void object_table_rewind(struct object_table *table);
void object_table_free(struct object_table *table);
