// The objects that are alive in one process.
#pragma once

#include "reader/locality/heap_blocks.h"
#include "reader/locality/objects.h"
#include "reader/locality/owners.h"
#include "reader/locality/sharing.h"

// An owner's cell is its object, over these marks.
enum {
    OWNER_READ = 1 << 0,
    OWNER_WHOLE = 1 << 1, // in a tally: the touch is the whole of a fixed-size access
    OWNER_POOL = 1 << 2,
    OWNER_WRITES = 1 << 3, // in a touch: a write, for sharing_take
    OWNER_SHIFT = 32 - OBJECT_BITS,
};

struct live_block {
    uint64_t start, size;
    uint32_t object;
    bool inherited; // across a fork, so the parent accounts for it
    bool read;      // whatever its cells say
    uint16_t slack; // bytes after it that the program may use too
};

// Which allocation holds a byte, and where that starts.
struct life {
    uint32_t number; // 0: none
    uint64_t start;
};

struct mapped_piece {
    struct live_block whole;
    uint64_t start, end;
    uint32_t number; // the same in all pieces of a mapping
    bool is_cut;     // there may be others
};

// A file's thread-local variables. Each starts at its offset in a thread's block of them.
struct tls_layout {
    ARRAY(struct live_block) variables;
    uint64_t size;
};

struct thread_block {
    uint64_t start;
    const struct tls_layout *layout;
    uint32_t thread;
    bool ended;
};

// For a memory trace. An allocation's number and start, in halves, are kept as owners are.
struct lives {
    struct owners numbers, low_starts, high_starts;
    uint32_t last_number;
};

struct address_space {
    struct owners owners;
    struct object_table *table;
    struct heap_blocks heap;
    struct map huge_sizes; // by a heap block's address
    ARRAY(struct mapped_piece) mappings;
    uint32_t last_mapping;
    struct pools *pools;
    ARRAY(struct thread_block) thread_blocks;
    struct lives *lives;   // NULL without a trace
    uint32_t thread_count; // so far
    struct sharing sharing;
    bool failed; // for lack of memory
};

// `parent` may be NULL. A child costs a few bytes for each of its pages, until either uses them.
llscope_error *space_create(struct object_table *table, struct address_space *parent, bool traced,
                            struct address_space **space);
void space_destroy(struct address_space *space);
llscope_error *space_check(const struct address_space *space);

llscope_error *space_allocate(struct address_space *space, struct live_block block);
// Returns the block, with object 0 when it was not known. `moved` says that realloc reads it.
struct live_block space_free(struct address_space *space, uint64_t start, bool moved);
llscope_error *space_undo_free(struct address_space *space, struct live_block block);
// The allocator has said that this much of the block may be used.
void space_widen(struct address_space *space, uint64_t start, uint64_t usable);

llscope_error *space_map(struct address_space *space, struct live_block block);
llscope_error *space_unmap(struct address_space *space, uint64_t start, uint64_t end, bool moved);
// Of the mapping that was made at this address, or 0.
uint64_t space_mapping_size(const struct address_space *space, uint64_t start);

// A pool's block lies within another object, which has the bytes back when it is freed.
llscope_error *space_pool_allocate(struct address_space *space, struct live_block block);
struct live_block space_pool_free(struct address_space *space, uint64_t start);

// Others may use a thread's variables long after its own last event. So its end only marks them, if
// it has any, and they are removed when all that happened before that end has been taken.
llscope_error *space_add_thread_locals(struct address_space *space, struct thread_block block);
bool space_end_thread(struct address_space *space, uint32_t thread);
void space_remove_ended_threads(struct address_space *space);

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

// Of a global or a stack variable. Nobody asks whether those are read, so they need no marking
// later.
HOT uint32_t variable_owner(uint32_t object) {
    return object << OWNER_SHIFT | OWNER_READ;
}

HOT void space_count_variable(struct address_space *space, uint32_t object, uint64_t bytes) {
    space->table->objects.items[object].allocations++;
    space->table->objects.items[object].bytes += bytes;
}

HOT void space_add_variable(struct address_space *space, struct live_block block) {
    space_own(space, block.start, block.start + block.size, variable_owner(block.object));
    space_count_variable(space, block.object, block.size);
}
