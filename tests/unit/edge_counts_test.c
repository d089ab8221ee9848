// Edge counts from block counts, against those of a walk that counts its edges itself.
#include "check.h"

#include "compiler/feedback/edge_counts.h"

enum { MOST_BLOCKS = 40, MOST_EDGES = 3 * MOST_BLOCKS, WALKS = 200, GRAPHS = 300 };

struct walked {
    flow_edges edges;
    uint32_t block_count;
    uint64_t blocks[MOST_BLOCKS], taken[MOST_EDGES];
};

// Block 0 has no way in, and the last no way out. Each other leads to the next, so every walk ends.
static void make_graph(struct walked *graph, uint64_t *seed) {
    graph->block_count = 2 + pick(seed, MOST_BLOCKS - 1);
    uint32_t rarity = 1 + pick(seed, 6);
    for (uint32_t from = 0; from + 1 < graph->block_count; from++) {
        OK(PUSH(graph->edges, {from, from + 1}));
        for (uint32_t more = pick(seed, rarity) ? 0 : pick(seed, 3); more--;) {
            uint32_t to = from + pick(seed, 8);
            OK(PUSH(graph->edges, {from, MIN_OF(to > 3 ? to - 2 : 1, graph->block_count - 1)}));
        }
    }
}

static void walk(struct walked *graph, uint64_t *seed) {
    for (uint32_t at = 0; graph->blocks[at]++, at + 1 < graph->block_count;) {
        uint32_t first = 0, count = 0;
        FOR_EACH (edge, graph->edges) {
            first += edge->from < at;
            count += edge->from == at;
        }
        CHECK(count);
        uint32_t edge = first + pick(seed, count);
        graph->taken[edge]++;
        at = graph->edges.items[edge].to;
    }
}

// Block counts leave an edge open only if it lies on a cycle of edges that share a start or an end.
static bool is_determined(const struct walked *graph) {
    uint32_t groups[2 * MOST_BLOCKS];
    for (uint32_t i = 0; i < LENGTH(groups); i++)
        groups[i] = i;
    FOR_EACH (edge, graph->edges) {
        uint32_t a = groups[edge->from], b = groups[MOST_BLOCKS + edge->to];
        if (a == b)
            return false;
        for (uint32_t i = 0; i < LENGTH(groups); i++)
            groups[i] = groups[i] == a ? b : groups[i];
    }
    return true;
}

static void check_sums(const struct walked *graph) {
    for (uint32_t block = 0; block + 1 < graph->block_count; block++) {
        uint64_t out = 0;
        FOR_EACH (edge, graph->edges)
            out += edge->from == block ? edge->count : 0;
        CHECK(out + 2 >= graph->blocks[block] && out <= graph->blocks[block] + 2);
    }
}

TEST(edges_are_exact_where_the_blocks_determine_them_and_add_up_elsewhere) {
    uint64_t seed = 1;
    unsigned determined = 0;
    for (unsigned i = 0; i < GRAPHS; i++) {
        struct walked graph = {0};
        make_graph(&graph, &seed);
        for (unsigned n = 0; n < WALKS; n++)
            walk(&graph, &seed);
        OK(edge_counts_solve(graph.blocks, graph.block_count, &graph.edges));
        check_sums(&graph);
        bool is_exact = is_determined(&graph);
        determined += is_exact;
        for (uint32_t edge = 0; is_exact && edge < graph.edges.count; edge++)
            assert_int_equal(graph.edges.items[edge].count, graph.taken[edge]);
        array_free(&graph.edges);
    }
    assert_in_range(determined, 10, GRAPHS - 10);
}

TEST(counts_that_do_not_add_up_give_no_edge_more_than_its_ends) {
    uint64_t seed = 2;
    for (unsigned i = 0; i < GRAPHS; i++) {
        struct walked graph = {0};
        make_graph(&graph, &seed);
        for (uint32_t block = 0; block < graph.block_count; block++)
            graph.blocks[block] = pick(&seed, 4) ? pick(&seed, 1000) : 0;
        OK(edge_counts_solve(graph.blocks, graph.block_count, &graph.edges));
        FOR_EACH (edge, graph.edges)
            CHECK(edge->count <= (graph.blocks[edge->to] ? graph.blocks[edge->from] : 0));
        array_free(&graph.edges);
    }
}

RUN_TESTS(cmocka_unit_test(edges_are_exact_where_the_blocks_determine_them_and_add_up_elsewhere),
          cmocka_unit_test(counts_that_do_not_add_up_give_no_edge_more_than_its_ends))
