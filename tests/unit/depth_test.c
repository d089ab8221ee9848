#include "check.h"

#include "profile/depth/depth.h"

#include <pthread.h>

enum { NODES = 7, LONGEST_WALK = 9 };

struct walk {
    const struct depth_graph *graph;
    uint32_t entries[NODES + 1];
};

// Tries every call sequence of up to `steps` calls that the recursion limits allow.
static uint64_t deepest_walk(struct walk *walk, uint32_t node, int steps) {
    const struct depth_node *facts = &walk->graph->nodes.items[node];
    uint64_t deepest = facts->frame_bytes;
    walk->entries[node]++;
    FOR_EACH (call, walk->graph->calls) {
        uint32_t limit = walk->graph->nodes.items[call->callee].recursion_limit;
        if (call->caller != node || !steps || (limit && walk->entries[call->callee] == limit))
            continue;
        uint64_t through = call->depth + deepest_walk(walk, call->callee, steps - 1);
        deepest = MAX_OF(deepest, through);
    }
    walk->entries[node]--;
    return deepest;
}

static void make_graph(struct depth_graph *graph, uint64_t *seed, bool limits) {
    OK(EXTEND(graph->nodes, NODES + 1));
    for (uint32_t node = 1; node <= NODES; node++) {
        struct depth_node *facts = &graph->nodes.items[node];
        facts->frame_bytes = 16 + pick(seed, 100);
        facts->recursion_limit = limits && pick(seed, 2) ? 1 + pick(seed, 2) : 0;
        facts->recursion_assumption = facts->recursion_limit ? node : 0;
        for (uint32_t calls = pick(seed, 3); calls; calls--) {
            bool tail = pick(seed, 3) == 0;
            OK(PUSH(graph->calls, {node, 1 + pick(seed, NODES),
                                   tail ? 0 : facts->frame_bytes - pick(seed, 9), tail}));
        }
    }
}

static void check_path(const struct depth_graph *graph, uint32_t node) {
    uint64_t depth = 0;
    uint32_t at = node;
    for (; graph->nodes.items[at].next; at = graph->nodes.items[at].next) {
        uint64_t step = 0;
        FOR_EACH (call, graph->calls)
            if (call->caller == at && call->callee == graph->nodes.items[at].next)
                step = MAX_OF(step, call->depth + 1);
        CHECK(step);
        depth += step - 1;
    }
    assert_int_equal(depth + graph->nodes.items[at].frame_bytes,
                     graph->nodes.items[node].known_bytes);
}

TEST(bounds_agree_with_every_walk) {
    size_t bounded = 0;
    size_t unbounded = 0;
    for (uint64_t round = 0, seed = 7; round < 3000; round++) {
        SCOPED(depth_graph_free) struct depth_graph graph = {0};
        bool limits = round % 2;
        make_graph(&graph, &seed, limits);
        OK(depth_compute(&graph));
        for (uint32_t node = 1; node <= NODES; node++) {
            struct walk walk = {&graph};
            const struct depth_node *facts = &graph.nodes.items[node];
            uint64_t deepest = deepest_walk(&walk, node, LONGEST_WALK);
            if (graph.groups.items[facts->group].open.count) {
                unbounded++;
            } else if (limits) {
                CHECK(facts->known_bytes >= deepest);
            } else {
                assert_int_equal(facts->known_bytes, deepest);
                check_path(&graph, node);
                bounded++;
            }
        }
    }
    CHECK(bounded > 1000 && unbounded > 1000);
}

// The most that a way from `node` back to `start` adds, plus 1, or 0 if there is none.
static uint64_t longest_turn(const struct depth_graph *graph, uint32_t start, uint32_t node,
                             unsigned visited) {
    uint64_t longest = 0;
    FOR_EACH (call, graph->calls) {
        if (call->caller != node || (call->callee != start && visited & 1U << call->callee))
            continue;
        uint64_t rest = call->callee == start ? 1
                                              : longest_turn(graph, start, call->callee,
                                                             visited | 1U << call->callee);
        longest = MAX_OF(longest, rest ? rest + call->depth : 0);
    }
    return longest;
}

TEST(a_level_is_the_longest_turn) {
    size_t recursive = 0;
    for (uint64_t round = 0, seed = 11; round < 2000; round++) {
        SCOPED(depth_graph_free) struct depth_graph graph = {0};
        make_graph(&graph, &seed, round % 2);
        OK(depth_compute(&graph));
        uint64_t longest[NODES + 2] = {0};
        for (uint32_t node = 1; node <= NODES; node++) {
            uint64_t turn = longest_turn(&graph, node, node, 0);
            uint64_t *of_group = &longest[graph.nodes.items[node].group];
            *of_group = MAX_OF(*of_group, turn ? turn - 1 : 0);
        }
        for (uint32_t group = 1; group < graph.groups.count; group++) {
            assert_int_equal(graph.groups.items[group].bytes_per_level, longest[group]);
            assert_int_equal(graph.groups.items[group].recursive, longest[group] != 0);
            recursive += longest[group] != 0;
        }
    }
    CHECK(recursive > 1000);
}

TEST(a_dense_recursion_is_not_searched_to_its_end) {
    enum { COUNT = 40 };
    SCOPED(depth_graph_free) struct depth_graph graph = {0};
    OK(EXTEND(graph.nodes, COUNT + 1));
    for (uint32_t caller = 1; caller <= COUNT; caller++)
        for (uint32_t callee = 1; callee <= COUNT; callee++)
            OK(PUSH(graph.calls, {caller, callee, caller}));
    OK(depth_compute(&graph));
    assert_int_equal(graph.groups.items[graph.nodes.items[1].group].bytes_per_level,
                     COUNT * (COUNT + 1) / 2);
}

static void *solve(void *graph) {
    return depth_compute(graph);
}

TEST(a_long_chain_needs_no_stack) {
    enum { COUNT = 100000 };
    SCOPED(depth_graph_free) struct depth_graph graph = {0};
    OK(EXTEND(graph.nodes, COUNT + 1));
    for (uint32_t node = 1; node < COUNT; node++)
        OK(PUSH(graph.calls, {node, node + 1, 16}));
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_t thread;
    void *error = NULL;
    CHECK(pthread_create(&thread, &small, solve, &graph) == 0 && pthread_join(thread, &error) == 0);
    OK(error);
    assert_int_equal(graph.nodes.items[1].known_bytes, 16UL * (COUNT - 1));
}

RUN_TESTS(cmocka_unit_test(bounds_agree_with_every_walk),
          cmocka_unit_test(a_level_is_the_longest_turn),
          cmocka_unit_test(a_dense_recursion_is_not_searched_to_its_end),
          cmocka_unit_test(a_long_chain_needs_no_stack))
