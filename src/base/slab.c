#include "base/slab.h"

#include <string.h>
#include <sys/mman.h>

enum { LINE = 64, FIRST_PART = 4096, HUGE_PAGE = 2 << 20, WORTH_A_HUGE_PAGE = HUGE_PAGE / 4 };

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

void *table_allocate(size_t size) {
    if (size < WORTH_A_HUGE_PAGE) {
        void *table = aligned_alloc(LINE, round_up(size, LINE));
        return table ? memset(table, 0, size) : NULL;
    }
    size = round_up(size, HUGE_PAGE);
    char *start =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t skipped = -(uintptr_t)start % HUGE_PAGE;
    if (skipped)
        munmap(start, skipped);
    munmap(start + skipped + size, HUGE_PAGE - skipped);
    madvise(start + skipped, size, MADV_HUGEPAGE);
    return start + skipped;
}

void table_free(void *table, size_t size) {
    if (size < WORTH_A_HUGE_PAGE)
        free(table);
    else if (table)
        munmap(table, round_up(size, HUGE_PAGE));
}

void *slab_allocate(struct slab *slab, size_t size) {
    if ((size_t)(slab->end - slab->next) < size) {
        size_t part = slab->parts.count ? 2 * LAST(slab->parts).size : FIRST_PART;
        part = part < WORTH_A_HUGE_PAGE ? part : HUGE_PAGE;
        char *start = table_allocate(part);
        if (!start || PUSH(slab->parts, {start, part})) {
            table_free(start, part);
            return NULL;
        }
        slab->next = start;
        slab->end = start + part;
    }
    slab->next += size;
    return slab->next - size;
}

void slab_free(struct slab *slab) {
    FOR_EACH (part, slab->parts)
        table_free(part->start, part->size);
    array_free(&slab->parts);
    slab->next = slab->end = NULL;
}
