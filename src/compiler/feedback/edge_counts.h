// How often each edge of a flow graph was taken, from how often each block was entered.
#pragma once

#include "base/array.h"

struct flow_edge {
    uint32_t from, to; // blocks
    uint64_t count;
};

typedef ARRAY(struct flow_edge) flow_edges;

// A block's count is the sum of its edges in, and of its edges out, where it has any. So an edge is
// known once it is the last unknown one at either end. What that leaves open is shared in
// proportion to the counts. Counts that do not add up, as while code is running, do no harm.
llscope_error *edge_counts_solve(const uint64_t *block_counts, uint32_t block_count,
                                 flow_edges *edges);
