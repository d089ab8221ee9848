// The call graph for Graphviz, pruned to its heaviest functions.
#include "output/export/graph.h"

#include "base/utf8.h"

enum { DEFAULT_NODES = 30, LONGEST_LABEL = 60 };

// The calls from one shown function to another.
struct arrow {
    uint32_t caller, callee;
    uint64_t count, share;
    double weight; // the larger of its parts of all the cost and of all calls
    bool indirect;
    bool distant; // by way of functions that are not shown
};

struct drawing {
    struct exporter *exporter;
    struct graph graph;
    enum metric metric;
    index_array nodes; // heaviest first
    struct map shown;  // by function
    ARRAY(struct arrow) arrows;
    struct text text;
};

static void drawing_free(struct drawing *out) {
    graph_free(&out->graph);
    array_free(&out->nodes);
    map_free(&out->shown);
    array_free(&out->arrows);
    text_free(&out->text);
}

// In a quoted string, Graphviz reads backslashes and HTML's entities.
static void add_quoted(struct text *text, const char *words, size_t longest) {
    SCOPED_TEXT struct text safe = {0};
    text_append_safe(&safe, words);
    text->failed |= safe.failed;
    const char *at = text_string(&safe);
    for (; *at && longest; longest--) {
        size_t length = utf8_first(at).length;
        text_add(text, *at == '"' || *at == '\\' ? "\\" : "");
        text_append(text, at, length);
        text_add(text, *at == '&' ? "amp;" : "");
        at += length;
    }
    text_add(text, *at ? "…" : "");
}

static int by_weight(const void *a, const void *b, void *drawing) {
    const struct drawing *out = drawing;
    const struct graph_function *x = &out->graph.functions.items[*(const uint32_t *)a];
    const struct graph_function *y = &out->graph.functions.items[*(const uint32_t *)b];
    // Favouring own costs keeps long chains of wrappers from crowding out the work.
    int order = COMPARE(y->total[out->metric] / 8 + y->own[out->metric],
                        x->total[out->metric] / 8 + x->own[out->metric]);
    order = order ? order : COMPARE(y->total[out->metric], x->total[out->metric]);
    return order ? order : COMPARE(x, y);
}

static llscope_error *choose_nodes(struct drawing *out) {
    struct view *view = &out->exporter->view;
    sqlite3_stmt *row =
        view_query(view, "SELECT id FROM functions WHERE id > 0 AND matches(name, symbol, file)");
    while (db_next_row(view->db, row))
        if (out->graph.functions.items[db_column(row, 0)].total[out->metric])
            db_fail(view->db, PUSH(out->nodes, (uint32_t)db_column(row, 0)));
    sqlite3_finalize(row);
    if (out->nodes.count)
        qsort_r(out->nodes.items, out->nodes.count, sizeof *out->nodes.items, by_weight, out);
    uint64_t top = out->exporter->options.top;
    out->nodes.count = (uint32_t)MIN_OF(out->nodes.count, top ? top : DEFAULT_NODES);
    FOR_EACH (node, out->nodes)
        TRY(map_put(&out->shown, *node + 1UL, true));
    return NULL;
}

static bool is_shown(const struct drawing *out, uint32_t function) {
    return map_get(&out->shown, function + 1UL);
}

// Follows the busiest callers up to one that is shown. 0 when there is none.
static uint32_t shown_ancestor(const struct drawing *out, uint32_t function) {
    const struct graph *graph = &out->graph;
    while (function && !is_shown(out, function)) {
        const struct graph_function *at = &graph->functions.items[function];
        function = at->caller_count
                       ? graph->edges.items[graph->callers.items[at->first_caller]].caller
                       : 0;
    }
    return function;
}

static double part_of_all(const struct drawing *out, uint64_t amount) {
    return (double)amount / (double)MAX_OF(out->graph.sums[out->metric], 1);
}

static uint64_t arrow_key(const struct arrow *arrow) {
    return PAIR_KEY(arrow->caller, arrow->callee) * 2 + arrow->distant;
}

static int heaviest_first(const void *a, const void *b) {
    const struct arrow *x = a, *y = b;
    int order = COMPARE(y->weight, x->weight);
    return order ? order : COMPARE(arrow_key(x), arrow_key(y));
}

static llscope_error *gather_arrows(struct drawing *out) {
    SCOPED_MAP struct map numbers = {0};
    uint64_t calls = 0;
    FOR_EACH (edge, out->graph.edges) {
        calls += edge->count;
        uint32_t caller = is_shown(out, edge->callee) ? shown_ancestor(out, edge->caller) : 0;
        bool distant = caller != edge->caller;
        if (!caller || (distant && edge->recursive))
            continue;
        struct arrow fresh = {caller, edge->callee, .distant = distant};
        uint64_t *number = map_slot(&numbers, arrow_key(&fresh));
        if (!number)
            return error_no_memory();
        if (!*number)
            TRY(PUSH(out->arrows, fresh));
        *number = *number ? *number : out->arrows.count;
        struct arrow *arrow = &out->arrows.items[*number - 1];
        arrow->count += edge->count;
        arrow->share += edge->share[out->metric];
        arrow->indirect |= edge->indirect;
    }
    FOR_EACH (arrow, out->arrows)
        arrow->weight =
            MAX_OF(part_of_all(out, arrow->share), (double)arrow->count / (double)calls);
    SORT(out->arrows, heaviest_first);
    return NULL;
}

