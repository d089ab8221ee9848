#include "output/view/view.h"

#include "base/repeats.h"

#define DIED_OF FACT("signal")
#define IS_BUILD FACT("build")
#define SIGNAL "coalesce(" DIED_OF ", (SELECT signal FROM fatal_trace))"
#define IN_PROCESS                                                                                 \
    "coalesce(' (' || (SELECT command FROM processes p WHERE p.id = process) || ')', '')"
#define FRAMES " FROM trace_frames t JOIN fatal_trace c ON c.id = t.trace "

#define FOLDED_FRAMES                                                                              \
    "SELECT position AS \"#\", iif(kind = 'gap', '… ' || note, coalesce(label(name), '?'))"        \
    "  || iif(times > 1, printf(iif(period > 1, ' (these %d, ', ' (%.0s') || '%d times)',"         \
    "  period, times), '') AS \"~function\","                                                      \
    " coalesce(file || ':' || coalesce(line, '?') || coalesce(':' || iif(line, col, NULL), ''),"   \
    "  last_part(library) ||"                                                                      \
    "   iif(offset NOTNULL, printf('+0x%x', offset), ''),"                                         \
    "  iif(name ISNULL AND t.address NOTNULL, printf('0x%x', t.address), NULL)) AS \"-where\","    \
    " CASE kind WHEN 'inlined' THEN 'inlined' WHEN 'tail' THEN 'left by a tail call'"              \
    "  ELSE (SELECT 'frame of ' || frame_bytes || iif(dynamic, '+', '') || ' B' FROM frames r"     \
    "   WHERE r.function = t.function) END AS \"<\"," SOURCE_TEXT(                                 \
        "file", "line") "AS \"=\""                                                                 \
                        " FROM temp.shown_frames JOIN trace_frames t USING (position)"             \
                        " WHERE trace = (SELECT id FROM fatal_trace) AND matches(name, symbol, "   \
                        "file) ORDER BY 1"

// Recursion is shown as one turn of its cycle. The cycle's last frame has the count.
static llscope_error *fold_frames(struct view *view) {
    SCOPED_ARRAY ARRAY(uint64_t) keys = { 0 };
    DB_FOR (row, view->db,
            "SELECT dense_rank() OVER (ORDER BY t.kind, symbol, t.address, line, note)" FRAMES
            "ORDER BY position")
        TRY(PUSH(keys, db_column(row, 0)));
    db_script(view->db, "CREATE TEMP TABLE IF NOT EXISTS shown_frames (position, period, times);"
                        "DELETE FROM temp.shown_frames");
    for (size_t at = 0; at < keys.count;) {
        struct repeat repeat = repeat_at(&keys.items[at], keys.count - at);
        for (size_t i = 0; i < repeat.period; i++)
            DB_RUN(view->db,
                   "INSERT INTO temp.shown_frames (position, period, times) VALUES (?, ?, ?)",
                   INT(at + i), INT(repeat.period), INT(i + 1 == repeat.period ? repeat.times : 1));
        at += repeat.period * repeat.times;
    }
    return NULL;
}

static bool print_crash(struct view *view, uint64_t rows) {
    SCOPED_TEXT struct text title = {0};
    DB_FOR (
        row, view->db,
        "SELECT iif(kind = 'panic', 'Panicked', iif(c.id, 'Crashed with ', 'Ended by ') || " SIGNAL
        ") ||"
        " iif(address ISNULL, '', printf(' at address 0x%x', address)) ||"
        " iif(thread, ' in thread ' || thread, '') ||"
        " iif(process, ' of process ' || process || " IN_PROCESS ", '')"
        " FROM (SELECT 1) LEFT JOIN fatal_trace c WHERE c.id OR " SIGNAL " NOTNULL")
        text_add(&title, db_column_text(row, 0));
    if (title.length)
        db_fail(view->db, fold_frames(view));
    if (title.length && !text_table_of(view, title.bytes, rows, FOLDED_FRAMES) &&
        !view->has_filter) {
        text_heading(view, title.bytes);
        text_paragraph(view, "There is no stack trace: the signal is not a crash, or the program "
                             "had taken over its handling.");
    }
    text_lines(view, "SELECT iif(count(*) > 1, 'Frames ', 'Frame ') ||"
                     " group_concat(position, ', ') || ': ' || note || '.'"
                     " FROM (SELECT position, note" FRAMES "WHERE t.kind != 'gap' AND note NOTNULL"
                     "  ORDER BY position LIMIT 12) GROUP BY note ORDER BY min(position)");
    text_lines(view,
               "SELECT 'Process ' || process || coalesce(' of ' || profile, '') || iif(" IS_BUILD
               ", " IN_PROCESS ", iif(in_child, ', forked by the program,', '')) ||"
               " ' crashed with ' || signal || coalesce(' in ' || (SELECT name ||"
               "  coalesce(' at ' || file || ':' || line, '') FROM trace_frames"
               "  WHERE trace = c.id AND library ISNULL ORDER BY position LIMIT 1), '') || '.'"
               " FROM process_traces c WHERE (in_child OR NOT in_worst_run) AND signal NOTNULL"
               " AND c.id NOT IN (SELECT id FROM fatal_trace) LIMIT 5");
    return title.length;
}

void backtrace_summary(struct view *view) {
    samples_print(view, false);
    print_crash(view, 12);
}

static void print_text(struct view *view) {
    samples_print(view, true);
    if (!print_crash(view, view->options.top ? view->options.top : UINT64_MAX) &&
        !view_has(view, LLSCOPE_COLLECT_SAMPLES))
        text_paragraph(view, view_fact(view, "ran") ? "The run did not crash."
                             : view_can_run(view)
                                 ? "Nothing was run: `llscope run` records a crash."
                                 : "Nothing was run, and llscope cannot run code for this target.");
    text_notes(view, "backtrace");
}

void backtrace_json_crash(struct view *view) {
    json_fields(view, "SELECT " SIGNAL
                      " AS signal, coalesce(kind = 'panic', 0) AS \"?panic\", thread, process,"
                      " iif(address ISNULL, NULL, printf('0x%x', address)) AS address,"
                      " (SELECT value FROM facts WHERE key = 'exit_status') AS exit_status"
                      " FROM (SELECT 1) LEFT JOIN fatal_trace");
    json_top_rows(view, "frames",
                  "SELECT t.name AS function, coalesce(f.key, t.key) AS function_id, t.symbol,"
                  " t.file, t.line, iif(t.line, t.col, NULL) AS \"column\", t.kind, library,"
                  " iif(t.address ISNULL, NULL, printf('0x%x', t.address)) AS address, t.offset,"
                  " iif(t.kind = 'physical', frame_bytes, NULL) AS frame_bytes, note" FRAMES
                  "LEFT JOIN functions f ON f.id = t.function"
                  " LEFT JOIN frames r ON r.function = t.function"
                  " WHERE matches(t.name, t.symbol, t.file) ORDER BY position");
}

static void print_json(struct view *view) {
    backtrace_json_crash(view);
    samples_json(view);
    json_notes(view, "backtrace");
}

const struct view_kind backtrace_view = {print_text, print_json};
