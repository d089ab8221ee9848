// Zeroed memory for tables that are read at random. Past a size it lies in huge pages, where the
// system has them, since finding a small page can cost more than reading it.
#pragma once

#include "base/array.h"

// Aligned to a cache line. NULL when out of memory.
void *table_allocate(size_t size);
void table_free(void *table, size_t size);

// Many small pieces that are freed together. A zeroed slab is empty.
struct slab {
    char *next, *end;
    ARRAY(struct slab_part {
        void *start;
        size_t size;
    })
    parts;
};

// `size` is a multiple of the alignment that is wanted, and at most 4 KiB.
void *slab_allocate(struct slab *slab, size_t size);
void slab_free(struct slab *slab);
