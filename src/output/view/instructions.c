// IR instructions executed on each source line.
#include "output/view/view.h"

// Code from a system header counts for the user's line that it was inlined into. What has no line
// is summed by function.
#define WITH_LINES                                                                                 \
    "WITH RECURSIVE placed (function, location, count) AS ("                                       \
    " SELECT function, value, sum(count) FROM"                                                     \
    "  (SELECT function, block, sum(count) AS count FROM block_counts"                             \
    "   WHERE :function IN (0, function) GROUP BY 1, 2)"                                           \
    "  JOIN blocks b USING (function, block), json_each(b.locations) GROUP BY 1, 2"                \
    " UNION ALL SELECT function, inlined_at, count FROM placed JOIN locations ON id = location"    \
    "  WHERE system AND inlined_at < id),"                                                         \
    " lines AS MATERIALIZED (SELECT iif(l.line, l.file, f.file) AS file, l.line,"                  \
    "  sum(count) AS instructions, min(iif(l.line, function_name, f.name)) AS name"                \
    "  FROM placed p JOIN functions f ON f.id = p.function LEFT JOIN locations l ON l.id = "       \
    "location"                                                                                     \
    "  WHERE NOT coalesce(l.system AND inlined_at < l.id, 0)"                                      \
    "  GROUP BY 1, 2, iif(l.line, 0, f.id)) "

#define LINES                                                                                      \
    " FROM lines WHERE instructions AND matches(name, file) ORDER BY instructions DESC, file, "    \
    "line"

void instructions_print_lines(struct view *view) {
    text_table(view, "IR instructions executed, by source line",
               WITH_LINES
               "SELECT instructions AS \"#instructions\","
               " 1.0 * instructions / (SELECT sum(instructions) FROM lines) AS \"%share\","
               " name AS \"&function\", coalesce(file || ':' || line, 'no line') AS \"-where\","
               " trim(replace(source_line(file, line), char(9), ' ')) AS \"^source\"" LINES);
}

void instructions_json_lines(struct view *view) {
    if (view_fact(view, "blocks"))
        json_top_rows(view, "lines",
                      WITH_LINES "SELECT file, line, name AS function, instructions,"
                                 " source_line(file, line) AS source" LINES);
    else
        json_fields(view, "SELECT NULL AS lines");
}
