#include "reader/locality/objects.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *const object_kind_names[] = {"unknown", "heap", "global", "stack", "mmap", "pool"};

llscope_error *object_table_init(struct object_table *table) {
    TRY(EXTEND(table->frames, 1));
    return EXTEND(table->objects, 1);
}

// `slot` is where the table remembers it, or NULL for lack of memory.
static llscope_error *find_object(struct object_table *table, uint64_t *slot, struct object fresh,
                                  uint32_t *object) {
    if (!slot)
        return error_no_memory();
    if (!*slot && table->objects.count == MAX_OBJECTS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the program has over %d objects", MAX_OBJECTS);
    if (!*slot) {
        TRY(PUSH(table->objects, fresh));
        *slot = table->objects.count - 1;
    }
    *object = (uint32_t)*slot;
    return NULL;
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
    return find_object(table, slot, fresh, object);
}

llscope_error *object_table_add_frame(struct object_table *table, struct object_identity place,
                                      bool is_inlined, uint32_t *frame) {
    struct path_frame fresh = {*frame,
                               names_intern(&table->names, place.function),
                               names_intern(&table->names, place.file),
                               place.line,
                               place.column,
                               place.site,
                               is_inlined};
    TRY(text_check(&table->names.text));
    // Where two frames hash alike, the later one takes the next key.
    for (uint64_t key = XXH3_64bits(&fresh, sizeof fresh) | 1;; key += 2) {
        uint64_t *slot = map_slot(&table->by_frame, key);
        if (!slot || (!*slot && PUSH(table->frames, fresh)))
            return error_no_memory();
        *slot = *slot ? *slot : table->frames.count - 1;
        *frame = (uint32_t)*slot;
        if (memcmp(&table->frames.items[*frame], &fresh, sizeof fresh) == 0)
            return NULL;
    }
}

llscope_error *object_table_find_path(struct object_table *table, uint32_t path, uint32_t *object) {
    struct object fresh = {table->objects.items[*object].kind, .whole = *object, .path = path};
    return find_object(table, map_slot(&table->by_path, PAIR_KEY(*object, path)), fresh, object);
}

llscope_error *object_table_add_wrapper(struct object_table *table, uint32_t object,
                                        const char *symbol, uint32_t distance) {
    name_id name = names_intern(&table->names, symbol);
    uint64_t *nearest = name ? map_slot(&table->wrappers, PAIR_KEY(object, name)) : NULL;
    if (!nearest)
        return error_no_memory();
    *nearest = *nearest ? MIN_OF(*nearest, distance) : distance;
    return NULL;
}

void object_table_pause(struct object_table *table) {
    FOR_EACH (object, table->objects) {
        object->allocations_at_pause = object->allocations;
        object->bytes_at_pause = object->bytes;
    }
}

void object_table_rewind(struct object_table *table) {
    FOR_EACH (object, table->objects) {
        if (object->kind != OBJECT_GLOBAL) {
            object->allocations = object->allocations_at_pause;
            object->bytes = object->bytes_at_pause;
        }
    }
}

void object_table_free(struct object_table *table) {
    array_free(&table->objects);
    names_free(&table->names);
    map_free(&table->by_identity);
    array_free(&table->frames);
    map_free(&table->by_frame);
    map_free(&table->by_path);
    map_free(&table->wrappers);
}
