// Objects, grouped by where they are declared or allocated, and the live ones of each process.
#pragma once

#include "base/names.h"
#include "locality/owners.h"

enum object_kind { OBJECT_UNKNOWN, OBJECT_HEAP, OBJECT_GLOBAL, OBJECT_STACK, OBJECT_MMAP };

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
};

struct object_table {
    ARRAY(struct object) objects; // object 0 is the unknown one
    struct names names;
    struct map by_identity;
};

llscope_error *object_table_init(struct object_table *table);
llscope_error *object_table_find(struct object_table *table, struct object_identity identity,
                                 uint32_t *object);
void object_table_free(struct object_table *table);

struct live_block {
    uint64_t start, size;
    uint32_t object;
    bool inherited; // across a fork, so the parent accounts for it
};

struct address_space {
    struct owners owners;
    struct map blocks; // from a heap address to its place in `heap`
    ARRAY(struct live_block) heap, mappings;
};

// `parent` may be NULL.
llscope_error *space_create(const struct address_space *parent, struct address_space **space);
void space_destroy(struct address_space *space);

llscope_error *space_allocate(struct address_space *space, struct object_table *table,
                              struct live_block block);
// Returns the block, with object 0 when it was not known.
struct live_block space_free(struct address_space *space, struct object_table *table,
                             uint64_t start);
llscope_error *space_undo_free(struct address_space *space, struct object_table *table,
                               struct live_block block);
llscope_error *space_map(struct address_space *space, struct object_table *table,
                         struct live_block block);
llscope_error *space_unmap(struct address_space *space, struct object_table *table, uint64_t start,
                           uint64_t size);
// A global or a stack variable.
void space_place(struct address_space *space, struct object_table *table, struct live_block block);
