// The blocks that a program's own pools report.
#include "reader/locality/accounts.h"

struct pool_block {
    struct live_block block;
    uint32_t outer_owner;
    struct life outer_life;
};

// A forked child shares these with its parent until either changes them.
struct pools {
    ARRAY(struct pool_block) blocks;
    struct map indexes;                // from an address to 1 + its index in `blocks`
    const struct address_space *maker; // for any other space, every block is inherited
    uint32_t sharers;
};

static void release(const struct address_space *space, struct pools *pools) {
    if (!pools)
        return;
    if (pools->maker == space)
        pools->maker = NULL;
    if (--pools->sharers)
        return;
    array_free(&pools->blocks);
    map_free(&pools->indexes);
    free(pools);
}

void pools_release(struct address_space *space) {
    release(space, space->pools);
}

void pools_inherit(struct address_space *child, const struct address_space *parent) {
    if ((child->pools = parent->pools))
        child->pools->sharers++;
}

static llscope_error *add_block(struct pools *pools, struct pool_block item) {
    TRY(PUSH(pools->blocks, item));
    return map_put(&pools->indexes, item.block.start, pools->blocks.count);
}

// `old` may be NULL.
static llscope_error *fill(struct pools *pools, const struct pools *old) {
    for (uint32_t i = 0; old && i < old->blocks.count; i++) {
        struct pool_block item = old->blocks.items[i];
        item.block.inherited |= old->maker != pools->maker;
        TRY(add_block(pools, item));
    }
    return NULL;
}

// The space's pools, to change. NULL when out of memory.
static struct pools *own_pools(struct address_space *space) {
    if (space->pools && space->pools->sharers == 1 && space->pools->maker == space)
        return space->pools;
    struct pools *own = malloc(sizeof *own);
    if (own)
        *own = (struct pools){.maker = space, .sharers = 1};
    if (!own || fill(own, space->pools)) {
        release(space, own);
        space->failed = true;
        return NULL;
    }
    release(space, space->pools);
    return space->pools = own;
}

struct live_block space_pool_free(struct address_space *space, uint64_t start) {
    struct pools *pools = own_pools(space);
    uint64_t number = pools ? map_remove(&pools->indexes, start) : 0;
    if (!number)
        return (struct live_block){0};
    struct pool_block freed = pools->blocks.items[number - 1];
    struct pool_block moved = pools->blocks.items[--pools->blocks.count];
    if (moved.block.start != start) {
        pools->blocks.items[number - 1] = moved;
        space->failed |= !!map_put(&pools->indexes, moved.block.start, number);
    }
    freed.block.read = was_read(space, freed.block);
    count_dead(space, freed.block);
    uint64_t end = start + freed.block.size;
    // A stack variable may have held it, and be gone by now.
    if (*owners_cell(&space->owners, start) >> OWNER_SHIFT != freed.block.object)
        return freed.block;
    owners_set(&space->owners, start, end,
               freed.outer_owner | (freed.block.read ? OWNER_READ : 0U));
    if (space->lives)
        space_set_life(space, start, end, freed.outer_life);
    return freed.block;
}

void pools_free_in(struct address_space *space, uint64_t start, uint64_t end) {
    if (!space->pools || !space->pools->blocks.count)
        return;
    if ((end - start) >> OWNER_PAGE_BITS > space->pools->blocks.count) {
        for (uint32_t i = space->pools->blocks.count; i--;)
            if (space->pools->blocks.items[i].block.start - start < end - start)
                space_pool_free(space, space->pools->blocks.items[i].block.start);
        return;
    }
    for (uint64_t at = start; (at = owners_first_marked(&space->owners, at, end, OWNER_POOL)) < end;
         at++)
        space_pool_free(space, at);
}

llscope_error *space_pool_allocate(struct address_space *space, struct live_block block) {
    struct pools *pools = own_pools(space);
    if (!pools)
        return error_no_memory();
    // A pool that is reset as a whole hands its bytes out again.
    uint64_t end = block.start + block.size;
    space_pool_free(space, block.start);
    pools_free_in(space, block.start, end);
    TRY(add_block(pools, (struct pool_block){block, *owners_cell(&space->owners, block.start),
                                             space_life(space, block.start)}));
    space_own(space, block.start, end, block.object << OWNER_SHIFT | OWNER_POOL);
    count_live(space, block, true);
    return NULL;
}

void pools_count_unread(struct address_space *space, bool ended) {
    if (!space->pools || space->pools->maker != space)
        return;
    FOR_EACH (item, space->pools->blocks)
        if (!item->block.inherited && !was_read(space, item->block))
            count_unread(space, item->block, ended);
}
