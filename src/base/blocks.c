#include "base/blocks.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

_Thread_local bool blocks_are_left;

void *block_grow(void *block, size_t used, size_t size) {
    if (!block || !blocks_are_left)
        return realloc(block, size);
    void *grown = malloc(size);
    return grown ? memcpy(grown, block, used) : NULL;
}

void block_will_be_filled(void *block, size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    size_t before = -(uintptr_t)block % HUGE_PAGE;
    if (block && size >= before + HUGE_PAGE)
        madvise((char *)block + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void block_free(void *block) {
    if (block && !blocks_are_left)
        free(block);
}
