#include "output/view/stack.h"

static const struct sort_key keys[] = {
    {"worst", "known_bytes DESC, frame_bytes DESC, llvm_bytes DESC, f.key"},
    {"frame", "frame_bytes DESC, llvm_bytes DESC, f.key"},
    {"llvm", "llvm_bytes DESC, f.key"},
    {"name", "f.name, f.key"},
    {0},
};

#define WORST                                                                                      \
    "iif(worst_bytes ISNULL AND direct, '≥ ', '') || show('#', known_bytes) ||"                    \
    " iif(worst_bytes NOTNULL OR direct, '', '?')"

// Only for the rows that are shown, since a function may have many reasons.
#define CAVEATS                                                                                    \
    "iif(row_number() OVER (ORDER BY {order}) > :rows, NULL,"                                      \
    " (SELECT replace(group_concat(DISTINCT iif(assumption ISNULL, kind, 'assumed')), ',', ', ')"  \
    "  FROM reasons n JOIN gaps g ON g.id = n.gap WHERE n.cycle = b.cycle))"

#define FUNCTION_COLUMNS                                                                           \
    "SELECT iif(dynamic, show('#', frame_bytes) || '+', frame_bytes) AS \"#frame\","               \
    " " WORST " AS \"#worst\", coalesce(llvm_bytes, iif(prebuilt_in ISNULL, NULL, ''))"            \
    " AS \"#LLVM's\"," NUMBERED_LABEL("f.name") "AS \"~function\", " FUNCTION_PLACE                \
                                                " AS \"-where\""
#define FUNCTION_ROWS STACK_ROWS JOIN_TWINS("f.id")

static void print_peak(struct view *view) {
    text_lines(view,
               "SELECT 'Measured peak: ' || counted(peak_bytes, 'byte') || ' from main down' ||"
               " iif(value, ', with recording in the code (--collect=none has none).', '.')"
               " FROM main_peak, facts WHERE peak_bytes NOTNULL"
               " AND key = 'peak_instrumented'");
    text_lines(
        view, "SELECT 'That is over the bound of main, ' || counted(max(worst_bytes), 'byte') ||"
              " '. A signal handler ran, or an assumption does not hold, as when the loader binds a"
              " function during a call.'"
              " FROM main_peak, facts, function_depths JOIN functions f ON f.id = function"
              " WHERE facts.key = 'peak_instrumented' AND NOT value AND symbol = 'main'"
              " HAVING count(worst_bytes) = count(*) AND peak_bytes > max(worst_bytes)");
}

static void print_deepest(struct view *view) {
    text_lines(view, "SELECT 'Deepest path, ' || " DEPTH_LEAD " || counted(known_bytes, 'byte') ||"
                     " iif(worst_bytes NOTNULL OR direct, '', ', though it may be impossible') ||"
                     " iif(worst_bytes NOTNULL AND b.cycle IN (SELECT cycle FROM reasons),"
                     "  ' if its assumptions hold', '') ||"
                     " ': ' || deepest_path(f.id, 'text', 8)" DEEPEST);
    text_lines(view, "SELECT 'No bound is proven: ' || " FIRST_REASON " || '.'" DEEPEST);
}

void stack_summary(struct view *view) {
    if (!view_has(view, LLSCOPE_COLLECT_FRAMES))
        return;
    text_heading(view, "Stack, in bytes");
    text_table(view, NULL,
               FUNCTION_COLUMNS FUNCTION_ROWS
               "WHERE" IS_OWN("f") "ORDER BY frame_bytes DESC, f.key LIMIT 9");
    print_deepest(view);
    // The peak would be that of the code with probes.
    if (DB_NUMBER(view->db, "SELECT 1 FROM reached_stack"))
        stack_print_reached(view);
    else
        print_peak(view);
}

