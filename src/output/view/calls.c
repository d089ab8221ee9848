// Who called whom: functions, call sites and the targets of indirect calls.
#include "output/view/view.h"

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

#define EDGE_COLUMNS                                                                               \
    " coalesce(caller, '<external>') AS \"&caller\", name AS \"&callee\"," SITE_PLACE              \
    " AS \"-where\""

// Each indirect site's targets, busiest first.
#define WITH_TARGETS                                                                               \
    "WITH targets AS MATERIALIZED (SELECT site, callee, name, key, count,"                         \
    "  100.0 * count / sum(count) OVER (PARTITION BY site) AS percent,"                            \
    "  row_number() OVER (PARTITION BY site ORDER BY count DESC, key) AS rank"                     \
    " FROM observed_targets JOIN functions ON id = callee ORDER BY site, rank) "

#define INDIRECT_SITES                                                                             \
    " FROM (SELECT s.*, f.name, f.key, i.count, seen, possible FROM indirect_calls i"              \
    "  JOIN sites s ON s.id = i.site JOIN functions f ON f.id = s.function"                        \
    "  WHERE :caller IN (0, f.id) AND (:callee = 0 OR s.id IN"                                     \
    "   (SELECT site FROM targets WHERE callee = :callee"                                          \
    "    UNION SELECT site FROM possible_targets WHERE function = :callee))"                       \
    "  AND (matches(f.name, s.file) OR s.id IN (SELECT site FROM targets WHERE matches(name)))) s" \
    " LEFT JOIN target_sets t ON t.site = s.id "

#define THAT_RAN                                                                                   \
    "LEFT JOIN (SELECT site, iif(count(*) = 1, 'only ' || brief(name),"                            \
    "  group_concat(iif(rank <= 3, brief(name) || printf(' %.0f%%', percent), NULL), ', ') ||"     \
    "  iif(count(*) > 3, ', ' || (count(*) - 3) || ' more', '')) AS went_to"                       \
    " FROM targets GROUP BY site) w ON w.site = s.id WHERE s.count "

#define OBSERVED_COLUMNS                                                                           \
    "SELECT s.count AS \"#calls\", s.name AS \"&indirect call in\"," SITE_PLACE " AS \"-where\","  \
    " went_to AS \"~went to\""

// Many sites may share a list of targets, so each list is spelled only once.
#define LISTED                                                                                     \
    "(SELECT name, key FROM target_lists l JOIN functions ON id = l.function"                      \
    " WHERE l.target_list = list ORDER BY name, key)"
#define SHOWN_LISTS                                                                                \
    " FROM (SELECT DISTINCT coalesce(target_list, 0) AS list" INDIRECT_SITES "WHERE t.site)) "
#define OWN_LIST "LEFT JOIN lists ON list = iif(t.site, coalesce(t.target_list, 0), NULL) "
#define WITH_FIRST_NAMES(limit)                                                                    \
    WITH_TARGETS ", lists AS MATERIALIZED (SELECT list, (SELECT group_concat(brief(name), ', ')"   \
                 " FROM (SELECT name FROM " LISTED " LIMIT " limit ")) AS first_names" SHOWN_LISTS
#define FIRST_POSSIBLE(limit)                                                                      \
    "coalesce(first_names || iif(possible > " limit ", ', …', ''),"                                \
    " iif(open IS 0, 'the call cannot happen', ''))"
#define WITH_THREE_NAMES WITH_FIRST_NAMES("3")
#define WITH_EIGHT_NAMES WITH_FIRST_NAMES("8")
#define THREE_POSSIBLE FIRST_POSSIBLE("3")
#define EIGHT_POSSIBLE FIRST_POSSIBLE("8")
#define WITH_WHOLE_LISTS                                                                           \
    WITH_TARGETS ", lists AS MATERIALIZED (SELECT list,"                                           \
                 " (SELECT json_group_array(name) FROM " LISTED ") AS names,"                      \
                 " (SELECT json_group_array(key) FROM " LISTED ") AS keys" SHOWN_LISTS
#define WHOLE_LIST " names AS \"*possible\", keys AS \"*possible_ids\""

