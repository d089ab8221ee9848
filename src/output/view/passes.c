// Compile time: the slowest passes, functions, pairs and files.
#include "output/view/view.h"

#include "profile/pass_query.h"

static const struct sort_key keys[] = {
    {"self", "self_ns DESC"},
    {"total", "total_ns DESC"},
    {"runs", "runs DESC"},
    {"unchanged", "unchanged_ns DESC"},
    {"instructions", "abs(instructions) DESC"},
    {"spread", "spread_ns DESC"},
    {"name", "name"},
    {0},
};

#define WALL "(SELECT sum(wall_ns) FROM " TIMED_MODULES ")"
#define SHARE "1.0 * self_ns / " WALL " AS \"%share\""

// A sum is unknown when any part of it is.
#define KNOWN(column) " iif(count(x." column ") = count(*), sum(x." column "), NULL) AS " column
#define SUMS                                                                                       \
    " sum(x.self_ns) AS self_ns, sum(x.total_ns) AS total_ns, sum(x.runs) AS runs," KNOWN(         \
        "changed_runs") "," KNOWN("unchanged_ns") "," KNOWN("instructions") "," KNOWN("spread_ns")
#define FIGURES " self_ns, total_ns, runs, changed_runs, unchanged_ns, instructions, spread_ns"

// Each table's rows are `listed`, with all the columns that the sort keys name.

#define LISTED_PASSES                                                                              \
    "WITH listed AS (SELECT name, phase," SUMS " FROM passes x WHERE matches(name)"                \
    " GROUP BY name, phase) "

// Profiles of earlier formats have no sums for their functions.
static const char stored_sums[] = "WITH sums AS (SELECT * FROM pass_functions),";
static const char fresh_sums[] =
    "WITH sums AS (SELECT id, module, key, symbol, name, function, s.*, unchanged_ns, instructions,"
    " spread_ns FROM pass_functions JOIN (SELECT pass_function, sum(self_ns) AS self_ns,"
    " sum(runs) AS runs FROM pass_pairs GROUP BY 1) s ON pass_function = id),";

// What ran of a function: its own code, and the copies that were inlined into others. Locations
// know only names, so static functions are told apart by the module that they were inlined in.
#define LISTED_BLOCKS BLOCKS_KNOWN("value")
static const char with_execution[] =
    " counts AS MATERIALIZED (SELECT function, block, sum(count) AS count FROM block_counts"
    "  GROUP BY 1, 2),"
    " own AS MATERIALIZED (SELECT function, sum(count * json_array_length(locations)) AS count"
    "  FROM counts JOIN blocks USING (function, block) GROUP BY 1),"
    " placed (function, location, count) AS (SELECT function, value, sum(count)"
    "  FROM counts JOIN blocks b USING (function, block), json_each(b.locations) GROUP BY 1, 2"
    "  UNION ALL SELECT function, inlined_at, count FROM placed JOIN locations ON id = location"
    "  WHERE inlined_at < id),"
    " copies AS MATERIALIZED (SELECT module, function_name AS name, sum(count) AS count"
    "  FROM placed JOIN locations l ON l.id = location JOIN functions f ON f.id = function"
    "  WHERE inlined_at GROUP BY 1, 2),"
    " work AS MATERIALIZED (SELECT key, (SELECT sum(coalesce((SELECT count FROM own"
    "   WHERE function = value), 0)) FROM json_each(functions)"
    "   WHERE " LISTED_BLOCKS ") AS executed, inlined_executed"
    "  FROM (SELECT key, json_group_array(DISTINCT function) AS functions,"
    "   sum(count) AS inlined_executed FROM pass_functions LEFT JOIN copies USING (module, name)"
    "   GROUP BY key)),";
static const char without_execution[] =
    " work AS (SELECT NULL AS key, NULL AS executed, NULL AS inlined_executed),";

