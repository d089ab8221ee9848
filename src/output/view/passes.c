// Compile time: the slowest passes, functions, pairs and files.
#include "output/view/passes.h"

const struct sort_key passes_keys[] = {
    {"self", "self_ns DESC"},
    {"total", "total_ns DESC"},
    {"runs", "runs DESC"},
    {"unchanged", "unchanged_ns DESC"},
    {"instructions", "abs(instructions) DESC"},
    {"spread", "spread_ns DESC"},
    {"name", "name"},
    {0},
};

#define WALL "(SELECT wall_ns FROM compile_totals)"
#define SHARE "1.0 * self_ns / " WALL " AS \"%share\""

// Each table's rows are `listed`, with all the columns that the sort keys name.

#define LISTED_PASSES "WITH listed AS (SELECT * FROM pass_times WHERE matches(name)) "

static const char listed_functions[] =
    "WITH listed AS (SELECT *, self_ns AS total_ns FROM compiled_functions"
    " LEFT JOIN (SELECT * FROM compiled_function_work WHERE 'blocks' IN collected) USING (key)"
    " WHERE matches(name, symbol, module)) ";

static const char listed_files[] =
    "WITH listed AS (SELECT *, wall_ns AS self_ns, wall_ns AS total_ns FROM file_times"
    " WHERE matches(name)) ";

static llscope_error *check_options(const struct view *view) {
    if (shows(view, "pass") || shows(view, "function") || shows(view, "pair") ||
        shows(view, "file") || shows(view, "header") || shows(view, "template"))
        return NULL;
    return error_new(LLSCOPE_ERROR_ARGUMENT,
                     "'%s' is not one of pass, function, pair, file, header and template",
                     view->options.by);
}

static bool print_totals(struct view *view) {
    if (!DB_NUMBER(view->db, "SELECT " WALL " NOTNULL"))
        return false;
    text_heading(view, "Compile time");
    text_lines(view, "SELECT show('@', wall_ns) || ': ' ||"
                     " iif(host_ns, show('@', host_ns) || ' in the host''s spans, ', '') ||"
                     " iif(optimize_ns ISNULL, '', show('@', optimize_ns) || ' optimising and ') ||"
                     " show('@', codegen_ns) || ' generating code, for ' ||"
                     " counted(compiles, 'module') || '.' ||"
                     " iif(optimize_ns ISNULL, ' Optimising was not measured.', '') ||"
                     " iif((SELECT frontend_ns FROM frontend_totals), '',"
                     "  ' The front end is left out.') ||"
                     " coalesce(' Times are medians of ' || repeats || ' compiles; the whole has a"
                     " spread of ' || show('@', spread_ns) || '.', '') FROM compile_totals");
    text_lines(view, "SELECT 'That leaves out ' || counted(untimed_modules, 'module') ||"
                     " ' without times.' FROM compile_totals WHERE untimed_modules");
    text_lines(view, "SELECT 'The compiler was not running for ' || show('@', waited_ns) ||"
                     " ' of that, as on a busy machine, so some passes look slower than they are.'"
                     " FROM compile_totals WHERE waited_ns * 10 > wall_ns");
    frontend_print_totals(view);
    return true;
}

void passes_summary(struct view *view) {
    if (print_totals(view))
        text_table(view, NULL,
                   LISTED_PASSES "SELECT self_ns AS \"@time\", " SHARE ", name AS \"~pass\","
                                 " phase AS \"-phase?\" FROM listed ORDER BY self_ns DESC LIMIT 9");
}

// The columns that every table starts with, as far as the profile has them.
static void select_times(struct view *view, struct text *sql, const char *title) {
    text_printf(sql, "SELECT self_ns AS \"@%s\",", title);
    if (DB_NUMBER(view->db, "SELECT count(spread_ns) FROM pass_modules"))
        text_add(sql, " spread_ns AS \"@spread\",");
    text_add(sql, " " SHARE ", coalesce(unchanged_ns, '') AS \"@no change?\",");
    if (DB_NUMBER(view->db, "SELECT count(instructions) FROM passes"))
        text_add(sql, " coalesce(iif(instructions > 0, '+', '') || show('#', instructions), '')"
                      " AS \">instructions\",");
}

static void print_passes(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, LISTED_PASSES);
    select_times(view, &sql, "self");
    text_add(&sql, " total_ns AS \"@total\", runs AS \"#runs\","
                   " coalesce(changed_runs, '') AS \"#changed?\", name AS \"~pass\","
                   " phase AS \"-phase?\" FROM listed ORDER BY {order}, name");
    text_table(view, "Passes", view_sql(view, &sql));
}

