// Groups are the graph's cycles. Within a group, the calls of a function with an assumed recursion
// limit are cut, and the cycles that remain are its parts. A part is recursive unless all its inner
// calls are tail calls.
#include "profile/depth/depth.h"

#include "base/map.h"
#include "profile/depth/components.h"
#include "profile/depth/turns.h"

struct member {
    uint32_t group, part, node;
};

struct solver {
    struct depth_graph *graph;
    index_array starts, targets; // the calls, by caller
    index_array group, part;
    ARRAY(struct member) members;
    // For each node, 1 + the depth to the deepest cut call that it reaches, or 0.
    ARRAY(uint64_t) to_cut;
    index_array first_gap, next_gap; // each node's gaps, as lists of index + 1
    struct map listed;               // from a subject to the last group that listed it
};

static void solver_free(struct solver *solver) {
    array_free(&solver->starts);
    array_free(&solver->targets);
    array_free(&solver->group);
    array_free(&solver->part);
    array_free(&solver->members);
    array_free(&solver->to_cut);
    array_free(&solver->first_gap);
    array_free(&solver->next_gap);
    map_free(&solver->listed);
}

static int by_caller(const void *a, const void *b) {
    const struct depth_call *x = a, *y = b;
    return x->caller != y->caller ? COMPARE(x->caller, y->caller) : COMPARE(x->callee, y->callee);
}

static int by_part(const void *a, const void *b) {
    const struct member *x = a, *y = b;
    if (x->group != y->group)
        return COMPARE(x->group, y->group);
    return x->part != y->part ? COMPARE(x->part, y->part) : COMPARE(x->node, y->node);
}

#define FOR_CALLS(call, solver, node)                                                              \
    for (const struct depth_call *call =                                                           \
             (solver)->graph->calls.items + (solver)->starts.items[node];                          \
         call < (solver)->graph->calls.items + (solver)->starts.items[(node) + 1]; call++)

static bool is_cut(const struct solver *solver, const struct depth_call *call) {
    return solver->graph->nodes.items[call->callee].recursion_limit &&
           solver->group.items[call->caller] == solver->group.items[call->callee];
}

// Most paths within such a function are impossible, and would hide those of its caller.
static bool is_one_gap(const struct solver *solver, const struct depth_call *call) {
    uint32_t group = solver->group.items[call->callee];
    return call->enters_library && group != solver->group.items[call->caller] &&
           solver->graph->groups.items[group].open.count > FEW_GAPS;
}

static llscope_error *find_cycles(struct solver *solver) {
    struct depth_graph *graph = solver->graph;
    uint32_t count = graph->nodes.count;
    TRY(array_reserve(&graph->calls, sizeof *graph->calls.items, 1));
    SORT(graph->calls, by_caller);
    TRY(EXTEND(solver->starts, count + 1UL));
    TRY(EXTEND(solver->group, count));
    TRY(EXTEND(solver->part, count));
    FOR_EACH (call, graph->calls) {
        solver->starts.items[call->caller + 1]++;
        TRY(PUSH(solver->targets, call->callee));
    }
    for (uint32_t node = 0; node < count; node++)
        solver->starts.items[node + 1] += solver->starts.items[node];
    struct adjacency adjacency = {count, solver->starts.items, solver->targets.items};
    uint32_t found = 0;
    TRY(components_find(adjacency, solver->group.items, &found));
    TRY(EXTEND(graph->groups, found + 1UL));
    for (uint32_t i = 0; i < solver->targets.count; i++)
        if (is_cut(solver, &graph->calls.items[i]))
            solver->targets.items[i] = 0;
    TRY(components_find(adjacency, solver->part.items, &found));
    for (uint32_t node = 1; node < count; node++) {
        graph->nodes.items[node].group = solver->group.items[node];
        TRY(PUSH(solver->members, {solver->group.items[node], solver->part.items[node], node}));
    }
    SORT(solver->members, by_part);
    return NULL;
}

static llscope_error *index_gaps(struct solver *solver) {
    while (solver->next_gap.count < solver->graph->gaps.count) {
        uint32_t node = solver->graph->gaps.items[solver->next_gap.count].node;
        TRY(PUSH(solver->next_gap, solver->first_gap.items[node]));
        solver->first_gap.items[node] = solver->next_gap.count;
    }
    return NULL;
}

static llscope_error *add_recursion_gap(struct solver *solver, const struct depth_call *call,
                                        uint32_t assumption) {
    TRY(PUSH(solver->graph->gaps,
             {GAP_RECURSION, call->caller, call->caller, assumption, call->caller, call->place}));
    return index_gaps(solver);
}

