// An address that is cut into pieces can travel where no flow follows it: through the index of a
// table, a branch, or text. So any such address may come back wherever a computed number is read
// as a pointer.
#include "reader/targets/analysis.h"

void pieces_start(struct analysis *analysis) {
    struct points_to *graph = &analysis->graph;
    struct pieces *pieces = &analysis->pieces;
    pieces->addresses = points_to_nodes(graph, 1);
    pieces->mark = points_to_nodes(graph, 1);
    uint32_t object = points_to_object(graph, 0, true);
    // With all its offsets alike, it has a single pointee.
    graph->objects.items[object].modulus = 1;
    points_to_address(graph, pieces->mark, object);
}

bool pieces_is_mark(const struct analysis *analysis, uint32_t pointee) {
    return pointee == analysis->graph.nodes.items[analysis->pieces.mark].pointees.items[0];
}

// Pieces of what unseen code has are left out, or all input would count as addresses.
static void gather_cut(struct analysis *analysis) {
    struct points_to *graph = &analysis->graph;
    uint32_t addresses = analysis->pieces.addresses;
    FOR_EACH (index, analysis->pieces.cut) {
        const struct node *node = &graph->nodes.items[*index];
        if (node->pools & POOL_BLOB)
            points_to_pool(graph, addresses, POOL_BLOB);
        FOR_EACH (pointee, node->pointees)
            if (!pieces_is_mark(analysis, *pointee) &&
                !(points_to_object_at(graph, *pointee)->pools & POOL_WORLD))
                points_to_insert(graph, addresses, *pointee);
    }
}

bool pieces_holds_mark(const struct analysis *analysis, uint32_t node) {
    FOR_EACH (pointee, analysis->graph.nodes.items[node].pointees)
        if (pieces_is_mark(analysis, *pointee))
            return true;
    return false;
}

static void rebuild(struct analysis *analysis) {
    struct points_to *graph = &analysis->graph;
    struct pieces *pieces = &analysis->pieces;
    uint32_t mark = graph->nodes.items[pieces->mark].pointees.items[0];
    if (points_to_object_at(graph, mark)->pools & POOL_BLOB)
        points_to_copy(graph, pieces->addresses, POOL_BLOB);
    uint32_t left = 0;
    FOR_EACH (node, pieces->loaded) {
        if (pieces_holds_mark(analysis, *node))
            points_to_copy(graph, pieces->addresses, *node);
        else
            pieces->loaded.items[left++] = *node;
    }
    pieces->loaded.count = left;
}

llscope_error *pieces_solve(struct analysis *analysis) {
    do {
        TRY(points_to_solve(&analysis->graph));
        gather_cut(analysis);
        rebuild(analysis);
    } while (analysis->graph.work.count || analysis->graph.failed);
    return NULL;
}
