// Who called whom: functions and call sites.
#include "output/view/indirect_calls.h"

#include <ctype.h>

// Under a function's metric, the other tables go by their calls.
static const struct sort_key keys[] = {
    {.order = "count DESC", .of_metrics = true},
    {"name", "name"},
    {0},
};

// A direct call that was not counted is an edge too, if none were or if the user chose a function.
#define EDGES                                                                                      \
    " FROM (SELECT site, callee, count, t.name, t.key FROM site_calls JOIN functions t ON t.id = " \
    "callee"                                                                                       \
    "  WHERE :callee IN (0, callee)"                                                               \
    "  AND (count NOTNULL OR :caller OR :callee OR 'calls' NOT IN collected)) e"                   \
    " LEFT JOIN sites s ON s.id = e.site LEFT JOIN (SELECT id, name AS caller, key AS caller_id"   \
    "  FROM functions) c ON c.id = s.function"                                                     \
    " WHERE :caller IN (0, s.function) AND matches(name, caller, s.file) "

// The same with what the calls cost. A call that was not counted has no context either.
#define EDGES_WITH_TOTALS                                                                          \
    " FROM (SELECT e.*, s.id, s.kind, s.file, s.line, s.col, s.place, s.ir, s.inlined, "           \
    "s.inlined_keys,"                                                                              \
    "  s.block, s.block_name, s.instruction, caller, caller_id" EDGES ") s"                        \
    " LEFT JOIN (SELECT site AS at, callee AS entered, total_instructions AS instructions,"        \
    "  total_misses AS misses FROM call_totals) ON at IS s.site AND entered = s.callee"            \
    " LEFT JOIN (SELECT site AS turn_at, callee AS turn_to, count AS turns FROM recursive_calls)"  \
    " ON turn_at IS s.site AND turn_to = s.callee, total_coverage "
#define HAS_CONTEXT " count NOTNULL AND (instructions NOTNULL OR misses NOTNULL OR turns OR whole) "
#define TOTAL_INSTRUCTIONS                                                                         \
    "iif(has_instructions AND" HAS_CONTEXT ", coalesce(instructions, 0), NULL)"
#define TOTAL_MISSES "iif(has_misses AND" HAS_CONTEXT ", coalesce(misses, 0), NULL)"

// Text sums the sites of one source line, which inlining and unrolling may have copied.
#define LINE_EDGES                                                                                 \
    " FROM (SELECT sum(count) AS count, count(*) AS sites, min(s.id) AS id, caller, name,"         \
    " " SITE_PLACE " AS place" EDGES "GROUP BY caller, name, s.place) "
#define EDGE_COLUMNS                                                                               \
    " coalesce(caller, '<external>') AS \"&caller\", name AS \"&callee\", place" SITE_COUNT_MARK   \
    "AS \"-where\""

// Starts a query of the functions to list, as `listed`, with their metrics.
static void start_functions(struct text *sql) {
    text_add(sql, "WITH measured AS (SELECT f.id, key, name, symbol, file, line, module,"
                  " f.recorded, jit, removed, in_cycle, function_calls.calls AS count");
    function_metrics_append_columns(sql, IN_TEXT | IN_JSON);
    text_add(sql, " FROM functions f");
    function_metrics_append_joins(sql, IN_TEXT | IN_JSON);
    text_add(sql,
             "), listed AS (SELECT * FROM measured WHERE matches(name, symbol, file) AND"
             " iif(:caller OR :callee, id IN (:caller, :callee),"
             "  calls OR recorded OR instructions OR (module AND 'calls' NOT IN collected))) ");
}

static void end_functions(const struct view *view, struct text *sql) {
    text_add(sql, " ORDER BY ");
    if (view->sort_metric)
        text_printf(sql, "listed.%s DESC, ", view->sort_metric->key);
    text_add(sql, "{order}, key");
}

static void print_inlining_hint(struct view *view) {
    if (view_fact(view, "inlined"))
        text_paragraph(view, "Inlining removed some calls; -O0 shows them all.");
}

void calls_summary(struct view *view) {
    if (!view_has(view, LLSCOPE_COLLECT_CALLS))
        return;
    text_heading(view, "Calls");
    text_table(view, NULL,
               "SELECT count AS \"#calls\"," EDGE_COLUMNS LINE_EDGES
               "ORDER BY count DESC, id LIMIT 9");
    indirect_calls_summary(view);
    print_inlining_hint(view);
}