struct caller_link {
    uint32_t caller, previous;
};

// Points every other member of the part at a callee that is nearer to `deepest`.
static llscope_error *route_to(struct solver *solver, const struct member *first,
                               const struct member *end, uint32_t deepest) {
    SCOPED_MAP struct map last_caller = {0};
    SCOPED_ARRAY ARRAY(struct caller_link) callers = {0};
    for (const struct member *member = first; member < end; member++) {
        FOR_CALLS (call, solver, member->node) {
            if (solver->part.items[call->callee] != first->part)
                continue;
            TRY(PUSH(callers, {member->node, (uint32_t)map_get(&last_caller, call->callee)}));
            TRY(map_put(&last_caller, call->callee, callers.count));
        }
    }
    SCOPED_ARRAY index_array queue = {0};
    TRY(PUSH(queue, deepest));
    for (uint32_t i = 0; i < queue.count; i++) {
        for (uint64_t at = map_get(&last_caller, queue.items[i]); at && callers.items;
             at = callers.items[at - 1].previous) {
            uint32_t caller = callers.items[at - 1].caller;
            if (caller == deepest || solver->graph->nodes.items[caller].next)
                continue;
            solver->graph->nodes.items[caller].next = queue.items[i];
            TRY(PUSH(queue, caller));
        }
    }
    return NULL;
}

static llscope_error *solve_part(struct solver *solver, const struct member *first,
                                 const struct member *end) {
    struct depth_node *nodes = solver->graph->nodes.items;
    uint32_t deepest = first->node;
    bool recursive = false;
    for (const struct member *member = first; member < end; member++) {
        if (nodes[member->node].frame_bytes > nodes[deepest].frame_bytes)
            deepest = member->node;
        FOR_CALLS (call, solver, member->node) {
            if (call->tail || nodes[member->node].is_list || is_cut(solver, call) ||
                solver->part.items[call->callee] != first->part)
                continue;
            recursive = true;
            TRY(add_recursion_gap(solver, call, 0));
            break;
        }
    }
    const uint64_t largest = nodes[deepest].frame_bytes;
    uint64_t known = largest;
    uint64_t to_cut = 0;
    uint32_t next = 0;
    bool direct = true;
    for (const struct member *member = first; member < end; member++) {
        FOR_CALLS (call, solver, member->node) {
            uint64_t depth = recursive && !call->tail ? largest : call->depth;
            if (is_cut(solver, call)) {
                to_cut = MAX_OF(to_cut, depth + 1);
                continue;
            }
            if (solver->part.items[call->callee] == first->part || is_one_gap(solver, call))
                continue;
            if (solver->to_cut.items[call->callee])
                to_cut = MAX_OF(to_cut, depth_sum(depth, solver->to_cut.items[call->callee]));
            if (depth_sum(depth, nodes[call->callee].known_bytes) > known) {
                known = depth_sum(depth, nodes[call->callee].known_bytes);
                deepest = member->node;
                next = call->callee;
                direct = call->direct && nodes[next].direct;
            }
        }
    }
    for (const struct member *member = first; member < end; member++) {
        nodes[member->node].known_bytes = known;
        nodes[member->node].direct = direct && end - first == 1 && !(recursive && next);
        solver->to_cut.items[member->node] = to_cut;
    }
    nodes[deepest].next = next;
    return end - first > 1 ? route_to(solver, first, end, deepest) : NULL;
}

// Each limited function is entered its limit of times. Every entry but the last goes round to the
// next, and the last goes as deep as it can without.
static llscope_error *add_rounds(struct solver *solver, const struct member *first,
                                 const struct member *end) {
    struct depth_node *nodes = solver->graph->nodes.items;
    uint64_t rounds = 0;
    for (const struct member *member = first; member < end; member++) {
        uint64_t to_cut = solver->to_cut.items[member->node];
        uint64_t bytes = 0;
        if (__builtin_mul_overflow(to_cut ? to_cut - 1 : 0, nodes[member->node].recursion_limit,
                                   &bytes))
            bytes = INT64_MAX;
        rounds = depth_sum(rounds, MIN_OF(bytes, (uint64_t)INT64_MAX));
        FOR_CALLS (call, solver, member->node)
            if (is_cut(solver, call))
                TRY(add_recursion_gap(solver, call, nodes[call->callee].recursion_assumption));
    }
    uint64_t from_limited = 0;
    for (const struct member *member = first; member < end; member++) {
        uint64_t to_cut = solver->to_cut.items[member->node];
        if (nodes[member->node].recursion_limit && to_cut)
            from_limited = MAX_OF(
                from_limited, depth_sum(rounds - (to_cut - 1), nodes[member->node].known_bytes));
    }
    for (const struct member *member = first; member < end; member++) {
        uint64_t to_cut = solver->to_cut.items[member->node];
        struct depth_node *node = &nodes[member->node];
        node->direct &= !to_cut;
        if (to_cut)
            node->known_bytes = MAX_OF(
                node->known_bytes, depth_sum(node->recursion_limit ? 0 : to_cut - 1, from_limited));
        solver->to_cut.items[member->node] = 0;
    }
    return NULL;
}

