#include "reader/locality/objects.h"

const char *const object_kind_names[] = {"unknown", "heap", "global", "stack", "mmap", "pool"};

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
    if (!*slot && table->objects.count == MAX_OBJECTS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the program has over %d objects", MAX_OBJECTS);
    if (!*slot) {
        TRY(PUSH(table->objects, fresh));
        *slot = table->objects.count - 1;
    }
    *object = (uint32_t)*slot;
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
}
