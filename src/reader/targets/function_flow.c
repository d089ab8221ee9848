#include "reader/targets/function_flow.h"

llscope_error *function_flow_init(struct function_flow *flow, uint32_t nodes, uint32_t functions) {
    *flow = (struct function_flow){.words = functions / 64 + 1};
    TRY(EXTEND(flow->edges, 1));
    return EXTEND(flow->nodes, nodes);
}

void function_flow_free(struct function_flow *flow) {
    array_free(&flow->nodes);
    array_free(&flow->edges);
    array_free(&flow->sets);
    array_free(&flow->work);
}

uint32_t function_flow_node(struct function_flow *flow) {
    flow->failed |= !!PUSH(flow->nodes, {0});
    return flow->failed ? 0 : flow->nodes.count - 1;
}

static void wake(struct function_flow *flow, uint32_t node) {
    if (!flow->nodes.items[node].waiting)
        flow->failed |= !!PUSH(flow->work, node);
    flow->nodes.items[node].waiting = true;
}

static uint64_t *set_of(const struct function_flow *flow, uint32_t node) {
    return flow->sets.items + (size_t)(flow->nodes.items[node].set - 1) * flow->words;
}

static bool give_set(struct function_flow *flow, uint32_t node) {
    if (!flow->nodes.items[node].set && !flow->failed) {
        flow->failed |= !!EXTEND(flow->sets, (size_t)flow->sets.count + flow->words);
        flow->nodes.items[node].set = flow->failed ? 0 : flow->sets.count / flow->words;
    }
    return !flow->failed;
}

struct slice function_flow_set(const struct function_flow *flow, uint32_t node) {
    return flow->nodes.items[node].set
               ? (struct slice){(const char *)set_of(flow, node), flow->words * sizeof(uint64_t)}
               : (struct slice){"", 0};
}

bool function_flow_holds(const struct function_flow *flow, uint32_t node, uint32_t function) {
    return flow->nodes.items[node].set && (set_of(flow, node)[function / 64] >> function % 64 & 1);
}

void function_flow_add(struct function_flow *flow, uint32_t node, uint32_t function) {
    if (!node || !give_set(flow, node))
        return;
    set_of(flow, node)[function / 64] |= 1UL << function % 64;
    wake(flow, node);
}

void function_flow_doubt(struct function_flow *flow, uint32_t node, unsigned doubts) {
    if (!node || !(doubts & ~(unsigned)flow->nodes.items[node].doubts))
        return;
    flow->nodes.items[node].doubts |= (uint8_t)doubts;
    wake(flow, node);
}

static void pass_on(struct function_flow *flow, uint32_t from, struct flow_edge edge) {
    function_flow_doubt(flow, edge.to, flow->nodes.items[from].doubts & edge.doubts);
    // Most of a large program's values are like this, and to list their functions adds nothing.
    bool is_anything =
        (flow->nodes.items[from].doubts & (DOUBT_ANY | DOUBT_DATA)) == (DOUBT_ANY | DOUBT_DATA);
    if (is_anything || !flow->nodes.items[from].set || !give_set(flow, edge.to))
        return;
    const uint64_t *source = set_of(flow, from);
    uint64_t *target = set_of(flow, edge.to);
    uint64_t added = 0;
    for (uint32_t i = 0; i < flow->words; i++) {
        added |= source[i] & ~target[i];
        target[i] |= source[i];
    }
    if (added)
        wake(flow, edge.to);
}

void function_flow_edge(struct function_flow *flow, uint32_t from, uint32_t to, unsigned doubts) {
    if (!from || !to || flow->failed)
        return;
    struct flow_node *node = &flow->nodes.items[from];
    flow->failed |= !!PUSH(flow->edges, {to, node->first_edge, (uint8_t)doubts});
    if (flow->failed)
        return;
    node->first_edge = flow->edges.count - 1;
    if (!node->waiting)
        pass_on(flow, from, LAST(flow->edges));
}

llscope_error *function_flow_solve(struct function_flow *flow) {
    while (flow->work.count && !flow->failed) {
        SCOPED_ARRAY index_array round = flow->work;
        flow->work = (index_array){0};
        FOR_EACH (node, round) {
            flow->nodes.items[*node].waiting = false;
            for (uint32_t at = flow->nodes.items[*node].first_edge; at;
                 at = flow->edges.items[at].next)
                pass_on(flow, *node, flow->edges.items[at]);
        }
    }
    return flow->failed ? error_no_memory() : NULL;
}
