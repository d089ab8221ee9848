// For the parts of an address space: what their blocks add to the objects' figures.
#pragma once

#include "reader/locality/space.h"

// The block's owner, and then its object if that is another.
#define FOR_ACCOUNTS(account, space, block)                                                        \
    for (struct object *all_ = (space)->table->objects.items, *account = &all_[(block).object];    \
         account; account = account->whole ? &all_[account->whole] : NULL)

// The changes may be negative.
static inline void change_live(struct address_space *space, struct live_block block, uint64_t count,
                               uint64_t bytes) {
    FOR_ACCOUNTS (object, space, block) {
        object->lived = object_lived(space->table, object);
        object->changed = space->table->now;
        object->live_count += count;
        object->live_bytes += bytes;
        object->peak_bytes = MAX_OF(object->peak_bytes, object->live_bytes);
    }
}

static inline void count_live(struct address_space *space, struct live_block block, bool is_new) {
    if (block.inherited)
        return;
    FOR_ACCOUNTS (object, space, block) {
        object->allocations += is_new;
        object->bytes += is_new ? block.size : 0;
    }
    change_live(space, block, 1, block.size);
}

static inline bool was_read(struct address_space *space, struct live_block block) {
    uint64_t end = block.start + block.size + block.slack;
    return block.read || !block.size || (*owners_cell(&space->owners, block.start) & OWNER_READ) ||
           owners_first_marked(&space->owners, block.start, end, OWNER_READ) < end;
}

// With `ended`, for good.
static inline void count_unread(struct address_space *space, struct live_block block, bool ended) {
    FOR_ACCOUNTS (object, space, block) {
        *(ended ? &object->unread_count : &object->live_unread_count) += 1;
        *(ended ? &object->unread_bytes : &object->live_unread_bytes) += block.size;
    }
}

static inline void count_dead(struct address_space *space, struct live_block block) {
    if (block.inherited)
        return;
    change_live(space, block, UINT64_MAX, -block.size);
    if (!block.read)
        count_unread(space, block, true);
}

// In pools.c. The first frees the blocks that start in the range.
void pools_free_in(struct address_space *space, uint64_t start, uint64_t end);
void pools_inherit(struct address_space *child, const struct address_space *parent);
void pools_release(struct address_space *space);
void pools_count_unread(struct address_space *space, bool ended);

// In mappings.c.
void mappings_count_unread(struct address_space *space, bool ended);
