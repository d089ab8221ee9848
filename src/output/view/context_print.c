// Prints the tree of contexts: by call site, or by function as the call tree.
#include "output/view/context_tree.h"

enum { CONTEXT_ROWS = 50 };

// The names of a node's function and site. The statement is valid until the next call.
static sqlite3_stmt *names_of(struct view *view, const struct context_node *node) {
    sqlite3_stmt *row =
        DB_QUERY(view->db,
                 "SELECT coalesce(f.name, '<external>') AS name, coalesce(f.key, '<external>') AS "
                 "function_id,"
                 " f.recorded IS 1 AS \"?recorded\", s.file, s.line, s.col AS \"column\","
                 " coalesce(s.inlined, '[]') AS \"*inlined\", s.place"
                 " FROM (SELECT 1) LEFT JOIN functions f ON f.id = ? LEFT JOIN sites s ON s.id = ?",
                 INT(node->row.function), INT(node->row.site));
    return db_next_row(view->db, row) ? row : NULL;
}

enum { NAME, FUNCTION_ID, PLACE = 7 };

static enum cost cost_to_rank_by(struct view *view) {
    const char *key = view->options.sort ? view->options.sort : "";
    for (int cost = 0; cost < COST_COUNT; cost++)
        if (equal(key + (starts_with(key, "total_") ? strlen("total_") : 0), cost_kinds[cost].key))
            return (enum cost)cost;
    return view_has(view, LLSCOPE_COLLECT_BLOCKS)   ? COST_INSTRUCTIONS
           : view_has(view, LLSCOPE_COLLECT_MEMORY) ? COST_MISSES
                                                    : COST_CALLS;
}

// The call tree shows recursive calls where they were made.
static uint64_t calls_of(const struct context_tree *tree, const struct context_node *node) {
    return node->row.own[COST_CALLS] -
           (tree->by_site ? 0 : MIN_OF(node->row.turns, node->row.own[COST_CALLS]));
}

enum column { OF_CALLS, OF_TOTAL, OF_SHARE, OF_OWN, OF_MISSES, COLUMNS };

struct layout {
    const struct context_tree *tree;
    enum cost cost;
    size_t widths[COLUMNS]; // 0 for one that is not shown
};

static void append_cell(struct text *text, const struct layout *layout,
                        const struct context_node *node, enum column column) {
    const char *const headings[] = {"calls", cost_kinds[layout->cost].key, "share", "own",
                                    "misses"};
    const struct context_row *all = &layout->tree->nodes.items[0].row;
    if (!node)
        text_add(text, headings[column]);
    else if (column == OF_CALLS)
        format_count(text, (int64_t)calls_of(layout->tree, node));
    else if (node->is_turn)
        return;
    else if (column != OF_MISSES &&
             !view_has(layout->tree->view, cost_kinds[layout->cost].collector))
        text_add(text, "?");
    else if (column == OF_SHARE)
        text_printf(text, "%.1f%%",
                    100.0 * (double)node->row.total[layout->cost] /
                        (double)MAX_OF(all->total[layout->cost], 1));
    else
        format_count(
            text,
            (int64_t)(column == OF_OWN
                          ? node->row.own[layout->cost]
                          : node->row.total[column == OF_MISSES ? COST_MISSES : layout->cost]));
}

static struct layout lay_out(const struct context_tree *tree, enum cost cost) {
    struct layout layout = {tree, cost};
    const bool shown[COLUMNS] = {
        true, cost != COST_CALLS, cost != COST_CALLS, cost != COST_CALLS && tree->by_site,
        cost != COST_MISSES && tree->by_site && view_has(tree->view, LLSCOPE_COLLECT_MEMORY)};
    SCOPED_TEXT struct text cell = {0};
    uint32_t node = 0;
    do {
        for (int column = 0; column < COLUMNS; column++) {
            text_clear(&cell);
            if (shown[column])
                append_cell(&cell, &layout, node ? &tree->nodes.items[node] : NULL,
                            (enum column)column);
            layout.widths[column] = MAX_OF(layout.widths[column], cell.length);
        }
    } while ((node = context_tree_next(tree, node)));
    return layout;
}

