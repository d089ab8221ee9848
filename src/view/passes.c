#include "view/view.h"

static const struct sort_key keys[] = {
    {"self", "self_ns DESC"},
    {"total", "total_ns DESC"},
    {"runs", "runs DESC"},
    {"name", "name"},
    {0},
};

#define WALL "(SELECT sum(optimize_ns + codegen_ns) FROM modules)"
#define SHARE "1.0 * self_ns / " WALL " AS \"%share\""
#define SUMS(table)                                                                                \
    " sum(" table ".self_ns) AS self_ns, sum(" table ".total_ns) AS total_ns,"                     \
    " sum(" table ".runs) AS runs, sum(" table ".changed_runs) AS changed_runs "

#define PASSES                                                                                     \
    " FROM (SELECT name, phase," SUMS(                                                             \
        "p") "FROM passes p GROUP BY name, phase) WHERE matches(name) "

// Passes nest, so a function's time is the sum of their self times.
#define FUNCTIONS                                                                                  \
    " FROM (SELECT key, f.name, symbol, m.name AS module, sum(self_ns) AS self_ns,"                \
    "  sum(self_ns) AS total_ns, sum(runs) AS runs FROM pass_pairs"                                \
    "  JOIN pass_functions f ON f.id = pass_function JOIN modules m ON m.id = f.module GROUP BY "  \
    "key)"                                                                                         \
    " WHERE matches(name, symbol, module) "

#define PAIRS                                                                                      \
    " FROM (SELECT p.name, phase, f.name AS function, key," SUMS(                                  \
        "x") "FROM pass_pairs x"                                                                   \
             "  JOIN passes p ON p.id = pass JOIN pass_functions f ON f.id = pass_function"        \
             "  GROUP BY p.name, phase, key) WHERE matches(name, function) "

static bool print_totals(struct view *view) {
    if (!DB_NUMBER(view->db, "SELECT " WALL " NOTNULL"))
        return false;
    text_heading(view, "Compile time");
    text_lines(view, "SELECT show('@', " WALL ") || ': ' || show('@', sum(optimize_ns)) ||"
                     " ' optimising and ' || show('@', sum(codegen_ns)) || ' generating code, for '"
                     " || counted(count(optimize_ns), 'module') || '.' FROM modules");
    return true;
}

void passes_summary(struct view *view) {
    if (print_totals(view))
        text_table(view, NULL,
                   "SELECT self_ns AS \"@time\", " SHARE
                   ", name AS \"~pass\", phase AS \"-phase\"" PASSES
                   "ORDER BY self_ns DESC LIMIT 9");
}

static void print_text(struct view *view) {
    if (!print_totals(view))
        text_paragraph(view, "This profile has no pass times: `llscope passes FILE` makes them.");
    text_table(
        view, "Passes",
        "SELECT self_ns AS \"@self\", " SHARE ", total_ns AS \"@total\", runs AS \"#runs\","
        " coalesce(changed_runs, '') AS \"#changed\", name AS \"~pass\", phase AS \"-phase\"" PASSES
        "ORDER BY {order}, name");
    text_table(view, "Functions",
               "SELECT self_ns AS \"@time\", " SHARE
               ", name AS \"&function\", module AS \"-module\"" FUNCTIONS "ORDER BY {order}, key");
    text_table(view, "Passes on functions",
               "SELECT self_ns AS \"@self\", " SHARE ", runs AS \"#runs\", name AS \"~pass\","
               " function AS \"&function\"" PAIRS "ORDER BY {order}, key");
    text_notes(view, "passes");
}

static void print_json(struct view *view) {
    json_fields(view, "SELECT " WALL " AS wall_ns, sum(optimize_ns) AS optimize_ns,"
                      " sum(codegen_ns) AS codegen_ns FROM modules");
    json_top_rows(view, "passes",
                  "SELECT name, phase, self_ns, total_ns, runs, changed_runs" PASSES
                  "ORDER BY {order}, name");
    json_top_rows(view, "functions",
                  "SELECT key AS id, name, symbol, self_ns" FUNCTIONS "ORDER BY {order}, key");
    json_top_rows(
        view, "pairs",
        "SELECT name AS pass, phase, function, key AS function_id, self_ns, total_ns, runs,"
        " changed_runs" PAIRS "ORDER BY {order}, key");
    json_notes(view, "passes");
}

const struct view_kind passes_view = {print_text, print_json, keys};