// Passes nest, so a function's time is the sum of their self times.
static const char listed_functions[] =
    " listed AS (SELECT * FROM (SELECT key, x.name, symbol, m.name AS module,"
    "  sum(self_ns) AS self_ns, sum(self_ns) AS total_ns, sum(runs) AS runs,"
    "  sum(unchanged_ns) AS unchanged_ns, sum(instructions) AS instructions," KNOWN(
        "spread_ns") "  FROM sums x JOIN modules m ON m.id = x.module GROUP BY key)"
                     " LEFT JOIN work USING (key) WHERE matches(name, symbol, module)) ";

// There may be millions of pairs. So only those of functions in several modules are grouped, and
// names are matched once each, and looked up only for the rows that are shown.
static const char listed_pairs[] =
    "WITH shared AS (SELECT id FROM pass_functions WHERE key IN"
    "  (SELECT key FROM pass_functions GROUP BY key HAVING count(*) > 1)),"
    " pairs AS NOT MATERIALIZED (SELECT pass, pass_function," FIGURES " FROM pass_pairs"
    "  WHERE pass_function NOT IN shared"
    " UNION ALL SELECT * FROM merged),"
    " merged AS MATERIALIZED (SELECT pass, pass_function," SUMS " FROM pass_pairs x"
    "  CROSS JOIN passes p ON p.id = pass CROSS JOIN pass_functions f ON f.id = pass_function"
    "  WHERE EXISTS (SELECT 1 FROM shared) AND pass_function IN shared"
    "  GROUP BY key, p.name, phase),"
    " listed AS NOT MATERIALIZED (SELECT *, (SELECT name FROM passes WHERE id = pass) AS name"
    "  FROM pairs WHERE (SELECT matches()) OR pass IN (SELECT id FROM passes WHERE matches(name))"
    "  OR pass_function IN (SELECT id FROM pass_functions WHERE matches(name, symbol))) ";

static const char listed_files[] =
    "WITH listed AS (SELECT m.name, sum(wall_ns) AS self_ns, sum(wall_ns) AS total_ns,"
    " sum(optimize_ns) AS optimize_ns, sum(codegen_ns) AS codegen_ns, sum(host_ns) AS host_ns,"
    " sum(m.spread_ns) AS spread_ns, sum(runs) AS runs, sum(unchanged_ns) AS unchanged_ns,"
    " sum(instructions) AS instructions FROM " TIMED_MODULES " m LEFT JOIN"
    " (SELECT module, sum(runs) AS runs, sum(unchanged_ns) AS unchanged_ns,"
    "  sum(instructions) AS instructions FROM passes GROUP BY 1) ON module = id"
    " WHERE wall_ns NOTNULL AND matches(m.name) GROUP BY m.name) ";

static bool shows(const struct view *view, const char *table) {
    return !view->options.by || equal(view->options.by, table);
}

static llscope_error *check_options(const struct view *view) {
    if (shows(view, "pass") || shows(view, "function") || shows(view, "pair") ||
        shows(view, "file"))
        return NULL;
    return error_new(LLSCOPE_ERROR_ARGUMENT, "'%s' is not one of pass, function, pair and file",
                     view->options.by);
}

// The text of a query that is put together in parts.
static const char *checked(struct view *view, const struct text *sql) {
    db_fail(view->db, text_check(sql));
    return text_string(sql);
}

static void start_functions(struct view *view, struct text *sql) {
    bool stale = DB_NUMBER(view->db, "SELECT self_ns ISNULL FROM pass_functions LIMIT 1");
    text_printf(sql, "%s%s%s", stale ? fresh_sums : stored_sums,
                view_fact(view, "blocks") ? with_execution : without_execution, listed_functions);
}

// `rows` is 0 for all of them.
static void end_pairs(struct text *sql, uint64_t rows) {
    text_printf(
        sql,
        " FROM (SELECT pass, pass_function," FIGURES " FROM listed"
        "  ORDER BY {order} LIMIT %ld) x CROSS JOIN (SELECT id, name, phase FROM passes) p"
        " ON p.id = pass CROSS JOIN (SELECT id, key, name AS function FROM pass_functions) f"
        " ON f.id = pass_function ORDER BY {order}, key, name",
        rows ? (int64_t)MIN_OF(rows, INT64_MAX) : -1);
}

