// IR instructions executed on each source line.
#include "output/view/view.h"

// A line is summed over all instances of its function, and what has no line by function.
#define WITH_LINES                                                                                 \
    "WITH lines AS MATERIALIZED (SELECT file, line, sum(instructions) AS instructions,"            \
    " min(name) AS name FROM line_instructions WHERE :function IN (0, function)"                   \
    " GROUP BY file, line, iif(line, 0, function)) "

#define LINES                                                                                      \
    " FROM lines WHERE instructions AND matches(name, file)"                                       \
    " ORDER BY instructions DESC, file, line"

void instructions_print_lines(struct view *view) {
    text_table(
        view, "IR instructions executed, by source line",
        WITH_LINES
        "SELECT instructions AS \"#instructions\","
        " 1.0 * instructions / (SELECT sum(instructions) FROM lines) AS \"%share\","
        " iif(line, brief(name), label(name)) AS \"~function\", coalesce(file || ':' || line, 'no "
        "line') AS \"-where\"," SOURCE_TEXT("file", "line") "AS \"=source\"" LINES);
}

void instructions_json_lines(struct view *view) {
    if (view_has(view, LLSCOPE_COLLECT_BLOCKS))
        json_top_rows(view, "lines",
                      WITH_LINES "SELECT file, line, name AS function, instructions,"
                                 " source_line(file, line) AS source" LINES);
    else
        json_fields(view, "SELECT NULL AS lines");
}
