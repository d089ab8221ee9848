#include "compiler/feedback/edge_counts.h"

enum { FITTING_ROUNDS = 32 };

// The edges that leave a block, or those that enter it.
struct side {
    uint64_t left;    // of the block's count, after the known edges
    uint32_t unknown; // how many
    uint32_t indexes; // of those, by exclusive or, which gives the last one's
    double sum;       // of their estimates
};

struct estimate {
    double count;
    bool is_known;
};

struct solver {
    flow_edges *edges;
    ARRAY(struct side) sides;
    ARRAY(struct estimate) estimates; // by edge
    index_array ready;                // sides with one unknown edge
};

static void solver_free(struct solver *solver) {
    array_free(&solver->sides);
    array_free(&solver->estimates);
    array_free(&solver->ready);
}

static struct side *side_of(const struct solver *solver, uint32_t edge, bool enters) {
    const struct flow_edge *ends = &solver->edges->items[edge];
    return &solver->sides.items[enters ? 2UL * ends->to + 1 : 2UL * ends->from];
}

static uint64_t most_of(const struct solver *solver, uint32_t edge) {
    return MIN_OF(side_of(solver, edge, false)->left, side_of(solver, edge, true)->left);
}

// It gets all that both of its ends have left.
static llscope_error *settle(struct solver *solver, uint32_t edge) {
    uint64_t count = most_of(solver, edge);
    solver->edges->items[edge].count = count;
    solver->estimates.items[edge].is_known = true;
    for (int enters = 0; enters < 2; enters++) {
        struct side *side = side_of(solver, edge, enters);
        side->left -= count;
        side->indexes ^= edge;
        if (--side->unknown == 1)
            TRY(PUSH(solver->ready, (uint32_t)(side - solver->sides.items)));
    }
    return NULL;
}

// An edge is also known if one of its ends has nothing left. Few functions need a second search.
static llscope_error *settle_all(struct solver *solver) {
    for (unsigned round = 0; round < FITTING_ROUNDS && (!round || solver->ready.count); round++) {
        while (solver->ready.count) {
            const struct side *side =
                &solver->sides.items[solver->ready.items[--solver->ready.count]];
            if (side->unknown == 1)
                TRY(settle(solver, side->indexes));
        }
        for (uint32_t edge = 0; edge < solver->edges->count; edge++)
            if (!solver->estimates.items[edge].is_known && !most_of(solver, edge))
                TRY(settle(solver, edge));
    }
    return NULL;
}

// Scales the open edges so that they add up at one of their ends.
static void fit(struct solver *solver, bool enters) {
    FOR_EACH (side, solver->sides)
        side->sum = 0;
    for (uint32_t edge = 0; edge < solver->edges->count; edge++)
        side_of(solver, edge, enters)->sum += solver->estimates.items[edge].count;
    for (uint32_t edge = 0; edge < solver->edges->count; edge++) {
        const struct side *side = side_of(solver, edge, enters);
        solver->estimates.items[edge].count *= side->sum > 0 ? (double)side->left / side->sum : 0;
    }
}

llscope_error *edge_counts_solve(const uint64_t *block_counts, uint32_t block_count,
                                 flow_edges *edges) {
    SCOPED(solver_free) struct solver solver = {edges};
    TRY(EXTEND(solver.sides, 2UL * block_count));
    TRY(EXTEND(solver.estimates, edges->count));
    for (uint32_t edge = 0; edge < edges->count; edge++) {
        for (int enters = 0; enters < 2; enters++) {
            side_of(&solver, edge, enters)->unknown++;
            side_of(&solver, edge, enters)->indexes ^= edge;
        }
    }
    for (uint32_t i = 0; i < solver.sides.count; i++) {
        solver.sides.items[i].left = block_counts[i / 2];
        if (solver.sides.items[i].unknown == 1)
            TRY(PUSH(solver.ready, i));
    }
    TRY(settle_all(&solver));
    FOR_EACH (estimate, solver.estimates)
        estimate->count = !estimate->is_known;
    for (unsigned round = 0; round < 2 * FITTING_ROUNDS; round++)
        fit(&solver, round % 2 == 0);
    for (uint32_t edge = 0; edge < edges->count; edge++)
        if (!solver.estimates.items[edge].is_known)
            edges->items[edge].count = (uint64_t)(solver.estimates.items[edge].count + 0.5);
    return NULL;
}