// Without a node, the headings.
static void print_text_row(const struct layout *layout, const struct context_node *node) {
    struct view *view = layout->tree->view;
    SCOPED_TEXT struct text margin = {0};
    SCOPED_TEXT struct text cell = {0};
    SCOPED_TEXT struct text line = {0};
    for (int column = 0; column < COLUMNS; column++) {
        text_clear(&cell);
        if (!layout->widths[column])
            continue;
        append_cell(&cell, layout, node, (enum column)column);
        text_printf(&margin, "%*s", (int)layout->widths[column] + 2, text_string(&cell));
    }
    sqlite3_stmt *names = node ? names_of(view, node) : NULL;
    if (names) {
        text_append_indent(&line, node->depth);
        view_append_label(view, &line, db_column_text(names, NAME));
        text_printf(&line, "%s%s", node->row.site ? "  " : "", db_column_text(names, PLACE));
        text_add(&line, node->is_turn                              ? "  (recursion)"
                        : node->row.turns && layout->tree->by_site ? "  (recursive)"
                                                                   : "");
        text_add(&line, node->row.deeper_calls ? "  (with deeper calls)" : "");
        text_add(&line, node->has_hidden && !node->first_child ? "  …" : "");
        sqlite3_reset(names);
    }
    text_fitted_line(view, text_string(&margin), margin.length, node ? TONE_PLAIN : TONE_DIM,
                     node ? text_string(&line) : "function", KEEP_GIST);
}

static llscope_error *print_text(struct context_tree *tree, uint64_t default_rows) {
    struct view *view = tree->view;
    enum cost cost = cost_to_rank_by(view);
    TRY(context_tree_choose(tree, cost, view->options.top ? view->options.top : default_rows));
    struct layout layout = lay_out(tree, cost);
    text_heading(view, tree->by_site ? "Calling contexts" : "Call tree");
    print_text_row(&layout, NULL);
    bool has_turns = false;
    for (uint32_t node = 0; (node = context_tree_next(tree, node));) {
        print_text_row(&layout, &tree->nodes.items[node]);
        has_turns |= tree->nodes.items[node].row.turns > 0;
    }
    SCOPED_TEXT struct text words = {0};
    text_add(&words, "… and ");
    format_count(&words, (int64_t)tree->hidden);
    text_printf(&words, " more (%s, --from F, --top N)",
                tree->by_site ? "--filter REGEX" : "--tree");
    if (tree->hidden)
        text_line(view, "", 0, TONE_DIM, text_string(&words));
    text_clear(&words);
    text_add(&words, "Each row counts only the calls on its own path.");
    if (!view_has(view, cost_kinds[cost].collector))
        text_printf(&words, " This run did not collect %s.", cost_kinds[cost].key);
    text_add(&words, cost == COST_CALLS ? ""
                     : tree->by_site    ? " Costs include callees, except for `own`."
                                        : " Costs include callees.");
    text_add(&words,
             has_turns ? " A recursive call is charged to the earlier row of its function." : "");
    text_add(&words, tree->by_site ? "" : " --contexts tells call sites apart.");
    text_paragraph(view, text_string(&words));
    return NULL;
}

static void append_cost(struct text *json, const char *prefix, enum cost cost, bool is_known,
                        uint64_t amount) {
    text_add(json, ", \"");
    text_add(json, prefix);
    text_add(json, cost_kinds[cost].key);
    text_add(json, is_known ? "\": " : "\": null");
    if (is_known)
        text_append_number(json, amount);
}

// The fields that name a function and a site, which many nodes share.
struct named_calls {
    struct text fields;
    struct map spans; // in `fields`
};

static void named_calls_free(struct named_calls *named) {
    text_free(&named->fields);
    map_free(&named->spans);
}

static void append_name_fields(struct text *json, const struct context_tree *tree,
                               const struct context_node *node) {
    sqlite3_stmt *names = names_of(tree->view, node);
    if (!names)
        return;
    for (int column = 0; column < (tree->by_site ? PLACE : FUNCTION_ID); column++) {
        text_add(json, ", ");
        json_append_field(json, names, column);
    }
    if (!tree->by_site) {
        text_add(json, ", \"id\": ");
        text_append_json(json, db_column_text(names, FUNCTION_ID));
    }
    sqlite3_reset(names);
}

static llscope_error *append_names(struct text *json, const struct context_tree *tree,
                                   const struct context_node *node, struct named_calls *named) {
    uint64_t *span =
        map_slot(&named->spans, PAIR_KEY(node->row.site, node->row.function) | 1ULL << 63);
    if (!span)
        return error_no_memory();
    if (!*span) {
        size_t start = named->fields.length;
        append_name_fields(&named->fields, tree, node);
        *span = PAIR_KEY(start, named->fields.length - start);
    }
    text_append(json, text_string(&named->fields) + (*span >> 32), (uint32_t)*span);
    return named->fields.length > UINT32_MAX ? error_no_memory() : text_check(&named->fields);
}