static void print_text(struct view *view) {
    stack_print_tasks(view);
    // Where there are tasks, what they lack is of more use than the deepest functions.
    bool has_tasks = view->printed;
    if (has_tasks)
        stack_print_gaps(view);
    if (!text_table(view, "Stack use by function, in bytes",
                    FUNCTION_COLUMNS ", " CAVEATS " AS \"^caveats\"" FUNCTION_ROWS "WHERE" CHOSEN
                                     "ORDER BY {order}"))
        text_paragraph(view, view->has_filter ? "No function matches the filter."
                                              : "No function has a frame.");
    fputs("\n", view->stream);
    print_deepest(view);
    text_lines(view,
               "SELECT 'Bounded: ' || show('#', sum(own AND exact)) || ' of ' ||"
               " counted(sum(own), 'function') || iif(min(own), '.', ', and ' ||"
               "  show('#', sum(exact AND NOT own)) || ' of ' || show('#', sum(NOT own)) ||"
               "  ' others, which --filter shows.')"
               " FROM (SELECT b.exact," IS_OWN("f") "AS own" STACK_ROWS
                                                    " WHERE frame_bytes NOTNULL) HAVING count(*)");
    stack_print_reached(view);
    print_peak(view);
    text_table(view, "Measured peak of each thread",
               "SELECT t.id AS \"#thread\", peak_bytes AS \"#bytes\", f.name AS \"&starts in\""
               " FROM threads t LEFT JOIN functions f ON f.id = start_function"
               " WHERE (SELECT count(peak_bytes) FROM threads) > 1 ORDER BY peak_bytes DESC");
    if (!has_tasks)
        stack_print_gaps(view);
    stack_print_cycles(view);
    stack_print_assumptions(view);
    text_notes(view, "stack");
}

#define GAP_KEYS                                                                                   \
    "'kind', g.kind, 'function', a.name, 'function_id', a.key, 'caller', c.name,"                  \
    " 'caller_id', c.key, 'file', coalesce(l.file, c.file), 'line', l.line, 'column', l.col,"      \
    " 'block', s.block, 'instruction', s.instruction, 'cause', g.cause, 'detail', g.words,"        \
    " 'address', " GAP_ADDRESS

// Whole paths for every function of a long chain would be quadratic, so in a large program only the
// deepest function has more than the first functions.
#define PATH_LIMIT                                                                                 \
    "iif(NOT called AND known_bytes = (SELECT max(known_bytes) FROM bounds"                        \
    "  JOIN functions o ON o.id = function WHERE" IS_OWN(                                          \
        "o") "), -1,"                                                                              \
             " (SELECT max(16, 4000000 / count(*)) FROM frames))"

