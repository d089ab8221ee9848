#include "profile/depth/components.h"

#include <string.h>

struct visit {
    uint32_t order, lowest, next_edge, parent, below;
};

llscope_error *components_find(struct adjacency graph, uint32_t *component, uint32_t *count) {
    const uint32_t none = UINT32_MAX;
    SCOPED_FREE struct visit *visits = calloc(graph.node_count + 1UL, sizeof *visits);
    if (!visits)
        return error_no_memory();
    memset(component, 0, graph.node_count * sizeof *component);
    uint32_t order = 0;
    uint32_t top = none; // of the nodes that wait for their component, linked by `below`
    *count = 0;
    for (uint32_t root = 0; root < graph.node_count; root++) {
        if (visits[root].order)
            continue;
        order++;
        visits[root] = (struct visit){order, order, graph.starts[root], none, top};
        top = root;
        for (uint32_t at = root; at != none;) {
            struct visit *visit = &visits[at];
            if (visit->next_edge < graph.starts[at + 1]) {
                uint32_t next = graph.targets[visit->next_edge++];
                if (!visits[next].order) {
                    order++;
                    visits[next] = (struct visit){order, order, graph.starts[next], at, top};
                    top = at = next;
                } else if (!component[next]) {
                    visit->lowest = MIN_OF(visit->lowest, visits[next].order);
                }
                continue;
            }
            *count += visit->lowest == visit->order;
            for (; visit->lowest == visit->order && !component[at]; top = visits[top].below)
                component[top] = *count;
            at = visit->parent;
            if (at != none)
                visits[at].lowest = MIN_OF(visits[at].lowest, visit->lowest);
        }
    }
    return NULL;
}
