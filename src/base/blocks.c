#include "base/blocks.h"

#include <stdlib.h>
#include <string.h>

_Thread_local bool blocks_are_left;

void *block_grow(void *block, size_t used, size_t size) {
    if (!block || !blocks_are_left)
        return realloc(block, size);
    void *grown = malloc(size);
    return grown ? memcpy(grown, block, used) : NULL;
}

void block_free(void *block) {
    if (block && !blocks_are_left)
        free(block);
}
