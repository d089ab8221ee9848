// The callers and callees of a chosen function, from sampled stacks. A sample counts once: for the
// function's outermost call where callers are wanted, and for its innermost where callees are.
#include "output/view/view.h"

// A function that only samples have is chosen by its name.
#define IS_CHOSEN(row, which)                                                                      \
    "(:" which " = 0 OR coalesce(" row ".key = (SELECT key FROM functions WHERE id = :" which ")," \
    " coalesce((SELECT name FROM functions WHERE id = :" which "), :" which "_name) IN (" row      \
    ".name, brief(" row ".name), label(" row ".name))))"

#define SAMPLED_CALLS                                                                              \
    "WITH frames AS MATERIALIZED (SELECT * FROM thread_stack_frames),"                             \
    " pairs AS (SELECT t.stack, t.cpu_ns, max(iif(:callee, t.level, -t.level)), c.label AS "       \
    "caller,"                                                                                      \
    "  c.key AS caller_id, t.label AS callee, t.key AS callee_id, c.file, c.line, t.kind"          \
    "  FROM frames t JOIN frames c ON c.stack = t.stack AND c.level = t.level + 1"                 \
    "  WHERE " IS_CHOSEN("t", "callee") " AND " IS_CHOSEN(                                         \
        "c",                                                                                       \
        "caller") " GROUP BY t.stack),"                                                            \
                  " calls AS (SELECT caller, caller_id, callee, callee_id, file, line, kind, "     \
                  "sum(cpu_ns) AS cpu_ns"                                                          \
                  "  FROM pairs WHERE matches(caller, callee, file) GROUP BY 1, 2, 3, 4, 5, 6, 7"  \
                  "  ORDER BY cpu_ns DESC, caller, callee, line) "

bool sampled_calls_have(struct view *view, const char *name) {
    return DB_NUMBER(view->db,
                     "SELECT 1 FROM sampled_frames WHERE ? IN (name, brief(name), label(name))",
                     TEXT(name));
}

void sampled_calls_print(struct view *view) {
    if (!view_has(view, LLSCOPE_COLLECT_SAMPLES))
        return;
    const char *title = view->callee ? "Sampled time, by caller" : "Sampled time, by callee";
    if (text_table(
            view, title,
            SAMPLED_CALLS
            "SELECT cpu_ns AS \"@with callees\", 1.0 * cpu_ns / (SELECT sum(cpu_ns) FROM calls)"
            " AS \"%share\", caller AS \"&caller\", callee AS \"&callee\", file || coalesce(':' || "
            "line, '')"
            " AS \"-where\", iif(kind = 'inlined', kind, NULL) AS \"-\" FROM calls"))
        return;
    text_heading(view, title);
    text_paragraph(view, "No sample has such a call.");
}

void sampled_calls_json(struct view *view) {
    if (view_has(view, LLSCOPE_COLLECT_SAMPLES))
        json_top_rows(view, "sampled_edges",
                      SAMPLED_CALLS "SELECT caller, caller_id, callee, callee_id, file, line,"
                                    " kind = 'inlined' AS \"?inlined\", cpu_ns FROM calls");
    else
        json_fields(view, "SELECT NULL AS sampled_edges");
}