static void print_missing_counts(struct view *view) {
    if (view_fact(view, "ran"))
        text_closing(view, "This run counted no calls: --collect=calls does.");
    else
        text_not_run(view);
}

static void append_metric_column(struct text *sql, const struct function_metric *metric) {
    text_printf(sql, "%s AS \"%c", metric->key, metric->kind);
    for (const char *letter = metric->heading; *letter; letter++)
        text_printf(sql, "%c", tolower(*letter));
    text_add(sql, "\", ");
    if (metric->has_share)
        text_printf(sql, "1.0 * %s / (SELECT sum(%s) FROM %s) AS \"%%share\", ", metric->key,
                    metric->key, metric->view);
}

static void print_functions(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    start_functions(&sql);
    text_add(&sql, "SELECT ");
    FOR_FUNCTION_METRICS (metric, IN_TEXT)
        if (view_has(view, metric->collectors))
            append_metric_column(&sql, metric);
    text_add(&sql,
             NUMBERED_LABEL(
                 "name") "AS \"~function\","
                         " coalesce(file || coalesce(':' || line, ''), 'external')" REMOVAL_MARK(
                             "removed") " AS \"-where\""
                                        " FROM listed" JOIN_TWINS("id") "WHERE calls");
    end_functions(view, &sql);
    if (!text_table(view, "Functions", view_sql(view, &sql)))
        text_paragraph(view, "No calls to show.");
}

#define INSTRUCTIONS_BY_FUNCTION(totals, join)                                                     \
    "WITH executed AS MATERIALIZED (SELECT function, instructions, instructions_per_call"          \
    "  FROM function_instructions_per_call WHERE instructions)"                                    \
    " SELECT instructions AS \"#instructions\","                                                   \
    " 1.0 * instructions / (SELECT sum(instructions) FROM executed) AS \"%share\","                \
    " coalesce(instructions_per_call, '') AS \"#a call?\"," totals NUMBERED_LABEL(                 \
        "name") "AS \"~function\","                                                                \
                " file || coalesce(':' || line, '')" REMOVAL_MARK(                                 \
                    "removed") " AS \"-where\""                                                    \
                               " FROM executed" join                                               \
                               " JOIN functions ON id = function" JOIN_TWINS(                      \
                                   "id") "WHERE matches(name, symbol, file)"                       \
                                         " ORDER BY "

static void print_instructions(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    bool has_totals = view_has_contexts(view);
    text_add(&sql, has_totals
                       ? INSTRUCTIONS_BY_FUNCTION(" total_instructions AS \"#with callees\",",
                                                  " LEFT JOIN function_totals USING (function)")
                       : INSTRUCTIONS_BY_FUNCTION("", ""));
    if (has_totals && view->sort_metric && starts_with(view->sort_metric->key, "total_"))
        text_printf(&sql, "%s DESC, ", view->sort_metric->key);
    text_add(&sql, "instructions DESC, key");
    text_table(view, "IR instructions executed, by function", view_sql(view, &sql));
}

// Prebuilt code has no sites, but its machine code shows its direct calls.
static bool print_machine_calls(struct view *view, const char *title) {
    SCOPED_TEXT struct text heading = {0};
    text_printf(&heading, "%s, in prebuilt code, which counts none", title);
    return text_table(view, text_string(&heading),
                      "SELECT c.name AS \"&caller\", t.name AS \"&callee\", printf('0x%x', "
                      "min(m.address)) AS \"-where\","
                      " iif(min(tail), 'tail call', '') AS \"-\" FROM machine_calls m"
                      " JOIN functions c ON c.id = caller JOIN functions t ON t.id = callee"
                      " WHERE c.prebuilt_in NOTNULL AND iif(:caller, caller = :caller," IS_OWN(
                          "c") ")"
                               " AND :callee IN (0, callee) AND matches(c.name, t.name)"
                               " GROUP BY caller, callee ORDER BY c.name, min(m.address)");
}

static void print_possible(struct view *view) {
    print_instructions(view);
    instructions_print_lines(view);
    if (!indirect_calls_print_possible(view))
        text_paragraph(view, DB_NUMBER(view->db, "SELECT 1 FROM modules")
                                 ? "There are no indirect calls."
                                 : "Indirect calls are listed only for code with IR.");
    text_table(view, "Direct calls", "SELECT" EDGE_COLUMNS LINE_EDGES "ORDER BY {order}, id");
    print_machine_calls(view, "Direct calls");
    print_missing_counts(view);
}

