#include "locality/space.h"

static llscope_error *inherit(struct address_space *space, const struct address_space *parent) {
    TRY(owners_copy(&space->owners, &parent->owners));
    FOR_MAP (block, &parent->heap)
        TRY(map_put(&space->heap, block->key, block->value | 1));
    FOR_MAP (size, &parent->huge_sizes)
        TRY(map_put(&space->huge_sizes, size->key, size->value));
    FOR_EACH (block, parent->mappings)
        TRY(PUSH(space->mappings, {block->start, block->size, block->object, true}));
    FOR_EACH (item, parent->pool) {
        TRY(PUSH(space->pool, *item));
        LAST(space->pool).block.inherited = true;
        TRY(map_put(&space->pool_places, item->block.start, space->pool.count));
    }
    if (!space->lives)
        return NULL;
    space->lives->last_number = parent->lives->last_number;
    TRY(owners_copy(&space->lives->numbers, &parent->lives->numbers));
    TRY(owners_copy(&space->lives->low_starts, &parent->lives->low_starts));
    return owners_copy(&space->lives->high_starts, &parent->lives->high_starts);
}

llscope_error *space_create(struct object_table *table, const struct address_space *parent,
                            bool traced, struct address_space **space) {
    struct address_space *made = calloc(1, sizeof *made);
    if (!made || (traced && !(made->lives = calloc(1, sizeof *made->lives)))) {
        free(made);
        return error_no_memory();
    }
    made->table = table;
    made->heap.of_blocks = true;
    owners_init(&made->owners);
    if (traced) {
        owners_init(&made->lives->numbers);
        owners_init(&made->lives->low_starts);
        owners_init(&made->lives->high_starts);
    }
    llscope_error *error = parent ? inherit(made, parent) : NULL;
    if (error)
        space_destroy(made);
    else
        *space = made;
    return error;
}

void space_destroy(struct address_space *space) {
    if (!space)
        return;
    if (space->lives) {
        owners_free(&space->lives->numbers);
        owners_free(&space->lives->low_starts);
        owners_free(&space->lives->high_starts);
    }
    free(space->lives);
    owners_free(&space->owners);
    map_free(&space->heap);
    map_free(&space->huge_sizes);
    array_free(&space->mappings);
    array_free(&space->pool);
    map_free(&space->pool_places);
    sharing_free(&space->sharing);
    free(space);
}

llscope_error *space_check(const struct address_space *space) {
    const struct lives *lives = space->lives;
    bool failed =
        space->owners.failed || space->sharing.failed ||
        (lives && (lives->numbers.failed || lives->low_starts.failed || lives->high_starts.failed));
    return failed ? error_no_memory() : NULL;
}

struct life space_life(struct address_space *space, uint64_t address) {
    struct lives *lives = space->lives;
    uint32_t number = lives ? *owners_cell(&lives->numbers, address) : 0;
    if (!number)
        return (struct life){0, address};
    return (struct life){number, PAIR_KEY(*owners_cell(&lives->high_starts, address),
                                          *owners_cell(&lives->low_starts, address))};
}

void space_set_life(struct address_space *space, uint64_t start, uint64_t end, struct life life) {
    owners_set(&space->lives->numbers, start, end, life.number);
    if (!life.number)
        return;
    owners_set(&space->lives->low_starts, start, end, (uint32_t)life.start);
    owners_set(&space->lives->high_starts, start, end, (uint32_t)(life.start >> 32));
}

static struct object *object_of(const struct address_space *space, struct live_block block) {
    return &space->table->objects.items[block.object];
}

static void count_live(struct address_space *space, struct live_block block, bool is_new) {
    struct object *object = object_of(space, block);
    if (block.inherited)
        return;
    object->allocations += is_new;
    object->bytes += is_new ? block.size : 0;
    object->live_count++;
    object->live_bytes += block.size;
    object->peak_bytes = MAX_OF(object->peak_bytes, object->live_bytes);
}

static bool was_read(struct address_space *space, struct live_block block) {
    uint64_t end = block.start + block.size;
    return block.read || !block.size || (*owners_cell(&space->owners, block.start) & OWNER_READ) ||
           owners_first_marked(&space->owners, block.start, end, OWNER_READ) < end;
}

static void count_dead(struct address_space *space, struct live_block block) {
    struct object *object = object_of(space, block);
    if (block.inherited)
        return;
    object->live_count--;
    object->live_bytes -= block.size;
    object->unread_count += !block.read;
    object->unread_bytes += block.read ? 0 : block.size;
}

