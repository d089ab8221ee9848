#include "locality/objects.h"

llscope_error *object_table_init(struct object_table *table) {
    return EXTEND(table->objects, 1);
}

llscope_error *object_table_find(struct object_table *table, struct object_identity identity,
                                 uint32_t *object) {
    struct object fresh = {
        .kind = identity.kind,
        .name = names_intern(&table->names, identity.name),
        .function = names_intern(&table->names, identity.function),
        .file = names_intern(&table->names, identity.file),
        .line = identity.line,
        .column = identity.column,
        .site = identity.site,
    };
    SCOPED_TEXT struct text key = {0};
    text_printf(&key, "%u %u %u %u %u %u %u", fresh.kind, fresh.name, fresh.function, fresh.file,
                fresh.line, fresh.column, fresh.site);
    name_id id = names_intern(&table->names, text_string(&key));
    uint64_t *slot = id && !table->names.text.failed ? map_slot(&table->by_identity, id) : NULL;
    if (!slot)
        return error_no_memory();
    if (!*slot) {
        TRY(PUSH(table->objects, fresh));
        *slot = table->objects.count - 1;
    }
    *object = (uint32_t)*slot;
    return NULL;
}

void object_table_free(struct object_table *table) {
    array_free(&table->objects);
    names_free(&table->names);
    map_free(&table->by_identity);
}

static llscope_error *inherit(struct address_space *space, const struct address_space *parent) {
    TRY(owners_copy(&space->owners, &parent->owners));
    FOR_EACH (block, parent->heap) {
        TRY(PUSH(space->heap, {block->start, block->size, block->object, true}));
        TRY(map_put(&space->blocks, block->start, space->heap.count));
    }
    FOR_EACH (block, parent->mappings)
        TRY(PUSH(space->mappings, {block->start, block->size, block->object, true}));
    return NULL;
}

llscope_error *space_create(const struct address_space *parent, struct address_space **space) {
    struct address_space *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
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
    owners_free(&space->owners);
    map_free(&space->blocks);
    array_free(&space->heap);
    array_free(&space->mappings);
    free(space);
}

static void count_allocation(struct object_table *table, struct live_block block) {
    table->objects.items[block.object].allocations++;
    table->objects.items[block.object].bytes += block.size;
}

static void count_live(struct object_table *table, struct live_block block) {
    struct object *object = &table->objects.items[block.object];
    if (block.inherited)
        return;
    object->live_count++;
    object->live_bytes += block.size;
    object->peak_bytes = MAX_OF(object->peak_bytes, object->live_bytes);
}

static void count_dead(struct object_table *table, struct live_block block) {
    if (block.inherited)
        return;
    table->objects.items[block.object].live_count--;
    table->objects.items[block.object].live_bytes -= block.size;
}

// A block owns the padding up to malloc's alignment, which keeps the heap's pages coarse.
static uint64_t padded_end(struct live_block block) {
    uint64_t alignment = block.size > 8 && block.start % 16 == 0 ? 16 : 8;
    return (block.start + block.size + alignment - 1) & ~(alignment - 1);
}

llscope_error *space_undo_free(struct address_space *space, struct object_table *table,
                               struct live_block block) {
    if (!block.object)
        return NULL;
    TRY(PUSH(space->heap, block));
    TRY(map_put(&space->blocks, block.start, space->heap.count));
    owners_set(&space->owners, block.start, padded_end(block), block.object);
    count_live(table, block);
    return NULL;
}

llscope_error *space_allocate(struct address_space *space, struct object_table *table,
                              struct live_block block) {
    // A library that was loaded later may have freed the address unseen.
    space_free(space, table, block.start);
    count_allocation(table, block);
    return space_undo_free(space, table, block);
}

struct live_block space_free(struct address_space *space, struct object_table *table,
                             uint64_t start) {
    uint64_t place = map_remove(&space->blocks, start);
    if (!place)
        return (struct live_block){0};
    struct live_block block = space->heap.items[place - 1];
    struct live_block moved = space->heap.items[--space->heap.count];
    if (moved.start != start) {
        space->heap.items[place - 1] = moved;
        space->owners.failed |= !!map_put(&space->blocks, moved.start, place);
    }
    owners_set(&space->owners, start, padded_end(block), 0);
    count_dead(table, block);
    return block;
}

static llscope_error *keep_mapping(struct address_space *space, struct object_table *table,
                                   struct live_block block) {
    count_live(table, block);
    return PUSH(space->mappings, block);
}

llscope_error *space_map(struct address_space *space, struct object_table *table,
                         struct live_block block) {
    TRY(space_unmap(space, table, block.start, block.size));
    owners_set(&space->owners, block.start, block.start + block.size, block.object);
    count_allocation(table, block);
    return keep_mapping(space, table, block);
}

llscope_error *space_unmap(struct address_space *space, struct object_table *table, uint64_t start,
                           uint64_t size) {
    uint64_t end = (start + size + 4095) / 4096 * 4096;
    owners_set(&space->owners, start, end, 0);
    for (uint32_t i = space->mappings.count; i--;) {
        struct live_block old = space->mappings.items[i];
        uint64_t old_end = old.start + old.size;
        if (old_end <= start || old.start >= end)
            continue;
        space->mappings.items[i] = space->mappings.items[--space->mappings.count];
        count_dead(table, old);
        struct live_block before = {old.start, start - old.start, old.object, old.inherited};
        struct live_block after = {end, old_end - end, old.object, old.inherited};
        if (old.start < start)
            TRY(keep_mapping(space, table, before));
        if (old_end > end)
            TRY(keep_mapping(space, table, after));
    }
    return NULL;
}

void space_place(struct address_space *space, struct object_table *table, struct live_block block) {
    owners_set(&space->owners, block.start, block.start + block.size, block.object);
    count_allocation(table, block);
}
