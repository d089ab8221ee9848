// What the report knows of the whole program, beyond the JSON views.
#include "output/view/report.h"

#include "output/view/context_tree.h"
#include "output/view/indirect_calls.h"
#include "output/view/stack.h"

static void print_functions(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, "SELECT f.id AS number, key AS id, name, brief(name) AS brief,");
    text_add(&sql, NUMBERED_LABEL("name") "AS label, symbol, file, line, system AS \"?system\",");
    text_add(&sql,
             " module ISNULL AND (prebuilt_in ISNULL OR NOT" IS_OWN("f") ") AS \"?external\",");
    text_add(&sql,
             " f.recorded AS \"?recorded\", frame_bytes, dynamic AS \"?dynamic\", worst_bytes,"
             " known_bytes, next, cycle, direct AS \"?direct\"," JIT_KEYS ",");
    text_add(&sql,
             PREBUILT_IN("f") " AS prebuilt_in, f.id IN (" LISTED_FUNCTIONS ") AS \"?listed\"");
    function_metrics_append_columns(&sql, IN_REPORT);
    text_add(&sql, FUNCTIONS_WITH_STACK JOIN_TWINS("f.id"));
    function_metrics_append_joins(&sql, IN_REPORT);
    text_add(&sql, " WHERE f.id IN " REPORTED_FUNCTIONS " ORDER BY f.id");
    json_rows(view, "functions", view_sql(view, &sql));
}

// The program that `run` links has no command line of the user's.
#define COMMANDS "(SELECT id, command FROM processes WHERE " FACT("build") " IS NOT 0)"

// Each with its innermost frame outside libraries.
static const char crashes_sql[] =
    "SELECT process, (SELECT command FROM " COMMANDS " p WHERE p.id = process) AS command, signal,"
    " c.thread, label(name) AS function, file, line, min(position) AS position FROM traces c"
    " JOIN threads t ON t.id = c.thread LEFT JOIN trace_frames ON trace = c.id AND library ISNULL"
    " WHERE c.kind = 'crash' GROUP BY c.id";

void report_index(struct view *view) {
    char limits[160];
    snprintf(limits, sizeof limits,
             "SELECT %lu AS listed_rows, %d AS piece_lines, %d AS \"?source_omitted\","
             " %d AS \"?can_run\"",
             view->options.top, REPORT_PIECE_LINES,
             view->options.omit_sources || view_fact(view, "sources_omitted"), view_can_run(view));
    json_fields(view, limits);
    json_fields(view, "SELECT json_group_object(key, value) AS \"*facts\" FROM facts");
    json_fields(view, "SELECT (SELECT f.id" DEEPEST ") AS deepest");
    json_fields(view, "SELECT coalesce(max(instrumented), 0) AS \"?instrumented\" FROM modules");
    json_fields(view, "SELECT (SELECT command FROM " COMMANDS " ORDER BY id LIMIT 1) AS command");
    json_fields(view, "SELECT json_object('calls', " CALLS_PARTIAL ", 'blocks', " BLOCKS_PARTIAL
                      ", 'memory', " MEMORY_PARTIAL ", 'contexts', " CONTEXTS_PARTIAL
                      ") AS \"*partial\"");
    json_top_rows(view, "crashes", crashes_sql);
    json_rows(view, "notes", "SELECT topic, text FROM notes");
    json_rows(view, "modules",
              "SELECT name, triple, max(id IN (SELECT module FROM functions"
              " WHERE symbol = 'main' AND module)) AS \"?has_main\" FROM modules"
              " GROUP BY name ORDER BY min(id)");
    json_rows(view, "sources",
              "SELECT file, text ISNULL AS \"?ambiguous\" FROM sources ORDER BY 1");
    json_fields(view, "SELECT min(name) AS image FROM images");
    json_fields(view, "SELECT json_group_array(name) AS \"*files\" FROM files");
    json_rows(view, "passes", "SELECT name, phase, self_ns FROM pass_times ORDER BY name, phase");
    print_functions(view);
    // Prebuilt code has no sites, but its machine code shows its direct calls.
    json_rows(
        view, "edges",
        "WITH reported AS MATERIALIZED " REPORTED_FUNCTIONS
        " SELECT caller, callee, count, indirect AS \"?indirect\" FROM call_edges"
        " WHERE callee IN (SELECT id FROM functions) UNION"
        " SELECT caller, callee, NULL, 0 FROM machine_calls JOIN functions ON id = caller"
        " WHERE prebuilt_in NOTNULL AND caller IN reported AND callee IN reported ORDER BY 1, 2");
}

