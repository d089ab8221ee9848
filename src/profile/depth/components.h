// Strongly connected components, by Tarjan's algorithm with an explicit stack.
#pragma once

#include "base/array.h"

// Node n's successors are targets[starts[n]] up to targets[starts[n + 1]].
struct adjacency {
    uint32_t node_count;
    const uint32_t *starts, *targets;
};

// Numbers the components from 1, each after all those that it reaches.
llscope_error *components_find(struct adjacency graph, uint32_t *component, uint32_t *count);
