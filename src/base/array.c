#include "base/array.h"

#include "base/blocks.h"

#include <string.h>

// Stands in for every ARRAY(type).
struct __attribute__((may_alias)) any_array {
    void *items;
    uint32_t count, capacity;
};

llscope_error *array_reserve(void *array, size_t item_size, size_t count) {
    struct any_array *any = array;
    if (count <= any->capacity)
        return NULL;
    if (count > UINT32_MAX)
        return error_no_memory();
    size_t capacity = MAX_OF(count, any->capacity ? any->capacity * 2UL : 4);
    capacity = MIN_OF(capacity, UINT32_MAX);
    void *items = block_grow(any->items, any->capacity * item_size, capacity * item_size);
    if (!items)
        return error_no_memory();
    any->items = items;
    any->capacity = (uint32_t)capacity;
    return NULL;
}

llscope_error *array_extend(void *array, size_t item_size, size_t count) {
    struct any_array *any = array;
    if (count <= any->count)
        return NULL;
    TRY(array_reserve(array, item_size, count));
    char *added = (char *)any->items + any->count * item_size;
    if (!any->count)
        block_will_be_filled(added, count * item_size);
    memset(added, 0, (count - any->count) * item_size);
    any->count = (uint32_t)count;
    return NULL;
}

void array_free(void *array) {
    struct any_array *any = array;
    block_free(any->items);
    *any = (struct any_array){0};
}