// A line leads to the function in which most of it ran.
void report_calls(struct view *view) {
    indirect_calls_json_for_report(view);
    if (!view_has(view, LLSCOPE_COLLECT_BLOCKS)) {
        json_fields(view, "SELECT NULL AS lines");
        return;
    }
    json_top_rows(view, "lines",
                  "SELECT file, line, function, max(part) AS most, sum(part) AS instructions FROM"
                  " (SELECT file, line, function, sum(instructions) AS part FROM line_instructions"
                  "  GROUP BY 1, 2, 3) WHERE part GROUP BY file, line, iif(line, 0, function)"
                  " ORDER BY 5 DESC, 1, 2");
}

// A list may have thousands of targets, so only the first are named.
void report_target_lists(struct view *view) {
    json_rows(
        view, "lists",
        "SELECT list AS id, (SELECT json_group_array(json_object('function', id, 'label',"
        "  label(name))) FROM (SELECT id, name FROM target_lists JOIN functions ON id = function"
        "  WHERE target_list = list ORDER BY name, key LIMIT :rows)) AS \"*targets\""
        " FROM (SELECT DISTINCT target_list AS list FROM target_sets WHERE target_list)");
}

// A collector is `missing` if the user could have chosen it and did not.
static void append_metric(struct view *view, struct text *json,
                          const struct function_metric *metric) {
    text_add(json, "{\"key\":");
    text_append_json(json, metric->key);
    text_add(json, ",\"heading\":");
    text_append_json(json, metric->heading);
    text_printf(json, ",\"is_time\":%s,\"collectors\":[", metric->kind == '@' ? "true" : "false");
    const char *comma = "";
    FOR_COLLECTORS (collector, metric->collectors) {
        bool missing = collector->option && !view_has(view, collector->flag);
        text_printf(json, "%s{\"name\":\"%s\",\"missing\":%s}", comma, collector->name,
                    missing ? "true" : "false");
        comma = ",";
    }
    text_add(json, "]}");
}

void report_metrics(struct view *view) {
    SCOPED_TEXT struct text json = {0};
    FOR_FUNCTION_METRICS (metric, IN_REPORT) {
        text_add(&json, json.length ? "," : "");
        append_metric(view, &json, metric);
    }
    fprintf(view->stream, "\"metrics\":[%s]", text_string(&json));
}

// The block and instruction are those of the line's worst site.
void report_missing_lines(struct view *view) {
    json_top_rows(view, "lines",
                  "SELECT function, place, kind, sum(count) AS count, sum(touches) AS touches,"
                  " sum(misses) AS misses, max(misses) AS worst, block, instruction,"
                  " sum(used_parts) / 64.0 / sum(loads) AS line_use"
                  " FROM site_memory JOIN sites ON id = site LEFT JOIN site_line_use USING (site) "
                  "GROUP BY function, place, kind"
                  " ORDER BY 6 DESC, 4 DESC, place");
}

void report_samples(struct view *view) {
    json_fields(view, "SELECT count, cpu_ns FROM sample_totals");
    json_rows(view, "frames",
              "SELECT position, kind, function, key, label(name) AS name, file, line, library"
              " FROM sampled_frames");
    json_rows(view, "stacks",
              "SELECT id, parent, frame, coalesce(cpu_ns, 0) AS cpu_ns FROM sample_stacks"
              " LEFT JOIN stack_samples ON sample_stack = id ORDER BY id");
}

// There may be very many contexts, so each of their figures is one array. Element 0 is the root's.
void report_contexts(struct view *view) {
    SCOPED(context_tree_free) struct context_tree tree = {view};
    SCOPED_TEXT struct text parents = {0};
    SCOPED_TEXT struct text functions = {0};
    SCOPED_TEXT struct text costs = {0};
    bool known = view_has_contexts(view);
    db_fail(view->db, known ? context_tree_load(&tree) : NULL);
    // The turns come last.
    while (tree.nodes.count && LAST(tree.nodes).is_turn)
        tree.nodes.count--;
    FOR_EACH (node, tree.nodes) {
        text_printf(&parents, "%s%u", parents.length ? "," : "", node->row.parent);
        text_printf(&functions, "%s%u", functions.length ? "," : "", node->row.function);
    }
    for (int cost = 0; known && cost < COST_COUNT; cost++) {
        if (!view_has(view, cost_kinds[cost].collector))
            continue;
        text_printf(&costs, "%s{\"key\":\"%s\",\"own\":[", costs.length ? "," : "",
                    cost_kinds[cost].key);
        FOR_EACH (node, tree.nodes) {
            text_append(&costs, ",", node > tree.nodes.items);
            text_append_number(&costs, node->row.own[cost]);
        }
        text_add(&costs, "]}");
    }
    fprintf(view->stream, "\"parents\":[%s],\"functions\":[%s],\"costs\":[%s]",
            text_string(&parents), text_string(&functions), text_string(&costs));
}
