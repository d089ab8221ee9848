// A turn is a way round a group that repeats no node. To find the longest is NP-hard, so the search
// has a number of steps in proportion to the group. Where they run out, each function of the group
// is charged its deepest call within it, which no turn can exceed.
#include "profile/depth/turns.h"

enum { STEPS_PER_CALL = 256 };

struct step {
    uint32_t node, next_call;
    uint64_t bytes; // on arrival
};

struct tally {
    uint64_t all_members, steps_left;
    bool gave_up;
};

struct search {
    struct depth_graph *graph;
    const uint32_t *starts;
    ARRAY(struct tally) tallies; // by group
    ARRAY(bool) on_path;
    ARRAY(struct step) path;
};

static void search_free(struct search *search) {
    array_free(&search->tallies);
    array_free(&search->on_path);
    array_free(&search->path);
}

static llscope_error *tally_groups(struct search *search) {
    struct depth_graph *graph = search->graph;
    SCOPED_ARRAY ARRAY(uint64_t) deepest = { 0 };
    TRY(EXTEND(deepest, graph->nodes.count));
    FOR_EACH (call, graph->calls) {
        uint32_t group = graph->nodes.items[call->caller].group;
        if (group != graph->nodes.items[call->callee].group)
            continue;
        struct tally *tally = &search->tallies.items[group];
        uint64_t *own = &deepest.items[depth_owner(graph, call->caller)];
        graph->groups.items[group].recursive |= !call->tail;
        tally->steps_left += STEPS_PER_CALL;
        tally->all_members = depth_sum(tally->all_members, MAX_OF(*own, call->depth) - *own);
        *own = MAX_OF(*own, call->depth);
    }
    return NULL;
}

// Tries each turn whose lowest node is `first`.
static llscope_error *try_turns(struct search *search, uint32_t first) {
    const struct depth_graph *graph = search->graph;
    uint32_t group = graph->nodes.items[first].group;
    struct tally *tally = &search->tallies.items[group];
    uint64_t *longest = &graph->groups.items[group].bytes_per_level;
    TRY(PUSH(search->path, {first, search->starts[first]}));
    while (search->path.count) {
        struct step *at = &LAST(search->path);
        tally->gave_up |= !tally->steps_left;
        if (tally->gave_up || at->next_call == search->starts[at->node + 1]) {
            search->on_path.items[at->node] = false;
            search->path.count--;
            continue;
        }
        tally->steps_left--;
        const struct depth_call *call = &graph->calls.items[at->next_call++];
        uint64_t bytes = depth_sum(at->bytes, call->depth);
        if (call->callee == first)
            *longest = MAX_OF(*longest, bytes);
        if (call->callee <= first || graph->nodes.items[call->callee].group != group ||
            search->on_path.items[call->callee])
            continue;
        search->on_path.items[call->callee] = !graph->nodes.items[call->callee].is_list;
        TRY(PUSH(search->path, {call->callee, search->starts[call->callee], bytes}));
    }
    if (tally->gave_up)
        *longest = tally->all_members;
    return NULL;
}

llscope_error *turns_measure(struct depth_graph *graph, const uint32_t *starts) {
    SCOPED(search_free) struct search search = {graph, starts};
    TRY(EXTEND(search.tallies, graph->groups.count));
    TRY(EXTEND(search.on_path, graph->nodes.count));
    TRY(tally_groups(&search));
    for (uint32_t node = 1; node < graph->nodes.count; node++)
        if (graph->groups.items[graph->nodes.items[node].group].recursive)
            TRY(try_turns(&search, node));
    return NULL;
}