static llscope_error *list_gap(struct solver *solver, uint32_t group, uint32_t index) {
    const struct gap *gap = &solver->graph->gaps.items[index];
    struct depth_group *lists = &solver->graph->groups.items[group];
    uint64_t *listed =
        map_slot(&solver->listed, gap->assumption ? PAIR_KEY(GAP_KINDS + 1, gap->assumption)
                                                  : PAIR_KEY(gap->kind + 1, gap->subject));
    if (!listed)
        return error_no_memory();
    if (*listed == group)
        return NULL;
    *listed = group;
    if (gap->assumption)
        return PUSH(lists->assumed, index);
    if (lists->open.count >= MOST_LISTED_GAPS && (lists->open_kinds & 1U << gap->kind)) {
        lists->cut = true;
        return NULL;
    }
    lists->open_kinds |= 1U << gap->kind;
    return PUSH(lists->open, index);
}

static llscope_error *list_callee_gaps(struct solver *solver, uint32_t group,
                                       const struct depth_call *call) {
    struct depth_graph *graph = solver->graph;
    struct depth_group *lists = &graph->groups.items[group];
    const struct depth_group *reached = &graph->groups.items[solver->group.items[call->callee]];
    if (is_one_gap(solver, call)) {
        TRY(PUSH(graph->gaps,
                 {GAP_EXTERNAL, call->caller, call->callee, 0, call->callee, call->place}));
        return list_gap(solver, group, graph->gaps.count - 1);
    }
    lists->cut |= reached->cut;
    bool has_room = !lists->cut || lists->open.count < MOST_LISTED_GAPS ||
                    (reached->open_kinds & ~lists->open_kinds);
    for (uint32_t i = 0; has_room && i < reached->open.count; i++)
        TRY(list_gap(solver, group, reached->open.items[i]));
    FOR_EACH (gap, reached->assumed)
        TRY(list_gap(solver, group, *gap));
    return NULL;
}

static llscope_error *list_gaps(struct solver *solver, const struct member *first,
                                const struct member *end) {
    for (const struct member *member = first; member < end; member++)
        for (uint32_t at = solver->first_gap.items[member->node]; at;
             at = solver->next_gap.items[at - 1])
            TRY(list_gap(solver, first->group, at - 1));
    for (const struct member *member = first; member < end; member++)
        FOR_CALLS (call, solver, member->node)
            if (solver->group.items[call->callee] != first->group)
                TRY(list_callee_gaps(solver, first->group, call));
    return NULL;
}

llscope_error *depth_compute(struct depth_graph *graph) {
    SCOPED(solver_free) struct solver solver = {graph};
    TRY(find_cycles(&solver));
    TRY(EXTEND(solver.to_cut, graph->nodes.count));
    TRY(EXTEND(solver.first_gap, graph->nodes.count));
    TRY(index_gaps(&solver));
    TRY(turns_measure(graph, solver.starts.items));
    const struct member *members = solver.members.items;
    for (uint32_t group = 0, part = 0, at = 1; at <= solver.members.count; at++) {
        bool last = at == solver.members.count;
        if (last || members[at].part != members[part].part) {
            TRY(solve_part(&solver, members + part, members + at));
            part = at;
        }
        if (last || members[at].group != members[group].group) {
            TRY(add_rounds(&solver, members + group, members + at));
            TRY(list_gaps(&solver, members + group, members + at));
            group = at;
        }
    }
    return NULL;
}

void depth_graph_free(struct depth_graph *graph) {
    FOR_EACH (group, graph->groups) {
        array_free(&group->open);
        array_free(&group->assumed);
    }
    array_free(&graph->groups);
    array_free(&graph->nodes);
    array_free(&graph->calls);
    array_free(&graph->gaps);
}
