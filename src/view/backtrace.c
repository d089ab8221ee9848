#include "view/view.h"

#define SIGNAL "(SELECT value FROM facts WHERE key = 'signal')"

// The crash that ended the run: the first process's, with the signal that it died of. In a host
// that saves its own profile, no signal is known.
#define CRASH                                                                                      \
    "(SELECT c.* FROM traces c JOIN threads t ON t.id = c.thread WHERE kind = 'crash'"             \
    " AND process = 0 AND signal = " SIGNAL " ORDER BY c.id LIMIT 1)"

#define FRAMES " FROM trace_frames t JOIN " CRASH " c ON c.id = t.trace "

// A run of equal frames, as plain recursion leaves, is one row.
#define FOLDED_FRAMES                                                                              \
    "WITH frames_shown AS (SELECT t.*, position - row_number() OVER (PARTITION BY t.kind, symbol," \
    "  t.address, line ORDER BY position) AS run" FRAMES ")"                                       \
    " SELECT min(position) AS \"#\", iif(kind = 'gap', '… ' || note, coalesce(brief(name), '?'))"  \
    "  || iif(count(*) > 1, ' (' || count(*) || ' times)', '') AS \"~function\","                  \
    " coalesce(file || ':' || coalesce(line, '?') || coalesce(':' || iif(line, col, NULL), ''),"   \
    "  replace(library, rtrim(library, replace(library, '/', '')), '') || printf('+0x%x', "        \
    "offset),"                                                                                     \
    "  iif(name ISNULL AND address NOTNULL, printf('0x%x', address), NULL)) AS \"-where\","        \
    " CASE kind WHEN 'inlined' THEN 'inlined' WHEN 'tail' THEN 'left by a tail call'"              \
    "  ELSE (SELECT 'frame of ' || frame_bytes || iif(dynamic, '+', '') || ' B' FROM frames r"     \
    "   WHERE r.function = frames_shown.function) END AS \"<\""                                    \
    " FROM frames_shown WHERE matches(name, symbol, file) GROUP BY kind, symbol, address, line, "  \
    "run"                                                                                          \
    " ORDER BY 1"

static bool print_crash(struct view *view, uint64_t rows) {
    SCOPED_TEXT struct text title = {0};
    DB_FOR (row, view->db,
            "SELECT iif(c.id, 'Crashed with ', 'Ended by ') || " SIGNAL " ||"
            " iif(address ISNULL, '', printf(' at address 0x%x', address)) ||"
            " iif(thread, ' in thread ' || thread, '') FROM (SELECT 1) LEFT JOIN " CRASH " c"
            " WHERE " SIGNAL " NOTNULL")
        text_add(&title, db_column_text(row, 0));
    if (title.length && !text_table_of(view, title.bytes, rows, FOLDED_FRAMES) &&
        !view->has_filter) {
        text_heading(view, title.bytes);
        text_paragraph(view, "There is no stack trace: the signal is not a crash, or the program "
                             "had taken over its handling.");
    }
    text_lines(view,
               "SELECT 'Process ' || process || ', forked by the program, crashed with ' ||"
               " signal || coalesce(' in ' || (SELECT name || coalesce(' at ' || file || ':' ||"
               "  line, '') FROM trace_frames WHERE trace = c.id AND library ISNULL"
               "  ORDER BY position LIMIT 1), '') || '.'"
               " FROM traces c JOIN threads t ON t.id = c.thread WHERE process LIMIT 5");
    return title.length;
}

void backtrace_summary(struct view *view) {
    print_crash(view, 12);
}

static void print_text(struct view *view) {
    if (!print_crash(view, view->options.top ? view->options.top : UINT64_MAX))
        text_paragraph(view, view_fact(view, "ran")
                                 ? "The run did not crash."
                                 : "Nothing was run: `llscope run` records a crash.");
}

static void print_json(struct view *view) {
    json_fields(view, "SELECT " SIGNAL " AS signal, thread,"
                      " iif(address ISNULL, NULL, printf('0x%x', address)) AS address,"
                      " (SELECT value FROM facts WHERE key = 'exit_status') AS exit_status"
                      " FROM (SELECT 1) LEFT JOIN " CRASH);
    json_top_rows(view, "frames",
                  "SELECT t.name AS function, coalesce(f.key, t.key) AS function_id, t.symbol, "
                  "t.file, t.line,"
                  " iif(t.line, t.col, NULL) AS \"column\", t.kind, library,"
                  " iif(t.address ISNULL, NULL, printf('0x%x', t.address)) AS address, note" FRAMES
                  "LEFT JOIN functions f ON f.id = t.function"
                  " WHERE matches(t.name, t.symbol, t.file) ORDER BY position");
}

const struct view_kind backtrace_view = {print_text, print_json};
