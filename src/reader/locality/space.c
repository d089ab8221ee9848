#include "reader/locality/accounts.h"

static llscope_error *inherit(struct address_space *space, struct address_space *parent) {
    TRY(owners_copy(&space->owners, &parent->owners));
    TRY(heap_blocks_inherit(&space->heap, &parent->heap));
    FOR_MAP (size, &parent->huge_sizes)
        TRY(map_put(&space->huge_sizes, size->key, size->value));
    FOR_EACH (piece, parent->mappings) {
        TRY(PUSH(space->mappings, *piece));
        LAST(space->mappings).whole.inherited = true;
    }
    space->last_mapping = parent->last_mapping;
    pools_inherit(space, parent);
    if (!space->lives || !parent->lives)
        return NULL;
    space->lives->last_number = parent->lives->last_number;
    TRY(owners_copy(&space->lives->numbers, &parent->lives->numbers));
    TRY(owners_copy(&space->lives->low_starts, &parent->lives->low_starts));
    return owners_copy(&space->lives->high_starts, &parent->lives->high_starts);
}

llscope_error *space_create(struct object_table *table, struct address_space *parent, bool traced,
                            struct address_space **space) {
    struct address_space *made = calloc(1, sizeof *made);
    if (!made || (traced && !(made->lives = calloc(1, sizeof *made->lives)))) {
        free(made);
        return error_no_memory();
    }
    made->table = table;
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
    heap_blocks_free(&space->heap);
    map_free(&space->huge_sizes);
    array_free(&space->mappings);
    pools_release(space);
    array_free(&space->thread_blocks);
    sharing_free(&space->sharing);
    free(space);
}

llscope_error *space_check(const struct address_space *space) {
    const struct lives *lives = space->lives;
    bool failed =
        space->failed || space->owners.failed || space->sharing.failed ||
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

// A block owns the padding up to malloc's alignment, which keeps the heap's pages coarse.
static uint64_t padded_end(struct live_block block) {
    uint64_t size = block.size + block.slack;
    uint64_t alignment = size > 8 && block.start % 16 == 0 ? 16 : 8;
    return (block.start + size + alignment - 1) & ~(alignment - 1);
}

// A heap block's word has, from its top: the object, the slack, the size where that fits, and
// BLOCK_INHERITED.
enum { SLACK_BITS = 13, SIZE_BITS = 63 - OBJECT_BITS - SLACK_BITS };
enum { MOST_SLACK = (1 << SLACK_BITS) - 1, HUGE_SIZE = (1 << SIZE_BITS) - 1 };

static uint64_t heap_word(struct live_block block) {
    uint64_t word = (uint64_t)block.object << SLACK_BITS | block.slack;
    return (word << SIZE_BITS | MIN_OF(block.size, HUGE_SIZE)) << 1 | block.inherited;
}

static struct live_block heap_block(const struct address_space *space, uint64_t start,
                                    uint64_t word) {
    uint64_t size = word >> 1 & HUGE_SIZE;
    return (struct live_block){start, size == HUGE_SIZE ? map_get(&space->huge_sizes, start) : size,
                               (uint32_t)(word >> (64 - OBJECT_BITS)), word & BLOCK_INHERITED,
                               .slack = word >> (1 + SIZE_BITS) & MOST_SLACK};
}

static struct live_block end_heap_block(struct address_space *space, uint64_t start, uint64_t word,
                                        bool moved) {
    struct live_block block = heap_block(space, start, word);
    if (space->pools)
        pools_free_in(space, start, start + block.size + block.slack);
    if (block.size >= HUGE_SIZE)
        map_remove(&space->huge_sizes, start);
    block.read = moved || was_read(space, block);
    space_own(space, start, padded_end(block), 0);
    count_dead(space, block);
    return block;
}

static llscope_error *begin_heap_block(struct address_space *space, struct live_block block,
                                       bool is_new) {
    struct map *blocks = heap_blocks_near(&space->heap, block.start);
    uint64_t *word = blocks ? map_slot(blocks, block.start) : NULL;
    if (!word)
        return error_no_memory();
    // A library that was loaded later may have freed the address unseen.
    if (*word)
        end_heap_block(space, block.start, *word, true);
    *word = heap_word(block);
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
    struct map *blocks = heap_blocks_near(&space->heap, start);
    space->failed |= !blocks;
    uint64_t word = blocks ? map_remove(blocks, start) : 0;
    return word ? end_heap_block(space, start, word, moved) : (struct live_block){0};
}

void space_widen(struct address_space *space, uint64_t start, uint64_t usable) {
    struct map *blocks = heap_blocks_near(&space->heap, start);
    space->failed |= !blocks;
    uint64_t word = blocks ? map_get(blocks, start) : 0;
    struct live_block block = heap_block(space, start, word);
    if (!word || usable <= block.size + block.slack)
        return;
    uint64_t old_end = padded_end(block);
    block.slack = (uint16_t)MIN_OF(usable - block.size, MOST_SLACK);
    space->failed |= !!map_put(blocks, start, heap_word(block));
    owners_set(&space->owners, old_end, padded_end(block), block.object << OWNER_SHIFT);
    if (space->lives)
        space_set_life(space, old_end, padded_end(block), space_life(space, start));
}

static void count_unread_in(struct address_space *space, const struct map *blocks, bool ended) {
    FOR_MAP (entry, blocks) {
        struct live_block block = heap_block(space, entry->key, entry->value);
        if (!block.inherited && !was_read(space, block))
            count_unread(space, block, ended);
    }
}

void space_count_unread(struct address_space *space, bool ended) {
    FOR_MAP (region, &space->heap.regions)
        if (heap_blocks_made(&space->heap, region))
            count_unread_in(space, heap_blocks_made(&space->heap, region), ended);
    mappings_count_unread(space, ended);
    pools_count_unread(space, ended);
}