// Each function keeps its heaviest caller, and the heaviest of the other arrows join them.
static llscope_error *prune_arrows(struct drawing *out) {
    SCOPED_MAP struct map reached = {0};
    uint32_t kept = 0;
    uint64_t extra = MAX_OF(out->nodes.count, DEFAULT_NODES) / 2;
    FOR_EACH (arrow, out->arrows) {
        bool first = !map_get(&reached, arrow->callee) && arrow->caller != arrow->callee;
        if (!first && (!extra || arrow->distant))
            continue;
        extra -= !first;
        TRY(map_add(&reached, arrow->callee, first));
        out->arrows.items[kept++] = *arrow;
    }
    if (kept < out->arrows.count)
        export_note(out->exporter, "The lightest arrows are left out: %u of %u.",
                    out->arrows.count - kept, out->arrows.count);
    out->arrows.count = kept;
    return NULL;
}

static void add_own(struct drawing *out, bool at_least, uint64_t amount) {
    text_add(&out->text, at_least ? "\\nown ≥ " : "\\nown ");
    format_count(&out->text, (int64_t)amount);
    text_printf(&out->text, " (%.1f%%)", 100 * part_of_all(out, amount));
}

static void add_node(struct drawing *out, uint32_t id) {
    const struct graph_function *function = &out->graph.functions.items[id];
    SCOPED_TEXT struct text name = {0};
    append_brief_name(&name, names_get(&out->graph.names, function->name));
    out->text.failed |= name.failed;
    text_printf(&out->text, "  f%u [label=\"", id);
    add_quoted(&out->text, text_string(&name), LONGEST_LABEL);
    bool lacks = export_lacks(out->exporter, out->metric, id);
    if (lacks && !function->own[out->metric])
        text_add(&out->text, "\\nown unknown");
    else
        add_own(out, lacks, function->own[out->metric]);
    if (function->total[out->metric] != function->own[out->metric])
        text_printf(&out->text, "\\nwith callees %s%.1f%%",
                    !out->graph.contexts.count                                              ? "≈ "
                    : figures_are_partial(out->exporter->view.db, LLSCOPE_COLLECT_CONTEXTS) ? "≥ "
                                                                                            : "",
                    100 * part_of_all(out, function->total[out->metric]));
    text_add(&out->text, "\" tooltip=\"");
    add_quoted(&out->text,
               function->file ? names_get(&out->graph.names, function->file) : "external", 1000);
    double heat = part_of_all(out, function->own[out->metric]);
    text_printf(&out->text, "\" fillcolor=\"0.06 0.%02d 1\"]\n", (int)MIN_OF(4 + 200 * heat, 70));
}

static void add_arrow(struct drawing *out, const struct arrow *arrow) {
    text_printf(&out->text, "  f%u -> f%u [penwidth=%d", arrow->caller, arrow->callee,
                1 + (int)(4 * part_of_all(out, arrow->share)));
    if (arrow->distant) {
        text_add(&out->text, " style=dotted]\n");
        return;
    }
    text_add(&out->text, " label=\" ");
    format_count(&out->text, (int64_t)arrow->count);
    text_printf(&out->text, "\"%s]\n", arrow->indirect ? " style=dashed" : "");
}

static void add_legend(struct drawing *out) {
    text_add(&out->text, "  label=\"");
    text_add(&out->text, export_is_partial(out->exporter, out->metric) ? "At least " : "");
    format_count(&out->text, (int64_t)out->graph.sums[out->metric]);
    text_printf(&out->text,
                " %s%s in all. Arrows count calls; dashed ones are indirect, and dotted ones pass"
                " through functions that are not shown.\\l\"",
                out->metric == METRIC_ALLOCATED ? "bytes " : "", metric_kinds[out->metric].name);
    // Graphviz limits the length of one quoted string.
    FOR_NAMES (note, out->exporter->notes) {
        text_add(&out->text, "\n    + \"");
        add_quoted(&out->text, note, 200);
        text_add(&out->text, "\\l\"");
    }
    text_add(&out->text, "\n");
}

llscope_error *export_dot(struct exporter *exporter) {
    TRY(export_choose_metrics(exporter, COUNTED_METRICS, false));
    SCOPED(drawing_free) struct drawing out = {exporter, .metric = exporter->first};
    TRY(graph_load(&out.graph, exporter));
    TRY(choose_nodes(&out));
    TRY(gather_arrows(&out));
    TRY(prune_arrows(&out));
    text_add(&out.text,
             "digraph llscope {\n  graph [fontname=Helvetica fontsize=11 labeljust=l]\n"
             "  node [shape=box style=\"filled,rounded\" fontname=Helvetica fontsize=12]\n"
             "  edge [color=gray40 fontname=Helvetica fontsize=10]\n");
    add_legend(&out);
    uint64_t rest = out.graph.sums[out.metric];
    FOR_EACH (node, out.nodes) {
        add_node(&out, *node);
        rest -= out.graph.functions.items[*node].own[out.metric];
    }
    if (rest) {
        text_add(&out.text, "  rest [style=dotted label=\"all other functions");
        add_own(&out, export_is_partial(exporter, out.metric), rest);
        text_add(&out.text, "\"]\n");
    }
    FOR_EACH (arrow, out.arrows)
        add_arrow(&out, arrow);
    text_add(&out.text, "}\n");
    return export_flush(exporter, &out.text);
}