#define PREMISE_MARK "iif(s.id IN (SELECT site FROM premises), '*', '')"
#define PREMISE_LINES(shown)                                                                       \
    WITH_TARGETS "SELECT DISTINCT '* Assumes ' || p.text || '.'" INDIRECT_SITES                    \
                 "JOIN premises p ON p.site = s.id WHERE " shown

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
               "SELECT count AS \"#calls\"," EDGE_COLUMNS EDGES "ORDER BY count DESC LIMIT 9");
    text_table_of(view, NULL, 2,
                  WITH_TARGETS OBSERVED_COLUMNS INDIRECT_SITES THAT_RAN
                  "ORDER BY s.count DESC LIMIT 2");
    print_inlining_hint(view);
}

static bool print_possible_targets(struct view *view) {
    bool any = text_table(
        view, "Possible targets of indirect calls",
        WITH_EIGHT_NAMES
        "SELECT s.name AS \"&call in\"," SITE_PLACE " AS \"-where\","
        " possible AS \"#targets\", iif(open, 'open', 'closed') || " PREMISE_MARK " AS \"<set\","
        " " EIGHT_POSSIBLE " AS \"~\"" INDIRECT_SITES OWN_LIST "ORDER BY {order}, s.id");
    text_lines(
        view, WITH_TARGETS
        "SELECT 'Open: code that llscope cannot see may supply another target.'" INDIRECT_SITES
        "WHERE open LIMIT 1");
    text_lines(view, PREMISE_LINES("true"));
    return any;
}

static void print_missing_counts(struct view *view) {
    fputs("\n", view->stream);
    text_paragraph(view,
                   view_fact(view, "ran")
                       ? "This run counted no calls: --collect=calls does."
                       : "Nothing was run, so there are no counts: `llscope run` makes them.");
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
    text_add(&sql, "name AS \"&function\","
                   " coalesce(file || coalesce(':' || line, ''), 'external')" REMOVAL_MARK(
                       "removed") " AS \"-where\""
                                  " FROM listed WHERE calls");
    end_functions(view, &sql);
    if (!text_table(view, "Functions", view_sql(view, &sql)))
        text_paragraph(view, "No calls to show.");
}

#define INSTRUCTIONS_BY_FUNCTION(totals, join)                                                     \
    "WITH executed AS MATERIALIZED (SELECT function, instructions, instructions_per_call"          \
    "  FROM function_instructions_per_call WHERE instructions)"                                    \
    " SELECT instructions AS \"#instructions\","                                                   \
    " 1.0 * instructions / (SELECT sum(instructions) FROM executed) AS \"%share\","                \
    " coalesce(instructions_per_call, '') AS \"#a call\"," totals " name AS \"&function\","        \
    " file || coalesce(':' || line, '')" REMOVAL_MARK(                                             \
        "removed") " AS \"-where\""                                                                \
                   " FROM executed" join                                                           \
                   " JOIN functions ON id = function WHERE matches(name, symbol, file)"            \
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
    instructions_print_lines(view);
}

static void print_possible(struct view *view) {
    print_instructions(view);
    if (!print_possible_targets(view))
        text_paragraph(view, "There are no indirect calls.");
    text_table(view, "Direct calls", "SELECT" EDGE_COLUMNS EDGES "ORDER BY {order}, s.id");
    print_missing_counts(view);
}

static void print_indirect(struct view *view) {
    text_table(view, "Indirect calls",
               WITH_THREE_NAMES OBSERVED_COLUMNS
               ", seen || ' of ' || possible || iif(open, '+', '') || " PREMISE_MARK
               " AS \">targets\","
               " " THREE_POSSIBLE " AS \"-possible\"" INDIRECT_SITES OWN_LIST THAT_RAN
               "ORDER BY {order}, s.id");
    text_lines(view, WITH_TARGETS
               "SELECT 'Only ever one target: ' || show('#', sum(seen = 1)) || ' of the ' ||"
               " counted(count(*), 'site') || ' that ran.' || iif(max(open),"
               " ' A + means that unseen code may supply more targets.', '')" INDIRECT_SITES
               "WHERE s.count HAVING count(*)");
    text_lines(view, PREMISE_LINES("s.count"));
}

static void print_observed(struct view *view) {
    figures_keep_by_id(view->profile, "function_instructions");
    figures_keep_by_id(view->profile, "function_totals");
    text_lines(view, "SELECT 'Only part of the run was counted, so shares are of that part.'"
                     " WHERE " CALLS_PARTIAL " OR " BLOCKS_PARTIAL);
    print_functions(view);
    print_instructions(view);
    call_tree_excerpt(view);
    text_table(view, "Call sites",
               "SELECT count AS \"#calls\"," EDGE_COLUMNS EDGES "ORDER BY {order}, s.id");
    print_indirect(view);
    if (view_fact(view, "inlined"))
        fputs("\n", view->stream);
    print_inlining_hint(view);
}

