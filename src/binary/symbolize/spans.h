// From address ranges that may overlap to a sorted table that a binary search can answer from.
#pragma once

#include "base/array.h"

struct span {
    uint64_t start, end;
    uint32_t value; // not 0
};

typedef ARRAY(struct span) span_list;

// Each edge's value holds up to the next edge.
typedef ARRAY(struct span_edge {
    uint64_t start;
    uint32_t value;
}) span_table;

// Where spans overlap, the greatest value wins. Reorders `spans`.
llscope_error *spans_flatten(span_list *spans, span_table *table);

// 0 where no span lies.
static inline uint32_t spans_find(const span_table *table, uint64_t address) {
    const struct span_edge *edge = table->items;
    if (!table->count || address < edge->start)
        return 0;
    for (uint32_t count = table->count; count > 1; count -= count / 2)
        edge += edge[count / 2].start <= address ? count / 2 : 0;
    return edge->value;
}