static bool print_totals(struct view *view) {
    if (!DB_NUMBER(view->db, "SELECT " WALL " NOTNULL"))
        return false;
    text_heading(view, "Compile time");
    // A host's optimiser and its JIT each add a row for the same module.
    text_lines(view,
               "SELECT show('@', sum(wall_ns)) || ': ' ||"
               " iif(sum(host_ns), show('@', sum(host_ns)) || ' in the host''s spans, ', '') ||"
               " show('@', sum(optimize_ns)) || ' optimising and ' || show('@', sum(codegen_ns)) ||"
               " ' generating code, for ' ||"
               " counted(max(1, sum(optimize_ns > 0), sum(codegen_ns > 0)), 'module') || '.' ||"
               " coalesce(' Times are medians of ' || max(repeats) || ' compiles; the whole has a"
               " spread of ' || show('@', sum(spread_ns)) || '.', '') FROM " TIMED_MODULES);
    text_lines(view, "SELECT 'That leaves out ' || counted(count(*), 'module') || ' without times.'"
                     " FROM " TIMED_MODULES " WHERE wall_ns ISNULL HAVING count(*)");
    text_lines(view, "SELECT 'The compiler was not running for ' || show('@', sum(waited_ns)) ||"
                     " ' of that, as on a busy machine, so some passes look slower than they are.'"
                     " FROM " TIMED_MODULES " HAVING sum(waited_ns) * 10 > sum(wall_ns)");
    return true;
}

void passes_summary(struct view *view) {
    if (print_totals(view))
        text_table(view, NULL,
                   LISTED_PASSES "SELECT self_ns AS \"@time\", " SHARE ", name AS \"~pass\","
                                 " phase AS \"-phase\" FROM listed ORDER BY self_ns DESC LIMIT 9");
}

// The columns that every table starts with, as far as the profile has them.
static void select_times(struct view *view, struct text *sql, const char *title) {
    text_printf(sql, "SELECT self_ns AS \"@%s\",", title);
    if (DB_NUMBER(view->db, "SELECT count(spread_ns) FROM pass_modules"))
        text_add(sql, " spread_ns AS \"@spread\",");
    text_add(sql, " " SHARE ", coalesce(unchanged_ns, '') AS \"@no change\",");
    if (DB_NUMBER(view->db, "SELECT count(instructions) FROM passes"))
        text_add(sql, " coalesce(iif(instructions > 0, '+', '') || show('#', instructions), '')"
                      " AS \">instructions\",");
}

static void print_passes(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, LISTED_PASSES);
    select_times(view, &sql, "self");
    text_add(&sql, " total_ns AS \"@total\", runs AS \"#runs\","
                   " coalesce(changed_runs, '') AS \"#changed\", name AS \"~pass\","
                   " phase AS \"-phase\" FROM listed ORDER BY {order}, name");
    text_table(view, "Passes", checked(view, &sql));
}

static void print_functions(struct view *view) {
    bool ran = view_fact(view, "blocks");
    SCOPED_TEXT struct text sql = {0};
    start_functions(view, &sql);
    size_t shared = sql.length;
    select_times(view, &sql, "time");
    if (ran)
        text_add(&sql, " coalesce(executed, '') AS \"#executed\","
                       " coalesce(inlined_executed, '') AS \"#inlined\",");
    text_add(&sql, " name AS \"&function\", module AS \"-module\" FROM listed"
                   " ORDER BY {order}, key");
    text_table(view, "Functions", checked(view, &sql));
    if (!ran)
        return;
    sql.length = shared;
    text_add(&sql, "SELECT self_ns AS \"@time\", " SHARE ", name AS \"&function\","
                   " module AS \"-module\" FROM listed WHERE executed = 0 AND"
                   " NOT coalesce(inlined_executed, 0) ORDER BY {order}, key");
    text_table(view, "Functions that were compiled and never ran", checked(view, &sql));
}