static void print_totals(struct view *view) {
    text_heading(view, "Calls");
    text_lines(view, "SELECT 'Only part of the run was counted, so shares are of that part.'"
                     " WHERE " CALLS_PARTIAL " OR " BLOCKS_PARTIAL);
    text_lines(view,
               "SELECT counted(sum(calls), 'call') || ' went to ' || counted(count(*), 'function')"
               " || printf(', %.1f%% of them to ', 100.0 * max(calls) / sum(calls)) ||"
               " label(name) || '.' FROM function_calls JOIN functions ON id = function"
               " WHERE calls HAVING count(*)");
    text_lines(view,
               "SELECT iif(count(*), counted(sum(count), 'call') || ' went through pointers, at '"
               " || counted(count(*), 'site'), 'No call went through a pointer') || '.'"
               " FROM indirect_calls WHERE count");
    text_lines(view, "SELECT counted(sum(instructions), 'IR instruction') ||"
                     " printf(' ran, %.1f%% of them in ', 100.0 * max(instructions) /"
                     "  sum(instructions)) || label(name) || '.' FROM function_instructions"
                     " JOIN functions ON id = function WHERE instructions HAVING count(*)");
    print_inlining_hint(view);
}

static void print_observed(struct view *view) {
    figures_keep_by_id(view->profile, "function_instructions");
    figures_keep_by_id(view->profile, "function_totals");
    if (view_is_brief(view))
        view->default_rows = BRIEF_ROWS;
    print_totals(view);
    text_table(view, "Call sites",
               "SELECT count AS \"#calls\"," EDGE_COLUMNS LINE_EDGES "ORDER BY {order}, id");
    indirect_calls_print_observed(view);
    print_instructions(view);
    if (view_is_brief(view)) {
        text_closing(view, "--all adds calls by function, hot lines and the tree. `llscope show F`"
                           " explains one function.");
        return;
    }
    print_functions(view);
    instructions_print_lines(view);
    call_tree_excerpt(view);
}

#define NEIGHBOURS                                                                                 \
    " FROM (SELECT sum(count) AS count, sum(" TOTAL_INSTRUCTIONS ") AS total_instructions,"        \
    " sum(" TOTAL_MISSES ") AS total_misses, count(*) AS sites, min(s.id) AS id, caller, name,"    \
    " key, " SITE_PLACE " AS place, trim(iif(s.kind = 'indirect', 'indirect', '') ||"              \
    "  iif(turns, ' recursive', '') || coalesce(' in inlined ' ||"                                 \
    "  brief(json_extract(s.inlined, '$[0]')), '')) AS remark" EDGES_WITH_TOTALS                   \
    "GROUP BY caller_id, s.callee, s.place, remark) "

// Shares are of the first cost that is known, and otherwise of the calls.
static void append_neighbours_sql(struct view *view, struct text *sql) {
    bool has_instructions = DB_NUMBER(view->db, "SELECT has_instructions FROM total_coverage");
    bool has_misses = DB_NUMBER(view->db, "SELECT has_misses FROM total_coverage");
    const char *cost = has_instructions ? "total_instructions"
                       : has_misses     ? "total_misses"
                                        : "count";
    text_add(sql, view_has(view, LLSCOPE_COLLECT_CALLS) ? "SELECT count AS \"#calls\"," : "SELECT");
    if (has_instructions || has_misses)
        text_printf(sql, " %s AS \"#%s\",", cost, has_instructions ? "instructions" : "misses");
    text_printf(sql, " 1.0 * %1$s / sum(%1$s) OVER () AS \"%%share\",", cost);
    text_add(sql, has_instructions && has_misses ? " total_misses AS \"#misses\"," : "");
    // The title names the chosen function, so its column is the first to go.
    text_printf(sql, " coalesce(caller, '<external>') AS \"&caller%s\", name AS \"&callee%s\",",
                view->caller ? "?" : "", view->callee ? "?" : "");
    text_add(sql, " place" SITE_COUNT_MARK "AS \"-where\", remark AS \"^\"" NEIGHBOURS "ORDER BY ");
    if (!view->options.sort || starts_with(view->options.sort, "total_"))
        text_printf(sql, "%s DESC, ",
                    view->options.sort && equal(view->options.sort, "total_misses") ? "total_misses"
                                                                                    : cost);
    text_add(sql, "{order}, id, key");
}

