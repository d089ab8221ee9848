// What the report knows of the whole program, beyond the JSON views.
#include "output/view/report.h"

#include "output/view/memory.h"

#define COUNTED CALLER_COUNTED("s.function")
#define F_CALLS CALLS_OF("e.count")
#define F_BLOCKS BLOCKS_KNOWN("f.id")
#define F_ACCESSES ACCESSES_KNOWN("f.id")

static const char functions_sql[] =
    "WITH entered AS (SELECT callee, sum(count) AS count FROM call_counts GROUP BY 1),"
    " accessed AS (SELECT function, sum(count) AS count, sum(misses) AS misses"
    "  FROM " SITE_SUMS " JOIN sites ON id = site GROUP BY 1),"
    " compiled AS (SELECT key, sum(x.self_ns) AS ns FROM pass_pairs x"
    "  JOIN pass_functions ON id = pass_function GROUP BY 1)"
    " SELECT f.id AS number, f.key AS id, name, brief(name) AS brief, symbol, file, line,"
    " module ISNULL AS \"?external\", recorded AS \"?recorded\", frame_bytes,"
    " dynamic AS \"?dynamic\", worst_bytes,"
    " iif(frame_bytes ISNULL AND worst_bytes ISNULL, NULL, known_bytes) AS known_bytes,"
    " next, cycle, " F_CALLS " AS calls,"
    " iif(" F_BLOCKS ", coalesce(instructions, 0), NULL) AS instructions,"
    " iif(" F_ACCESSES ", coalesce(a.count, 0), NULL) AS accesses,"
    " iif(" F_ACCESSES ", coalesce(misses, 0), NULL) AS misses,"
    " c.ns AS compile_ns FROM functions f"
    " LEFT JOIN frames r ON r.function = f.id LEFT JOIN bounds b ON b.function = f.id"
    " LEFT JOIN entered e ON e.callee = f.id LEFT JOIN " EXECUTED " x ON x.function = f.id"
    " LEFT JOIN accessed a ON a.function = f.id LEFT JOIN compiled c ON c.key = f.key"
    " ORDER BY f.id";

// Direct calls that never ran are here too.
static const char edges_sql[] =
    "SELECT s.function AS caller, e.callee, iif(" COUNTED ", sum(count), NULL) AS count,"
    " max(kind IS 'indirect') AS \"?indirect\" FROM (SELECT site, callee, count FROM call_counts"
    "  UNION ALL SELECT id, callee, 0 FROM sites WHERE kind = 'call') e"
    " LEFT JOIN sites s ON s.id = site WHERE e.callee IN (SELECT id FROM functions)"
    " GROUP BY 1, 2";

// The program that `run` links has no command line of the user's.
#define COMMANDS "(SELECT id, command FROM processes WHERE " FACT("build") " IS NOT 0)"

// Each with its innermost frame outside libraries.
static const char crashes_sql[] =
    "SELECT process, (SELECT command FROM " COMMANDS " p WHERE p.id = process) AS command, signal,"
    " c.thread, name AS function, file, line, min(position) AS position FROM traces c"
    " JOIN threads t ON t.id = c.thread LEFT JOIN trace_frames ON trace = c.id AND library ISNULL"
    " WHERE c.kind = 'crash' GROUP BY c.id";

void report_index(struct view *view) {
    char limits[160];
    snprintf(limits, sizeof limits,
             "SELECT %lu AS listed_rows, %d AS piece_lines, %d AS \"?source_omitted\"",
             view->options.top, REPORT_PIECE_LINES,
             view->options.omit_sources || view_fact(view, "sources_omitted"));
    json_fields(view, limits);
    json_fields(view, "SELECT json_group_object(key, value) AS \"*facts\" FROM facts");
    json_fields(view, "SELECT function AS deepest FROM (SELECT 1) LEFT JOIN (SELECT function"
                      " FROM frames JOIN bounds USING (function) JOIN functions ON id = function"
                      " WHERE frame_bytes NOTNULL"
                      " ORDER BY known_bytes DESC, called, symbol = 'main' DESC, key LIMIT 1)");
    json_fields(view, "SELECT coalesce(max(instrumented), 0) AS \"?instrumented\" FROM modules");
    json_fields(view, "SELECT (SELECT command FROM " COMMANDS " ORDER BY id LIMIT 1) AS command");
    json_fields(view, "SELECT json_object('calls', " CALLS_PARTIAL ", 'blocks', " BLOCKS_PARTIAL
                      ", 'memory', " MEMORY_PARTIAL ") AS \"*partial\"");
    json_top_rows(view, "crashes", crashes_sql);
    json_rows(view, "notes", "SELECT topic, text FROM notes");
    json_rows(view, "modules",
              "SELECT name, triple, max(id IN (SELECT module FROM functions"
              " WHERE symbol = 'main' AND module)) AS \"?has_main\" FROM modules"
              " GROUP BY name ORDER BY min(id)");
    json_rows(view, "sources",
              "SELECT file, text ISNULL AS \"?ambiguous\" FROM sources ORDER BY 1");
    json_rows(
        view, "passes",
        "SELECT name, phase, sum(self_ns) AS self_ns FROM passes GROUP BY 1, 2 ORDER BY 1, 2");
    json_rows(view, "functions", functions_sql);
    json_rows(view, "edges", edges_sql);
}

// The block and instruction are those of the line's worst site.
void report_missing_lines(struct view *view) {
    json_top_rows(view, "lines",
                  "SELECT function, place, kind, sum(count) AS count, sum(touches) AS touches,"
                  " sum(misses) AS misses, max(misses) AS worst, block, instruction"
                  " FROM " SITE_SUMS " JOIN sites ON id = site GROUP BY function, place, kind"
                  " ORDER BY 6 DESC, 4 DESC, place");
}

void report_samples(struct view *view) {
    json_fields(view, "SELECT coalesce(sum(count), 0) AS count, coalesce(sum(cpu_ns), 0) AS cpu_ns"
                      " FROM samples");
    json_rows(view, "frames",
              "SELECT position, kind, function, key, brief(name) AS name, library"
              " FROM trace_frames WHERE trace ISNULL");
    json_rows(view, "stacks",
              "SELECT id, parent, frame, coalesce(cpu_ns, 0) AS cpu_ns FROM sample_stacks LEFT JOIN"
              " (SELECT sample_stack, sum(cpu_ns) AS cpu_ns FROM samples GROUP BY 1)"
              " ON sample_stack = id ORDER BY id");
}
