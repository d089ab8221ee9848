// Without contexts, the call tree is the call graph, unfolded. Each function's callees appear once,
// under its busiest way in.
#include "output/view/view.h"

struct branch {
    uint32_t caller, callee; // caller 0 is the tree's root
    uint64_t count;
    uint64_t weight; // the wanted calls here and below, and 1 for each wanted branch
    uint32_t depth;
    bool counted, attached, unfolds, shown;
};

struct node {
    name_id name, key;
    uint32_t first, end; // its branches
    bool wanted, reached, on_path, printed;
};

struct tree {
    struct view *view;
    struct names names;
    ARRAY(struct node) nodes; // by function
    ARRAY(struct branch) branches;
    index_array heap, order; // of branches: those yet to attach, and those attached
    uint64_t hidden;
};

static void tree_free(struct tree *tree) {
    names_free(&tree->names);
    array_free(&tree->nodes);
    array_free(&tree->branches);
    array_free(&tree->heap);
    array_free(&tree->order);
}

static llscope_error *load_nodes(struct tree *tree) {
    struct view *view = tree->view;
    TRY(EXTEND(tree->nodes, (size_t)DB_NUMBER(view->db, "SELECT count(*) FROM functions") + 1));
    DB_FOR (row, view->db, "SELECT id, name, key, matches(name, symbol, file) FROM functions")
        if (db_column(row, 0) < tree->nodes.count)
            tree->nodes.items[db_column(row, 0)] = (struct node){
                names_intern(&tree->names, db_column_text(row, 1)),
                names_intern(&tree->names, db_column_text(row, 2)), .wanted = db_column(row, 3)};
    return text_check(&tree->names.text);
}

// The root's branches are the entries from outside, then every caller, in case they do not reach
// it. ?1 is the function to start from, or 0.
static const char branches_sql[] =
    "WITH edges (caller, callee, count) AS MATERIALIZED ("
    " SELECT coalesce(function, 0), c.callee, sum(count) FROM counted_calls c"
    "  LEFT JOIN sites s ON s.id = site GROUP BY 1, 2"
    " UNION SELECT s.function, coalesce(s.callee, p.function), NULL FROM sites s"
    "  LEFT JOIN target_sets t ON t.site = s.id LEFT JOIN target_lists p USING (target_list)"
    "  WHERE 'calls' NOT IN collected)"
    " SELECT caller, callee, count, 0 AS turn FROM edges WHERE callee AND (caller OR NOT ?1)"
    " UNION ALL SELECT 0, ?1, (SELECT sum(count) FROM edges WHERE callee = ?1), 0 WHERE ?1"
    " UNION ALL SELECT DISTINCT 0, caller, NULL,"
    "  1 + (caller IN (SELECT callee FROM edges WHERE callee)) FROM edges WHERE caller AND NOT ?1"
    " ORDER BY caller, turn, count DESC, callee";

static llscope_error *load_branches(struct tree *tree) {
    DB_FOR (row, tree->view->db, branches_sql, INT(tree->view->from)) {
        if (db_column(row, 0) >= tree->nodes.count || db_column(row, 1) >= tree->nodes.count)
            continue;
        struct node *caller = &tree->nodes.items[db_column(row, 0)];
        caller->first = caller->end ? caller->first : tree->branches.count;
        TRY(PUSH(tree->branches, {(uint32_t)db_column(row, 0), (uint32_t)db_column(row, 1),
                                  db_column(row, 2), .counted = !db_column_is_null(row, 2)}));
        caller->end = tree->branches.count;
    }
    return NULL;
}

static bool is_busier(const struct tree *tree, uint32_t a, uint32_t b) {
    const struct branch *first = &tree->branches.items[a];
    const struct branch *second = &tree->branches.items[b];
    return first->count != second->count   ? first->count > second->count
           : first->depth != second->depth ? first->depth < second->depth
                                           : a < b;
}

