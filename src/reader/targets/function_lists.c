#include "reader/targets/function_lists.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static int compare_functions(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool is_sorted(const index_array *functions) {
    bool sorted = true;
    for (uint32_t i = 1; i < functions->count; i++)
        sorted &= functions->items[i - 1] <= functions->items[i];
    return sorted;
}

llscope_error *function_lists_add(struct function_lists *lists, index_array *functions,
                                  uint32_t *list) {
    *list = 0;
    if (!functions->count)
        return NULL;
    if (!is_sorted(functions))
        SORT(*functions, compare_functions);
    uint32_t count = 1;
    FOR_EACH (function, *functions)
        if (*function != functions->items[count - 1])
            functions->items[count++] = *function;
    size_t size = count * sizeof *functions->items;
    uint64_t key = XXH3_64bits(functions->items, size) | 1;
    for (; (*list = (uint32_t)map_get(&lists->by_hash, key)); key += 2) {
        index_array known = function_list(lists, *list);
        if (known.count == count && memcmp(known.items, functions->items, size) == 0)
            return NULL;
    }
    TRY(PUSH(lists->all, {0}));
    TRY(EXTEND(LAST(lists->all), count));
    memcpy(LAST(lists->all).items, functions->items, size);
    *list = lists->all.count;
    return map_put(&lists->by_hash, key, *list);
}

void function_lists_free(struct function_lists *lists) {
    FOR_EACH (functions, lists->all)
        array_free(functions);
    array_free(&lists->all);
    map_free(&lists->by_hash);
}