struct live_block space_pool_free(struct address_space *space, uint64_t start) {
    uint64_t place = map_remove(&space->pool_places, start);
    if (!place)
        return (struct live_block){0};
    struct pool_block freed = space->pool.items[place - 1];
    struct pool_block moved = space->pool.items[--space->pool.count];
    if (moved.block.start != start) {
        space->pool.items[place - 1] = moved;
        space->owners.failed |= !!map_put(&space->pool_places, moved.block.start, place);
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

// Frees the pools' blocks that start in the range.
static void free_pools_in(struct address_space *space, uint64_t start, uint64_t end) {
    if (!space->pool.count)
        return;
    if ((end - start) >> OWNER_PAGE_BITS > space->pool.count) {
        for (uint32_t i = space->pool.count; i--;)
            if (space->pool.items[i].block.start - start < end - start)
                space_pool_free(space, space->pool.items[i].block.start);
        return;
    }
    for (uint64_t at = start; (at = owners_first_marked(&space->owners, at, end, OWNER_POOL)) < end;
         at++)
        space_pool_free(space, at);
}

llscope_error *space_pool_allocate(struct address_space *space, struct live_block block) {
    // A pool that is reset as a whole hands its bytes out again.
    uint64_t end = block.start + block.size;
    space_pool_free(space, block.start);
    free_pools_in(space, block.start, end);
    TRY(PUSH(space->pool,
             {block, *owners_cell(&space->owners, block.start), space_life(space, block.start)}));
    TRY(map_put(&space->pool_places, block.start, space->pool.count));
    space_own(space, block.start, end, block.object << OWNER_SHIFT | OWNER_POOL);
    count_live(space, block, true);
    return NULL;
}

// A block owns the padding up to malloc's alignment, which keeps the heap's pages coarse.
static uint64_t padded_end(struct live_block block) {
    uint64_t alignment = block.size > 8 && block.start % 16 == 0 ? 16 : 8;
    return (block.start + block.size + alignment - 1) & ~(alignment - 1);
}

// An entry of `heap` is the object, the size where that fits, and whether it is inherited.
#define HUGE_SIZE ((1ULL << (63 - OBJECT_BITS)) - 1)

static struct live_block heap_block(const struct address_space *space, uint64_t start,
                                    uint64_t entry) {
    uint64_t size = entry >> 1 & HUGE_SIZE;
    return (struct live_block){start, size == HUGE_SIZE ? map_get(&space->huge_sizes, start) : size,
                               (uint32_t)(entry >> (64 - OBJECT_BITS)), entry & 1};
}

static struct live_block end_heap_block(struct address_space *space, uint64_t start, uint64_t entry,
                                        bool moved) {
    struct live_block block = heap_block(space, start, entry);
    free_pools_in(space, start, start + block.size);
    block.read = moved || was_read(space, block);
    space_own(space, start, padded_end(block), 0);
    count_dead(space, block);
    return block;
}

static llscope_error *begin_heap_block(struct address_space *space, struct live_block block,
                                       bool is_new) {
    uint64_t *entry = map_slot(&space->heap, block.start);
    if (!entry)
        return error_no_memory();
    // A library that was loaded later may have freed the address unseen.
    if (*entry)
        end_heap_block(space, block.start, *entry, true);
    *entry = (uint64_t)block.object << (64 - OBJECT_BITS) | MIN_OF(block.size, HUGE_SIZE) << 1 |
             block.inherited;
    if (block.size >= HUGE_SIZE)
        TRY(map_put(&space->huge_sizes, block.start, block.size));
    space_own(space, block.start, padded_end(block),
              block.object << OWNER_SHIFT | (block.read ? OWNER_READ : 0U));
    count_live(space, block, is_new);
    return NULL;
}

llscope_error *space_allocate(struct address_space *space, struct live_block block) {
    return begin_heap_block(space, block, true);
}

llscope_error *space_undo_free(struct address_space *space, struct live_block block) {
    return block.object ? begin_heap_block(space, block, false) : NULL;
}

struct live_block space_free(struct address_space *space, uint64_t start, bool moved) {
    uint64_t entry = map_remove(&space->heap, start);
    return entry ? end_heap_block(space, start, entry, moved) : (struct live_block){0};
}

static llscope_error *keep_mapping(struct address_space *space, struct live_block block,
                                   bool is_new) {
    count_live(space, block, is_new);
    return PUSH(space->mappings, block);
}

llscope_error *space_map(struct address_space *space, struct live_block block) {
    TRY(space_unmap(space, block.start, block.size, false));
    space_own(space, block.start, block.start + block.size, block.object << OWNER_SHIFT);
    return keep_mapping(space, block, true);
}

llscope_error *space_unmap(struct address_space *space, uint64_t start, uint64_t size, bool moved) {
    uint64_t end = (start + size + 4095) / 4096 * 4096;
    free_pools_in(space, start, end);
    for (uint32_t i = space->mappings.count; i--;) {
        struct live_block old = space->mappings.items[i];
        uint64_t old_end = old.start + old.size;
        if (old_end <= start || old.start >= end)
            continue;
        space->mappings.items[i] = space->mappings.items[--space->mappings.count];
        bool read = moved || was_read(space, old);
        struct live_block before = {old.start, start - old.start, old.object, old.inherited, read};
        struct live_block after = {end, old_end - end, old.object, old.inherited, read};
        // What is left of it may yet be read.
        old.read = read || old.start < start || old_end > end;
        count_dead(space, old);
        if (old.start < start)
            TRY(keep_mapping(space, before, false));
        if (old_end > end)
            TRY(keep_mapping(space, after, false));
    }
    space_own(space, start, end, 0);
    return NULL;
}

static void count_if_unread(struct address_space *space, struct live_block block, bool ended) {
    struct object *object = object_of(space, block);
    if (block.inherited || was_read(space, block))
        return;
    *(ended ? &object->unread_count : &object->live_unread_count) += 1;
    *(ended ? &object->unread_bytes : &object->live_unread_bytes) += block.size;
}

void space_count_unread(struct address_space *space, bool ended) {
    FOR_MAP (entry, &space->heap)
        count_if_unread(space, heap_block(space, entry->key, entry->value), ended);
    FOR_EACH (block, space->mappings)
        count_if_unread(space, *block, ended);
    FOR_EACH (item, space->pool)
        count_if_unread(space, item->block, ended);
}