static llscope_error *heap_add(struct tree *tree, uint32_t branch) {
    TRY(PUSH(tree->heap, branch));
    uint32_t at = tree->heap.count - 1;
    for (; at && is_busier(tree, branch, tree->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        tree->heap.items[at] = tree->heap.items[(at - 1) / 2];
    tree->heap.items[at] = branch;
    return NULL;
}

static uint32_t heap_take(struct tree *tree) {
    uint32_t *heap = tree->heap.items;
    uint32_t top = heap[0];
    uint32_t last = heap[--tree->heap.count];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < tree->heap.count; at = child) {
        child += child + 1 < tree->heap.count && is_busier(tree, heap[child + 1], heap[child]);
        if (!is_busier(tree, heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

// Grows the tree by the busiest branch that leaves it.
static llscope_error *grow(struct tree *tree) {
    uint32_t levels = tree->view->options.depth;
    while (tree->heap.count) {
        uint32_t index = heap_take(tree);
        struct branch *branch = &tree->branches.items[index];
        struct node *callee = &tree->nodes.items[branch->callee];
        branch->attached = true;
        TRY(PUSH(tree->order, index));
        branch->unfolds = !callee->reached && branch->depth + 1 != levels;
        callee->reached |= branch->unfolds;
        for (uint32_t i = callee->first; branch->unfolds && i < callee->end; i++) {
            tree->branches.items[i].depth = branch->depth + 1;
            TRY(heap_add(tree, i));
        }
    }
    return NULL;
}

static llscope_error *attach_branches(struct tree *tree) {
    const struct view *view = tree->view;
    uint32_t end = tree->nodes.items[0].end;
    uint32_t i = 0;
    for (; i < end && (tree->branches.items[i].counted || view->from); i++)
        TRY(heap_add(tree, i));
    TRY(grow(tree));
    // What a limit on the depth cut off is no root.
    for (; i < end && !(view->options.depth && tree->order.count); i++) {
        if (!tree->nodes.items[tree->branches.items[i].callee].reached)
            TRY(heap_add(tree, i));
        TRY(grow(tree));
    }
    for (uint32_t position = tree->order.count; position--;) {
        struct branch *branch = &tree->branches.items[tree->order.items[position]];
        const struct node *callee = &tree->nodes.items[branch->callee];
        branch->weight = callee->wanted ? branch->count + 1 : 0;
        for (uint32_t below = callee->first; branch->unfolds && below < callee->end; below++)
            branch->weight += tree->branches.items[below].weight;
    }
    return NULL;
}

static int compare_weights(const void *left, const void *right) {
    const struct branch *a = left;
    const struct branch *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight)
           : a->depth != b->depth
               ? COMPARE(a->depth, b->depth)
               : COMPARE(PAIR_KEY(a->caller, a->callee), PAIR_KEY(b->caller, b->callee));
}

static int compare_callers(const void *left, const void *right) {
    int order =
        COMPARE(((const struct branch *)left)->caller, ((const struct branch *)right)->caller);
    return order ? order : compare_weights(left, right);
}

// A branch weighs at least as much as any below it, so the heaviest ones hang together.
static void choose_rows(struct tree *tree, uint64_t rows) {
    SORT(tree->branches, compare_weights);
    FOR_EACH (branch, tree->branches) {
        bool wanted = branch->attached && branch->weight;
        branch->shown = wanted && rows;
        rows -= branch->shown;
        tree->hidden += wanted && !branch->shown;
    }
    SORT(tree->branches, compare_callers);
}

static void print_text_row(struct tree *tree, const struct branch *branch, size_t margin_width) {
    const struct node *callee = &tree->nodes.items[branch->callee];
    SCOPED_TEXT struct text count = {0};
    SCOPED_TEXT struct text line = {0};
    if (branch->counted)
        format_count(&count, (int64_t)branch->count);
    text_append_indent(&line, branch->depth);
    view_append_label(tree->view, &line, names_get(&tree->names, callee->name));
    if (callee->on_path)
        text_add(&line, "  (recursion)");
    else if (callee->end && !branch->unfolds)
        text_add(&line, callee->printed ? "  (see above)"
                        : callee->reached && !tree->hidden && !tree->view->has_filter
                            ? "  (see below)"
                            : "  …");
    text_line(tree->view, text_string(&count), margin_width, TONE_PLAIN, text_string(&line));
    if (count.failed || line.failed)
        db_fail(tree->view->db, error_no_memory());
}

static void print_json_row(struct tree *tree, const struct branch *branch, bool first) {
    const struct node *callee = &tree->nodes.items[branch->callee];
    SCOPED_TEXT struct text row = {0};
    text_printf(&row, "%s\n  {\"depth\": %u, \"name\": ", first ? "" : ",", branch->depth);
    text_append_json(&row, names_get(&tree->names, callee->name));
    text_add(&row, ", \"id\": ");
    text_append_json(&row, names_get(&tree->names, callee->key));
    text_add(&row, branch->counted ? ", \"count\": " : ", \"count\": null");
    if (branch->counted)
        text_printf(&row, "%lu", branch->count);
    text_printf(&row, ", \"recursive\": %s, \"unfolded\": %s}", callee->on_path ? "true" : "false",
                branch->unfolds || !callee->end ? "true" : "false");
    db_fail(tree->view->db, text_check(&row));
    fputs(text_string(&row), tree->view->stream);
}

static llscope_error *print_rows(struct tree *tree) {
    SCOPED_TEXT struct text widest = {0};
    uint64_t most = 0;
    FOR_EACH (branch, tree->branches)
        most = MAX_OF(most, branch->shown ? branch->count : 0);
    format_count(&widest, (int64_t)most);
    // A node's `first` moves on as its branches are printed.
    SCOPED_ARRAY index_array path = {0};
    TRY(PUSH(path, 0));
    for (bool first = true; path.count;) {
        struct node *caller = &tree->nodes.items[LAST(path)];
        if (caller->first == caller->end || !tree->branches.items[caller->first].shown) {
            caller->on_path = false;
            path.count--;
            continue;
        }
        const struct branch *branch = &tree->branches.items[caller->first++];
        if (tree->view->options.json)
            print_json_row(tree, branch, first);
        else
            print_text_row(tree, branch, most ? widest.length + 2 : 0);
        first = false;
        if (branch->unfolds) {
            struct node *callee = &tree->nodes.items[branch->callee];
            callee->on_path = true;
            callee->printed = callee->end && tree->branches.items[callee->first].shown;
            TRY(PUSH(path, branch->callee));
        }
    }
    return NULL;
}

static llscope_error *print_tree(struct view *view, uint64_t default_rows) {
    if (view_has_contexts(view))
        return context_print_call_tree(view, default_rows);
    SCOPED(tree_free) struct tree tree = {view};
    TRY(load_nodes(&tree));
    TRY(load_branches(&tree));
    TRY(attach_branches(&tree));
    choose_rows(&tree, view->options.top ? view->options.top : default_rows);
    if (view->options.json)
        return print_rows(&tree);
    text_heading(view, "Call tree");
    TRY(print_rows(&tree));
    char more[80];
    snprintf(more, sizeof more, "… and %lu more (--tree, --from F, --top N)", tree.hidden);
    if (tree.hidden)
        text_line(view, "", 0, TONE_DIM, more);
    text_paragraph(view,
                   view_has(view, LLSCOPE_COLLECT_CALLS)
                       ? "Unfolded from counts per call site: a function's callees appear once, "
                         "with its calls from every caller. --collect=contexts gives the true tree."
                       : "No calls were counted, so these are the calls that may happen. A "
                         "function's callees appear once.");
    return NULL;
}

void call_tree_excerpt(struct view *view) {
    db_fail(view->db, print_tree(view, view->default_rows + view->default_rows / 3));
}

static void print_text(struct view *view) {
    db_fail(view->db, print_tree(view, UINT64_MAX));
    text_notes(view, "calls");
}

static void print_json(struct view *view) {
    fputs("\n \"tree\": [", view->stream);
    db_fail(view->db, print_tree(view, UINT64_MAX));
    fputs("]", view->stream);
    view->json_open = true;
    json_notes(view, "calls");
}

const struct view_kind call_tree_view = {print_text, print_json};
