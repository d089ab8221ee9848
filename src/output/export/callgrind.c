// Callgrind's format, for KCachegrind and callgrind_annotate.
#include "output/export/graph.h"

struct callgrind {
    struct exporter *exporter;
    struct graph graph;
    struct text text;
    struct map files, functions; // the numbers of those that have been named
    name_id file;                // of the lines that follow
};

static void callgrind_free(struct callgrind *out) {
    graph_free(&out->graph);
    text_free(&out->text);
    map_free(&out->files);
    map_free(&out->functions);
}

// A name is spelled out once, and then goes by its number.
static void add_name(struct callgrind *out, const char *field, struct map *numbers, uint32_t key,
                     name_id name) {
    uint64_t *number = map_slot(numbers, key + 1UL);
    out->text.failed |= !number;
    if (!number)
        return;
    bool is_new = !*number;
    *number = is_new ? numbers->count : *number;
    text_printf(&out->text, "%s=(%lu)", field, *number);
    if (is_new) {
        const char *spelled = name ? names_get(&out->graph.names, name) : "???";
        // Readers skip leading spaces, and take an empty name for a reference.
        text_add(&out->text, *spelled == ' ' ? " \\x20" : " ");
        text_append_safe(&out->text, spelled + (*spelled == ' '));
    }
    text_add(&out->text, "\n");
}

static void add_file(struct callgrind *out, const char *field, name_id file) {
    add_name(out, field, &out->files, file, file);
}

static void add_function(struct callgrind *out, const char *field, uint32_t function) {
    add_name(out, field, &out->functions, function, out->graph.functions.items[function].name);
}

static void add_amounts(struct callgrind *out, const uint64_t amounts[METRIC_COUNT]) {
    FOR_METRICS (metric, out->exporter->metrics)
        text_printf(&out->text, " %lu", amounts[metric]);
    text_add(&out->text, "\n");
}

// Switches to the location's file, and returns its line.
static uint32_t move_to(struct callgrind *out, uint32_t function, uint32_t location) {
    const struct graph_location *at = &out->graph.locations.items[location];
    name_id own = out->graph.functions.items[function].file;
    name_id file = at->line ? at->file : own;
    if (file != out->file)
        add_file(out, file == own ? "fe" : "fi", file);
    out->file = file;
    return at->line;
}

static void add_call(struct callgrind *out, const struct graph_edge *edge) {
    const struct graph_function *callee = &out->graph.functions.items[edge->callee];
    uint32_t line = move_to(out, edge->caller, edge->location);
    add_file(out, "cfi", callee->file);
    add_function(out, "cfn", edge->callee);
    text_printf(&out->text, "calls=%lu %u\n%u", edge->count, callee->line, line);
    add_amounts(out, edge->share);
}

// Adds the costs of one location, which start at `next`, and returns where they end.
static uint32_t add_costs(struct callgrind *out, uint32_t next) {
    const struct graph *graph = &out->graph;
    struct graph_cost first = graph->costs.items[next];
    uint64_t amounts[METRIC_COUNT] = {0};
    for (; next < graph->costs.count; next++) {
        const struct graph_cost *cost = &graph->costs.items[next];
        if (cost->function != first.function || cost->location != first.location)
            break;
        amounts[cost->metric] += cost->amount;
    }
    uint32_t line = move_to(out, first.function, first.location);
    text_printf(&out->text, "%u", line);
    add_amounts(out, amounts);
    return next;
}

static void add_header(struct callgrind *out) {
    text_add(&out->text, "# callgrind format\nversion: 1\ncreator: llscope " LLSCOPE_VERSION "\n");
    DB_FOR (row, out->exporter->view.db,
            "SELECT name || iif((SELECT count(*) FROM modules) > 1, ' …', '') FROM modules"
            " ORDER BY id IS NOT (SELECT module FROM functions WHERE key = 'main') LIMIT 1") {
        text_add(&out->text, "cmd: ");
        text_append_safe(&out->text, db_column_text(row, 0));
        text_add(&out->text, "\n");
    }
    FOR_NAMES (note, out->exporter->notes)
        text_printf(&out->text, "desc: Note: %s\n", note);
    text_add(&out->text, "positions: line\nevents:");
    FOR_METRICS (metric, out->exporter->metrics)
        text_printf(&out->text, " %s", metric_kinds[metric].name);
    text_add(&out->text, "\nsummary:");
    add_amounts(out, out->graph.sums);
}

llscope_error *export_callgrind(struct exporter *exporter) {
    TRY(export_choose_metrics(exporter, COUNTED_METRICS, true));
    SCOPED(callgrind_free) struct callgrind out = {exporter};
    const struct graph *graph = &out.graph;
    TRY(graph_load(&out.graph, exporter));
    add_header(&out);
    for (uint32_t id = 0, next = 0; id < graph->functions.count; id++) {
        const struct graph_function *function = &graph->functions.items[id];
        bool has_costs = next < graph->costs.count && graph->costs.items[next].function == id;
        if (!has_costs && !function->call_count)
            continue;
        text_add(&out.text, "\n");
        add_file(&out, "fl", out.file = function->file);
        add_function(&out, "fn", id);
        while (next < graph->costs.count && graph->costs.items[next].function == id)
            next = add_costs(&out, next);
        for (uint32_t i = 0; i < function->call_count; i++)
            add_call(&out, &graph->edges.items[function->first_call + i]);
        TRY(export_flush(exporter, &out.text));
    }
    text_add(&out.text, "\ntotals:");
    add_amounts(&out, graph->sums);
    return export_flush(exporter, &out.text);
}