static void append_number(struct text *json, const char *key, uint64_t number) {
    text_add(json, key);
    text_append_number(json, number);
}

static llscope_error *append_json_row(struct text *json, const struct context_tree *tree,
                                      const struct context_node *node, struct named_calls *named) {
    if (!tree->by_site) {
        append_number(json, "\"depth\": ", node->depth);
        TRY(append_names(json, tree, node, named));
        text_printf(json, ", \"count\": %lu, \"recursive\": %s, \"unfolded\": %s",
                    calls_of(tree, node), node->is_turn ? "true" : "false",
                    node->is_turn ||
                            (node->has_hidden && node->depth + 1 == tree->view->options.depth)
                        ? "false"
                        : "true");
        return NULL;
    }
    append_number(json, "\"id\": ", node->context);
    if (node->row.parent)
        append_number(json, ", \"parent\": ", tree->nodes.items[node->row.parent].context);
    else
        text_add(json, ", \"parent\": null");
    TRY(append_names(json, tree, node, named));
    append_number(json, ", \"recursive_calls\": ", node->row.turns);
    append_number(json, ", \"deeper_calls\": ", node->row.deeper_calls);
    text_add(json, node->row.in_cycle ? ", \"in_cycle\": true" : ", \"in_cycle\": false");
    return NULL;
}

static llscope_error *print_json(struct context_tree *tree) {
    struct view *view = tree->view;
    TRY(context_tree_choose(tree, cost_to_rank_by(view),
                            view->options.top ? view->options.top : UINT64_MAX));
    bool is_known[COST_COUNT];
    for (int cost = 0; cost < COST_COUNT; cost++)
        is_known[cost] = view_has(view, cost_kinds[cost].collector);
    SCOPED_TEXT struct text json = {0};
    SCOPED(named_calls_free) struct named_calls named = {0};
    const char *start = "\n  {";
    for (uint32_t at = 0; !view->db->error && (at = context_tree_next(tree, at));
         start = ",\n  {") {
        const struct context_node *node = &tree->nodes.items[at];
        text_add(&json, start);
        TRY(append_json_row(&json, tree, node, &named));
        for (int cost = 0; cost < COST_COUNT; cost++) {
            if (tree->by_site)
                append_cost(&json, "", (enum cost)cost, is_known[cost], node->row.own[cost]);
            if (tree->by_site || cost == COST_INSTRUCTIONS || cost == COST_MISSES)
                append_cost(&json, "total_", (enum cost)cost, is_known[cost],
                            node->row.total[cost]);
        }
        text_add(&json, "}");
        if (json.length >= JSON_BATCH_BYTES)
            json_flush(view, &json);
    }
    json_flush(view, &json);
    return NULL;
}

static llscope_error *print_tree(struct view *view, bool by_site, uint64_t default_rows) {
    SCOPED(context_tree_free) struct context_tree tree = {view, by_site};
    TRY(context_tree_load(&tree));
    return view->options.json ? print_json(&tree) : print_text(&tree, default_rows);
}

llscope_error *context_print_call_tree(struct view *view, uint64_t default_rows) {
    return print_tree(view, false, default_rows);
}

static void print_contexts_text(struct view *view) {
    if (view_has_contexts(view))
        db_fail(view->db, print_tree(view, true, CONTEXT_ROWS));
    else if (!view_has(view, LLSCOPE_COLLECT_CONTEXTS))
        text_lines(view, "SELECT 'This profile has no contexts: `llscope ' || iif(" FACT(
                             "build") ", 'cc', 'run') ||"
                                      " ' --collect=contexts` collects them. --tree shows what is "
                                      "known without them.'");
    text_notes(view, "calls");
}

static void print_contexts_json(struct view *view) {
    calls_view.json(view);
    bool known = view_has_contexts(view);
    fputs(known ? ",\n \"contexts\": [" : ",\n \"contexts\": null", view->stream);
    db_fail(view->db, known ? print_tree(view, true, UINT64_MAX) : NULL);
    fputs(known ? "]" : "", view->stream);
}

// The named ones order only the contexts.
static const struct sort_key keys[] = {
    {.order = "count DESC", .of_metrics = true},
    {"misses", "count DESC"},
    {"allocations", "count DESC"},
    {"allocated_bytes", "count DESC"},
    {0},
};

const struct view_kind contexts_view = {print_contexts_text, print_contexts_json, keys};