static void print_json(struct view *view) {
    json_fields(view,
                "SELECT (SELECT peak_bytes FROM main_peak) AS peak_bytes,"
                " value AS \"?peak_instrumented\" FROM facts WHERE key = 'peak_instrumented'");
    stack_json_reached(view);
    json_top_rows(
        view, "functions",
        "SELECT f.key AS id, f.name, f.symbol, coalesce(f.file, prebuilt_in) AS file, f.line,"
        " coalesce(m.name, prebuilt_in) AS module, llvm_bytes,"
        " frame_bytes, dynamic AS \"?dynamic\", coalesce(m.instrumented, 0) AS \"?instrumented\", "
        "worst_bytes,"
        " known_bytes, deepest_path(f.id, 'names', " PATH_LIMIT ") AS \"*worst_path\","
        " deepest_path(f.id, 'ids', " PATH_LIMIT ") AS \"*worst_path_ids\","
        " deepest_path(f.id, 'cut', " PATH_LIMIT ") AS \"?worst_path_cut\","
        " (SELECT json_group_array(json_object(" GAP_KEYS ")) FROM reasons n"
        "  JOIN gaps g ON g.id = n.gap" GAP_JOINS "WHERE n.cycle = b.cycle AND assumption ISNULL)"
        " AS \"*reasons\", reasons_cut AS \"?reasons_cut\","
        " (SELECT json_group_array(DISTINCT assumption) FROM reasons n JOIN gaps g ON g.id = n.gap"
        "  WHERE n.cycle = b.cycle AND assumption NOTNULL) AS \"*assumptions\","
        " iif(frame_bytes ISNULL OR f.module ISNULL, NULL, json_object('return_address', "
        "return_bytes,"
        "  'saved_registers', saved_bytes, 'locals', local_bytes, 'spills', spill_bytes,"
        "  'outgoing_arguments', outgoing_bytes, 'realignment', realign_bytes,"
        "  'padding', padding_bytes, 'red_zone', red_zone_bytes)) AS \"*breakdown\","
        " (SELECT json_group_array(json_object('name', v.name, 'bytes', v.bytes,"
        "  'offset', v.offset)) FROM frame_locals v WHERE v.function = f.id)"
        " AS \"*locals\", prebuilt_in NOTNULL AS \"?prebuilt\", prebuilt_in,"
        " direct AS \"?worst_path_direct\"," JIT_KEYS STACK_ROWS
        "LEFT JOIN modules m ON m.id = f.module WHERE" STACK_FILTER
        "ORDER BY" IS_OWN("f") "DESC, {order}");
    json_rows(view, "threads",
              "SELECT t.id AS thread, process, f.name AS function, f.key AS function_id, peak_bytes"
              " FROM threads t LEFT JOIN functions f ON f.id = start_function");
    stack_json_tasks(view);
    stack_json_cycles(view);
    json_rows(view, "unused_assumptions", "SELECT text, origin FROM unused_assumptions");
    json_fields(view, "SELECT json_group_array(text) AS \"*notes\" FROM (SELECT text FROM notes"
                      " WHERE topic IN ('all', 'stack') UNION ALL SELECT text FROM task_notes)");
}

const struct view_kind stack_view = {print_text, print_json, keys};

static void print_frame(struct view *view, sqlite3_stmt *function) {
    SCOPED_TEXT struct text sql = {0};
    text_printf(
        &sql,
        "WITH frame AS (SELECT * FROM function_frames WHERE function = %lu),"
        " parts (bytes, what, note) AS ("
        " SELECT return_bytes, 'return address', '' FROM frame"
        " UNION ALL SELECT saved_bytes, 'saved registers', '' FROM frame"
        " UNION ALL SELECT bytes, what, note FROM"
        "  (SELECT bytes, 'local ' || coalesce(name, '(unnamed)') AS what,"
        "  iif(offset ISNULL, 'shares a place with another local', printf('at %%+d', offset))"
        "  AS note"
        "  FROM frame_locals JOIN frame USING (function) ORDER BY bytes DESC)"
        " UNION ALL SELECT spill_bytes, 'spills', '' FROM frame"
        " UNION ALL SELECT outgoing_bytes, 'outgoing arguments', '' FROM frame"
        " UNION ALL SELECT realign_bytes, 'realignment', 'at worst' FROM frame"
        " UNION ALL SELECT padding_bytes, 'padding', '' FROM frame"
        " UNION ALL SELECT frame_bytes, 'in all', iif(red_zone_bytes, red_zone_bytes ||"
        "  ' of them in the red zone', iif(dynamic, 'and more at run time', '')) FROM frame)"
        " SELECT bytes AS \"#bytes\", what AS \"~holds\", note AS \"-\" FROM parts"
        " WHERE bytes OR what = 'in all'",
        db_column(function, 0));
    db_fail(view->db, text_check(&sql));
    text_table_of(view, db_column_text(function, 1), UINT64_MAX, text_string(&sql));
}

static void print_frames(struct view *view) {
    sqlite3_stmt *function = view_query(
        view, "SELECT f.id, f.name || coalesce('  ' || " FUNCTION_PLACE ", '')" STACK_ROWS
              "WHERE frame_bytes NOTNULL AND" CHOSEN "ORDER BY {order}");
    uint64_t rows = view_rows(view);
    for (; rows && db_next_row(view->db, function); rows--)
        print_frame(view, function);
    sqlite3_finalize(function);
}

const struct view_kind frames_view = {print_frames, print_json, keys};
