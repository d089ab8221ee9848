// Growable arrays. A zeroed array is empty.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

typedef ARRAY(uint32_t) index_array;

llscope_error *array_reserve(void *array, size_t item_size, size_t count);
// New items are zeroed. Never shrinks.
llscope_error *array_extend(void *array, size_t item_size, size_t count);
void array_free(void *array);

#define SCOPED_ARRAY SCOPED(array_free)
#define EXTEND(array, wanted) array_extend(&(array), sizeof *(array).items, (wanted))

// Appends one item, given as a value or as a braced list. Yields an error or NULL.
#define PUSH(array, ...)                                                                           \
    __extension__({                                                                                \
        __typeof__(*(array).items) item_ = __VA_ARGS__;                                            \
        llscope_error *full_ = (array).count < (array).capacity                                    \
                                   ? NULL                                                          \
                                   : array_reserve(&(array), sizeof item_, (array).count + 1UL);   \
        if (!full_)                                                                                \
            (array).items[(array).count++] = item_;                                                \
        full_;                                                                                     \
    })

#define LAST(array) ((array).items[(array).count - 1])

#define FOR_EACH(item, array)                                                                      \
    for (__auto_type item = (array).items; item && item < (array).items + (array).count; item++)

#define SORT(array, compare)                                                                       \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
