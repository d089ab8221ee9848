// The objects that are alive in one process.
#pragma once

#include "locality/objects.h"
#include "locality/owners.h"
#include "locality/sharing.h"

// An owner's cell is its object, over these marks.
enum {
    OWNER_READ = 1 << 0,
    OWNER_WHOLE = 1 << 1, // in a tally: the touch is the whole of a fixed-size access
    OWNER_POOL = 1 << 2,
    OWNER_SHIFT = 32 - OBJECT_BITS,
};

struct live_block {
    uint64_t start, size;
    uint32_t object;
    bool inherited; // across a fork, so the parent accounts for it
    bool read;      // whatever its cells say
};

// Which allocation holds a byte, and where that starts.
struct life {
    uint32_t number; // 0: none
    uint64_t start;
};

struct pool_block {
    struct live_block block;
    uint32_t outer_owner;
    struct life outer_life;
};

// For a memory trace. An allocation's number and start, in halves, are kept as owners are.
struct lives {
    struct owners numbers, low_starts, high_starts;
    uint32_t last_number;
};

struct address_space {
    struct owners owners;
    struct object_table *table;
    struct map heap, huge_sizes; // by a heap block's address
    ARRAY(struct live_block) mappings;
    ARRAY(struct pool_block) pool;
    struct map pool_places; // from an address to 1 + its place in `pool`
    struct lives *lives;    // NULL without a trace
    uint32_t thread_count;  // so far
    struct sharing sharing;
};

// `parent` may be NULL.
llscope_error *space_create(struct object_table *table, const struct address_space *parent,
                            bool traced, struct address_space **space);
void space_destroy(struct address_space *space);
llscope_error *space_check(const struct address_space *space);

llscope_error *space_allocate(struct address_space *space, struct live_block block);
// Returns the block, with object 0 when it was not known. `moved` says that realloc reads it.
struct live_block space_free(struct address_space *space, uint64_t start, bool moved);
llscope_error *space_undo_free(struct address_space *space, struct live_block block);

llscope_error *space_map(struct address_space *space, struct live_block block);
llscope_error *space_unmap(struct address_space *space, uint64_t start, uint64_t size, bool moved);

// A pool's block lies within another object, which has the bytes back when it is freed.
llscope_error *space_pool_allocate(struct address_space *space, struct live_block block);
struct live_block space_pool_free(struct address_space *space, uint64_t start);

// Adds the live blocks that have not been read to their objects. With `ended`, for good.
void space_count_unread(struct address_space *space, bool ended);

struct life space_life(struct address_space *space, uint64_t address);
void space_set_life(struct address_space *space, uint64_t start, uint64_t end, struct life life);

// Object 0 ends the life of whatever was there.
HOT void space_own(struct address_space *space, uint64_t start, uint64_t end, uint32_t owner) {
    owners_set(&space->owners, start, end, owner);
    if (RARELY(space->lives))
        space_set_life(space, start, end,
                       (struct life){owner ? ++space->lives->last_number : 0, start});
}

// A global or a stack variable. Nobody asks whether those are read, so they need no marking later.
HOT void space_place(struct address_space *space, struct live_block block) {
    space_own(space, block.start, block.start + block.size,
              block.object << OWNER_SHIFT | OWNER_READ);
    space->table->objects.items[block.object].allocations++;
    space->table->objects.items[block.object].bytes += block.size;
}