// Shares are of the first cost that is known, and otherwise of the calls.
static void append_neighbours_sql(struct view *view, struct text *sql) {
    bool has_instructions = DB_NUMBER(view->db, "SELECT has_instructions FROM total_coverage");
    bool has_misses = DB_NUMBER(view->db, "SELECT has_misses FROM total_coverage");
    const char *cost = has_instructions ? TOTAL_INSTRUCTIONS : has_misses ? TOTAL_MISSES : "count";
    text_add(sql, "SELECT count AS \"#calls\",");
    if (has_instructions || has_misses)
        text_printf(sql, " %s AS \"#%s\",", cost, has_instructions ? "instructions" : "misses");
    text_printf(sql, " 1.0 * %1$s / sum(%1$s) OVER () AS \"%%share\",", cost);
    text_add(sql, has_instructions && has_misses ? TOTAL_MISSES " AS \"#misses\"," : "");
    text_add(sql, EDGE_COLUMNS ", trim(iif(s.kind = 'indirect', 'indirect', '') || iif(turns, ' "
                               "recursive', '') || coalesce("
                               "  ' in inlined ' || brief(json_extract(s.inlined, '$[0]')), '')) "
                               "AS \"-\"" EDGES_WITH_TOTALS "ORDER BY ");
    if (!view->options.sort || starts_with(view->options.sort, "total_"))
        text_printf(sql, "%s DESC, ",
                    view->options.sort && equal(view->options.sort, "total_misses") ? TOTAL_MISSES
                                                                                    : cost);
    text_add(sql, "{order}, s.id, key");
}

void calls_print_neighbours(struct view *view) {
    SCOPED_TEXT struct text title = {0};
    DB_FOR (
        row, view->db,
        "SELECT 'Calls' || coalesce(' of ' || (SELECT brief(name) FROM functions WHERE id = ?), '')"
        " || coalesce(' made by ' || (SELECT brief(name) FROM functions WHERE id = ?), '')",
        INT(view->callee), INT(view->caller))
        text_add(&title, db_column_text(row, 0));
    db_fail(view->db, text_check(&title));
    SCOPED_TEXT struct text sql = {0};
    append_neighbours_sql(view, &sql);
    if (!text_table(view, text_string(&title), view_sql(view, &sql))) {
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
        print_indirect(view);
        return;
    }
    print_possible_targets(view);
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

#define JSON_SITES(targets, join)                                                                  \
    "SELECT s.name AS caller, s.key AS caller_id," SITE_KEYS ", s.count," targets                  \
    ", coalesce(open, 1) AS \"?open\", signature_matches,"                                         \
    " contradicted IS 1 AS \"?contradicted\", coalesce(assumed, '[]') AS \"*assumptions\","        \
    " iif(s.count, seen = 1, NULL) AS \"?single_target\","                                         \
    " coalesce(observed, '[]') AS \"*observed\"" INDIRECT_SITES join                               \
    "LEFT JOIN (SELECT site, json_group_array(json_object('name', name, 'id', key,"                \
    "  'count', count)) AS observed FROM targets GROUP BY site) o ON o.site = s.id"                \
    " LEFT JOIN (SELECT site, json_group_array(text) AS assumed FROM premises"                     \
    "  GROUP BY site) a ON a.site = s.id"                                                          \
    " ORDER BY {order}, s.id"
#define LIST_ID " iif(t.site, coalesce(t.target_list, 0), NULL) AS target_list"

void calls_json_indirect_sites(struct view *view) {
    if (!view->options.target_lists) {
        json_top_rows(view, "indirect_sites", WITH_WHOLE_LISTS JSON_SITES(WHOLE_LIST, OWN_LIST));
        return;
    }
    json_top_rows(view, "indirect_sites", WITH_TARGETS JSON_SITES(LIST_ID, ""));
    json_rows(view, "target_lists",
              WITH_WHOLE_LISTS "SELECT list AS id," WHOLE_LIST " FROM lists ORDER BY list");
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
    calls_json_indirect_sites(view);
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