static void print_pairs(struct view *view) {
    uint64_t rows = view->options.top ? view->options.top : view->default_rows;
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, listed_pairs);
    select_times(view, &sql, "self");
    text_add(&sql, " runs AS \"#runs\", name AS \"~pass\", function AS \"&function\"");
    end_pairs(&sql, rows);
    text_table(view, "Passes on functions", checked(view, &sql));

    text_clear(&sql);
    text_printf(&sql, "%sSELECT count(*) FROM listed", listed_pairs);
    sqlite3_stmt *row = view_query(view, checked(view, &sql));
    uint64_t count = db_next_row(view->db, row) ? db_column(row, 0) : 0;
    sqlite3_finalize(row);
    char more[80];
    snprintf(more, sizeof more, "… and %lu more (--top N, --filter REGEX)", count - rows);
    if (count > rows)
        text_line(view, "", 0, TONE_DIM, more);
}

static void print_files(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, listed_files);
    select_times(view, &sql, "time");
    text_add(&sql, " optimize_ns AS \"@optimising\", codegen_ns AS \"@generating\","
                   " name AS \"~file\" FROM listed ORDER BY {order}, name");
    text_table(view, "Files", checked(view, &sql));
}

static void print_text(struct view *view) {
    if (!print_totals(view))
        text_paragraph(view, "This profile has no pass times: `llscope passes FILE` makes them.");
    text_lines(view, "SELECT show('@', sum(unchanged_ns)) || printf(' (%.1f%%)',"
                     " 100.0 * sum(unchanged_ns) / " WALL ") || ' went to runs of the optimiser''s"
                     " passes that changed nothing.' FROM passes HAVING count(unchanged_ns)");
    // Medians do not add up, so their remainder would mean nothing.
    text_lines(view,
               "SELECT show('@', max(0, " WALL " - sum(self_ns))) ||"
               " ' lay outside all passes.' FROM passes HAVING count(*) AND NOT count(spread_ns)");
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
        json_top_rows(view, key, checked(view, sql));
    text_clear(sql);
}

static void print_json(struct view *view) {
    json_fields(
        view, "SELECT sum(wall_ns) AS wall_ns, sum(optimize_ns) AS optimize_ns,"
              " sum(codegen_ns) AS codegen_ns, sum(iif(wall_ns ISNULL, NULL, host_ns)) AS host_ns,"
              " (SELECT sum(unchanged_ns) FROM passes) AS unchanged_ns,"
              " max(iif(wall_ns ISNULL, NULL, repeats)) AS repeats, sum(spread_ns) AS spread_ns"
              ", sum(waited_ns) AS waited_ns, count(wall_ns) BETWEEN 1 AND count(*) - 1"
              " AS \"?partial\" FROM " TIMED_MODULES);
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql,
             LISTED_PASSES "SELECT name, phase," FIGURES " FROM listed ORDER BY {order}, name");
    json_table(view, "pass", "passes", &sql);
    start_functions(view, &sql);
    text_add(&sql, "SELECT key AS id, name, symbol, self_ns, unchanged_ns, instructions, spread_ns,"
                   " executed, inlined_executed FROM listed ORDER BY {order}, key");
    json_table(view, "function", "functions", &sql);
    text_add(&sql, listed_pairs);
    text_add(&sql, "SELECT name AS pass, phase, function, key AS function_id," FIGURES);
    end_pairs(&sql, view->options.top);
    json_table(view, "pair", "pairs", &sql);
    text_add(&sql, listed_files);
    text_add(&sql,
             "SELECT name, self_ns AS wall_ns, optimize_ns, codegen_ns, host_ns, unchanged_ns,"
             " instructions, spread_ns FROM listed ORDER BY {order}, name");
    json_table(view, "file", "files", &sql);
    json_notes(view, "passes");
}

const struct view_kind passes_view = {print_text, print_json, keys, .check = check_options};
