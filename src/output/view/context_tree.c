#include "output/view/context_tree.h"

void context_tree_free(struct context_tree *tree) {
    array_free(&tree->nodes);
}

struct node_index {
    struct map calls;    // by a site over a function
    struct map children; // by a node over one of those
};

static void node_index_free(struct node_index *index) {
    map_free(&index->calls);
    map_free(&index->children);
}

static llscope_error *find_node(struct context_tree *tree, struct node_index *index,
                                struct context_node fresh, uint32_t *node) {
    uint64_t *call =
        map_slot(&index->calls,
                 PAIR_KEY(fresh.row.site * 2 + fresh.is_turn, fresh.row.function) | 1ULL << 63);
    if (call && !*call)
        *call = index->calls.count;
    uint64_t *child = call ? map_slot(&index->children, PAIR_KEY(fresh.row.parent, *call)) : NULL;
    fresh.depth = fresh.row.parent ? tree->nodes.items[fresh.row.parent].depth + 1 : 0;
    if (!child || (!*child && PUSH(tree->nodes, fresh)))
        return error_no_memory();
    *child = *child ? *child : tree->nodes.count - 1;
    *node = (uint32_t)*child;
    return NULL;
}

static void add_row(struct context_row *sum, const struct context_row *row) {
    for (int cost = 0; cost < COST_COUNT; cost++) {
        sum->own[cost] += row->own[cost];
        sum->total[cost] += row->total[cost];
    }
    sum->turns += row->turns;
    sum->deeper_calls += row->deeper_calls;
    sum->in_cycle |= row->in_cycle;
}

llscope_error *context_tree_load(struct context_tree *tree) {
    struct view *view = tree->view;
    SCOPED_ARRAY context_rows rows = {0};
    SCOPED_ARRAY index_array nodes = {0}; // by context; 0: left out
    SCOPED(node_index_free) struct node_index index = {0};
    TRY(context_rows_load(view, &rows));
    TRY(EXTEND(nodes, rows.count));
    TRY(PUSH(tree->nodes, {rows.items[0]}));
    for (uint32_t id = 1; id < rows.count; id++) {
        const struct context_row *row = &rows.items[id];
        uint32_t parent = nodes.items[row->parent];
        if (view->from && !parent && row->function != view->from)
            continue;
        bool has_site = tree->by_site && (parent || !view->from);
        TRY(find_node(tree, &index,
                      (struct context_node){{parent, has_site ? row->site : 0, row->function}, id},
                      &nodes.items[id]));
        add_row(&tree->nodes.items[nodes.items[id]].row, row);
    }
    DB_FOR (turn, view->db, "SELECT context, target, calls FROM context_turns WHERE NOT ?",
            INT(tree->by_site)) {
        uint64_t from = db_column(turn, 0);
        uint64_t to = db_column(turn, 1);
        uint32_t node = 0;
        if (from >= rows.count || to >= rows.count || !nodes.items[from])
            continue;
        TRY(find_node(
            tree, &index,
            (struct context_node){{nodes.items[from], 0, rows.items[to].function}, .is_turn = true},
            &node));
        tree->nodes.items[node].row.own[COST_CALLS] += db_column(turn, 2);
    }
    return NULL;
}

// A node weighs what the wanted functions at and below it cost, and so no less than its children.
static llscope_error *weigh(struct context_tree *tree, enum cost cost) {
    SCOPED_MAP struct map wanted = {0};
    DB_FOR (row, tree->view->db,
            "SELECT id FROM functions WHERE id > 0 AND ? AND matches(name, symbol, file)",
            INT(tree->view->has_filter))
        TRY(map_put(&wanted, db_column(row, 0), true));
    for (struct context_node *node = &LAST(tree->nodes); node > tree->nodes.items; node--) {
        uint32_t levels = tree->view->options.depth;
        if (!tree->view->has_filter || (node->row.function && map_get(&wanted, node->row.function)))
            node->weight = MAX_OF(node->weight, node->row.total[cost] + 1);
        struct context_node *parent = &tree->nodes.items[node->row.parent];
        if (node->weight)
            parent->weight = MAX_OF(parent->weight, 1) + node->weight - 1;
        if (levels && node->depth >= levels)
            node->weight = 0;
    }
    return NULL;
}

static int heaviest_first(const void *left, const void *right, void *nodes) {
    const struct context_node *a = (struct context_node *)nodes + *(const uint32_t *)left;
    const struct context_node *b = (struct context_node *)nodes + *(const uint32_t *)right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
           : a->depth != b->depth ? COMPARE(a->depth, b->depth)
           : a->row.own[COST_CALLS] != b->row.own[COST_CALLS]
               ? COMPARE(b->row.own[COST_CALLS], a->row.own[COST_CALLS])
               : COMPARE(a, b);
}

llscope_error *context_tree_choose(struct context_tree *tree, enum cost cost, uint64_t rows) {
    SCOPED_ARRAY index_array order = {0};
    TRY(weigh(tree, cost));
    for (uint32_t node = 1; node < tree->nodes.count; node++)
        TRY(PUSH(order, node));
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, heaviest_first, tree->nodes.items);
    for (uint32_t rank = order.count; rank--;) {
        struct context_node *node = &tree->nodes.items[order.items[rank]];
        struct context_node *parent = &tree->nodes.items[node->row.parent];
        if (!node->weight || rank >= rows) {
            parent->has_hidden = true;
            tree->hidden += node->weight != 0;
            continue;
        }
        node->next = parent->first_child;
        parent->first_child = order.items[rank];
    }
    return NULL;
}

uint32_t context_tree_next(const struct context_tree *tree, uint32_t node) {
    if (tree->nodes.items[node].first_child)
        return tree->nodes.items[node].first_child;
    while (node && !tree->nodes.items[node].next)
        node = tree->nodes.items[node].row.parent;
    return tree->nodes.items[node].next;
}