static void print_functions(struct view *view) {
    bool ran = view_has(view, LLSCOPE_COLLECT_BLOCKS);
    if (ran)
        figures_keep_indexed(view->profile, "compiled_function_work", "key");
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, listed_functions);
    size_t shared = sql.length;
    select_times(view, &sql, "time");
    if (ran)
        text_add(&sql, " coalesce(executed, '') AS \"#executed\","
                       " coalesce(inlined_executed, '') AS \"#inlined?\",");
    text_add(&sql, " name AS \"&function\", module AS \"-module?\" FROM listed"
                   " ORDER BY {order}, key");
    text_table(view, "Functions", view_sql(view, &sql));
    if (!ran)
        return;
    sql.length = shared;
    text_add(&sql, "SELECT self_ns AS \"@time\", " SHARE ", name AS \"&function\","
                   " module AS \"-module?\" FROM listed WHERE executed = 0 AND"
                   " NOT coalesce(inlined_executed, 0) ORDER BY {order}, key");
    text_table(view, "Functions that were compiled and never ran", view_sql(view, &sql));
}

static void print_pairs(struct view *view) {
    uint64_t rows = view_rows(view);
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, LISTED_PAIRS);
    select_times(view, &sql, "self");
    text_add(&sql, " runs AS \"#runs\", name AS \"~pass\", function AS \"&function\"");
    text_add(&sql,
             " FROM (SELECT pass, pass_function," FIGURES " FROM listed"
             "  ORDER BY {order} LIMIT :rows) x CROSS JOIN (SELECT id, name FROM passes) p"
             " ON p.id = pass CROSS JOIN (SELECT id, key, name AS function FROM pass_functions) f"
             " ON f.id = pass_function ORDER BY {order}, key, name");
    text_table(view, "Passes on functions", view_sql(view, &sql));

    sqlite3_stmt *row = view_query(view, LISTED_PAIRS "SELECT count(*) FROM listed");
    uint64_t count = db_next_row(view->db, row) ? db_column(row, 0) : 0;
    sqlite3_finalize(row);
    text_more_rows(view, count - MIN_OF(count, rows));
}

static void print_files(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, listed_files);
    select_times(view, &sql, "time");
    if (frontend_is_timed(view))
        text_add(&sql, " frontend_ns AS \"@front end\",");
    text_add(
        &sql,
        " coalesce(optimize_ns, 'not measured') AS \"@optimising\", codegen_ns AS \"@generating\","
        " name AS \"~file\" FROM listed ORDER BY {order}, name");
    text_table(view, "Files", view_sql(view, &sql));
}

static void print_text(struct view *view) {
    if (!print_totals(view))
        text_paragraph(view, "This profile has no pass times: `llscope passes FILE` makes them.");
    text_lines(view, "SELECT show('@', sum(unchanged_ns)) || printf(' (%.1f%%)',"
                     " 100.0 * sum(unchanged_ns) / " WALL ") || ' went to runs of the optimiser''s"
                     " passes that changed nothing.' FROM module_pass_times"
                     " HAVING count(unchanged_ns)");
    // Medians do not add up, so their remainder would mean nothing.
    text_lines(view,
               "SELECT show('@', max(0, " WALL " - sum(self_ns))) ||"
               " ' lay outside all passes.' FROM passes HAVING count(*) AND NOT count(spread_ns)");
    text_lines(view, "SELECT 'The passes also made remarks, which adds to their times.'"
                     " FROM remark_coverage WHERE known");
    text_lines(view, "SELECT 'For C and C++, --frontend adds parsing, headers and templates.'"
                     " FROM frontend_totals WHERE frontend_ns ISNULL AND " WALL " NOTNULL");
    frontend_print(view);
    if (shows(view, "pass"))
        print_passes(view);
    if (shows(view, "function"))
        print_functions(view);
    if (shows(view, "pair"))
        print_pairs(view);
    if (shows(view, "file") &&
        (view->options.by || DB_NUMBER(view->db, "SELECT count(DISTINCT name) > 1 FROM modules")))
        print_files(view);
    text_notes(view, "passes");
}

static void json_table(struct view *view, const char *table, const char *key, struct text *sql) {
    if (shows(view, table))
        json_top_rows(view, key, view_sql(view, sql));
    text_clear(sql);
}

static void print_json(struct view *view) {
    json_fields(view, "SELECT wall_ns, optimize_ns, codegen_ns, host_ns,"
                      " (SELECT sum(unchanged_ns) FROM module_pass_times) AS unchanged_ns, repeats,"
                      " spread_ns, waited_ns, partial AS \"?partial\" FROM compile_totals");
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql,
             LISTED_PASSES "SELECT name, phase," FIGURES " FROM listed ORDER BY {order}, name");
    json_table(view, "pass", "passes", &sql);
    text_add(&sql, listed_functions);
    text_add(&sql, "SELECT key AS id, name, symbol, self_ns, unchanged_ns, instructions, spread_ns,"
                   " executed, inlined_executed FROM listed ORDER BY {order}, key");
    json_table(view, "function", "functions", &sql);
    if (shows(view, "pair"))
        db_fail(view->db, pass_pairs_json(view));
    text_add(&sql, listed_files);
    text_add(&sql, "SELECT name, wall_ns, optimize_ns, codegen_ns, host_ns, unchanged_ns,"
                   " instructions, spread_ns, frontend_ns FROM listed ORDER BY {order}, name");
    json_table(view, "file", "files", &sql);
    frontend_json(view);
    json_notes(view, "passes");
}

const struct view_kind passes_view = {print_text, print_json, passes_keys, .check = check_options};