void calls_print_neighbours(struct view *view) {
    SCOPED_TEXT struct text title = {0};
    DB_FOR (
        row, view->db,
        "SELECT 'Calls' || coalesce(' of ' || (SELECT label(name) FROM functions WHERE id = ?), '')"
        " || coalesce(' made by ' || (SELECT label(name) FROM functions WHERE id = ?), '')",
        INT(view->callee), INT(view->caller))
        text_add(&title, db_column_text(row, 0));
    db_fail(view->db, text_check(&title));
    SCOPED_TEXT struct text sql = {0};
    append_neighbours_sql(view, &sql);
    bool any = text_table(view, text_string(&title), view_sql(view, &sql));
    if (!print_machine_calls(view, text_string(&title)) && !any) {
        text_heading(view, text_string(&title));
        text_paragraph(view, view_has(view, LLSCOPE_COLLECT_CALLS) ? "None." : "No direct ones.");
    }
}

static void print_chosen(struct view *view) {
    sampled_calls_print(view);
    if (view->caller == ONLY_SAMPLED || view->callee == ONLY_SAMPLED)
        return;
    calls_print_neighbours(view);
    text_lines(
        view,
        "SELECT 'Costs include callees' || iif(whole, '.', ', as far as they were recorded.') ||"
        " iif(EXISTS (SELECT 1 FROM context_turns), ' A recursive call is charged to the call that "
        "began the recursion.', '')"
        " FROM total_coverage WHERE has_instructions OR has_misses");
    SCOPED_TEXT struct text holders = {0};
    DB_FOR (row, view->db, "SELECT name FROM functions WHERE id = ?", INT(view->callee))
        append_inlined_into(view, &holders, db_column_text(row, 0));
    if (holders.length) {
        SCOPED_TEXT struct text words = {0};
        text_printf(&words, "It was also inlined into %s, where there is no call.", holders.bytes);
        text_paragraph(view, text_string(&words));
    }
    if (view_has(view, LLSCOPE_COLLECT_CALLS)) {
        indirect_calls_print_observed(view);
        return;
    }
    indirect_calls_print_possible(view);
    print_missing_counts(view);
}

static void print_text(struct view *view) {
    if (view->caller || view->callee)
        print_chosen(view);
    else
        (view_has(view, LLSCOPE_COLLECT_CALLS) ? print_observed : print_possible)(view);
    text_notes(view, "calls");
}

void calls_json_edges(struct view *view, const char *key) {
    json_top_rows(
        view, key,
        "SELECT coalesce(caller, '<external>') AS caller,"
        " coalesce(caller_id, '<external>') AS caller_id, name AS callee, key AS callee_id,"
        " count, s.kind IS 'indirect' AS \"?indirect\", s.file, s.line, s.col AS \"column\","
        " coalesce(s.inlined, '[]') AS \"*inlined\","
        " coalesce(s.inlined_keys, '[]') AS \"*inlined_ids\", s.block, s.block_name, s.instruction,"
        " s.ir, " TOTAL_INSTRUCTIONS " AS total_instructions, " TOTAL_MISSES " AS total_misses,"
        " iif(known, coalesce(turns, 0), NULL) AS recursive_calls" EDGES_WITH_TOTALS
        "ORDER BY {order}, s.id, key");
}

static void print_json(struct view *view) {
    figures_keep_indexed(view->profile, "call_totals", "site, callee");
    SCOPED_TEXT struct text sql = {0};
    start_functions(&sql);
    text_add(&sql, "SELECT key AS id, name, symbol, file, line");
    FOR_FUNCTION_METRICS (metric, IN_JSON)
        text_printf(&sql, ", %s", metric->key);
    text_add(&sql,
             ", in_cycle AS \"?in_cycle\", recorded AS \"?recorded\"," JIT_KEYS " FROM listed");
    end_functions(view, &sql);
    json_top_rows(view, "functions", view_sql(view, &sql));
    calls_json_edges(view, "edges");
    indirect_calls_json(view);
    if (!view->caller && !view->callee)
        instructions_json_lines(view);
    else
        sampled_calls_json(view);
    json_fields(view, "SELECT " CALLS_PARTIAL " AS \"?calls_partial\", " BLOCKS_PARTIAL
                      " AS \"?instructions_partial\", (SELECT iif(known, NOT whole, NULL) FROM "
                      "total_coverage) AS \"?totals_partial\","
                      " iif(" FACT("memory") ", :cache_bytes, NULL) AS cache_bytes");
    json_notes(view, "calls");
}

const struct view_kind calls_view = {print_text, print_json, keys};
