#include "binary/symbolize/spans.h"

static int by_start(const void *a, const void *b) {
    return COMPARE(((const struct span *)a)->start, ((const struct span *)b)->start);
}

static void heap_add(struct span *heap, size_t count, struct span span) {
    size_t at = count;
    for (; at && heap[(at - 1) / 2].value < span.value; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = span;
}

// `count` is what remains.
static void heap_drop_top(struct span *heap, size_t count) {
    struct span last = heap[count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].value > heap[child].value;
        if (heap[child].value <= last.value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
}

llscope_error *spans_flatten(span_list *spans, span_table *table) {
    SORT(*spans, by_start);
    // The spans that have begun form a heap, in the part of the list that has been read.
    struct span *items = spans->items;
    size_t open = 0;
    for (size_t next = 0; next < spans->count || open;) {
        uint64_t at = open ? items[0].end : UINT64_MAX;
        if (next < spans->count)
            at = MIN_OF(at, items[next].start);
        while (next < spans->count && items[next].start == at)
            heap_add(items, open++, items[next++]);
        while (open && items[0].end <= at)
            heap_drop_top(items, --open);
        uint32_t value = open ? items[0].value : 0;
        if (value != (table->count ? LAST(*table).value : 0))
            TRY(PUSH(*table, {at, value}));
    }
    return NULL;
}
