// One function's IR, pass by pass.
#include "output/view/passes.h"

#include "base/text_diff.h"

// Columns: pass, run, time, and the IR before and after.
static const char changes_sql[] =
    "SELECT pass_name AS pass, run, total_ns, before, ir FROM"
    " (SELECT *, lag(ir) OVER (PARTITION BY module ORDER BY position) AS before FROM ir_versions)"
    " WHERE pass_name NOTNULL AND" IS_MATCH("pass_name") "ORDER BY module, position";

#define VERSION(order) "(SELECT ir FROM ir_versions ORDER BY position " order " LIMIT 1)"

static llscope_error *check_profile(const struct view *view) {
    return DB_NUMBER(view->db, "SELECT count(*) FROM ir_versions")
               ? NULL
               : error_new(
                     LLSCOPE_ERROR_NOT_FOUND,
                     "the profile follows no function: `llscope passes --changes F FILE` does");
}

// False at the end. `*count` is of the changes so far.
static bool next_change(struct view *view, sqlite3_stmt *row, uint64_t *count, struct text *diff) {
    // Running diff would lose the cause of a failure to write.
    if (ferror(view->stream) || (view->options.top && *count == view->options.top) ||
        !db_next_row(view->db, row))
        return false;
    ++*count;
    text_clear(diff);
    db_fail(view->db, text_append_diff(diff, db_column_text(row, 3), db_column_text(row, 4)));
    return !view->db->error;
}

static void print_diff(struct view *view, struct text *diff) {
    char *rest = diff->length ? diff->bytes : NULL;
    const char *line = NULL;
    for (unsigned number = 0; (line = strsep(&rest, "\n")) && rest; number++)
        if (number >= 2)
            text_line(view, "", 0,
                      *line == '+'   ? TONE_BOLD
                      : *line == ' ' ? TONE_PLAIN
                                     : TONE_DIM,
                      line);
}

#define LINES(text) "(length(" text ") - length(replace(" text ", char(10), '')))"

static void print_overview(struct view *view) {
    text_heading(view, "Changes");
    text_lines(view,
               "SELECT label(min(name)) || ' was changed by ' || counted(count(pass_name), 'run')"
               " || ' of a pass. Its IR went from ' || counted(" LINES(
                   VERSION("ASC")) ", 'line')"
                                   " || iif(" VERSION(
                                       "DESC") " = '', ' to none: it was inlined or not needed.',"
                                               " ' to ' || show('#', " LINES(
                                                   VERSION("DESC")) ") || '.') FROM ir_versions");
    text_lines(view,
               "SELECT 'Wrote the module before ' || pass_name || ':' || run || ' to ' || path ||"
               " iif(exact, '. This gives the same function again:', '. This runs that pass again,"
               " but gives another function, since opt runs it on every loop and function, and"
               " without the analyses that earlier passes left:') FROM reproducers");
    DB_FOR (row, view->db, "SELECT command FROM reproducers")
        text_line(view, "", 2, TONE_BOLD, db_column_text(row, 0));
}

static void print_text(struct view *view) {
    print_overview(view);
    if (DB_NUMBER(view->db, "SELECT count(*) FROM reproducers"))
        return;
    SCOPED_TEXT struct text diff = {0};
    SCOPED_TEXT struct text title = {0};
    sqlite3_stmt *row = view_query(view, changes_sql);
    for (uint64_t count = 0; next_change(view, row, &count, &diff);) {
        text_clear(&title);
        text_add(&title, db_column_text(row, 0));
        if (db_column_is_null(row, 1))
            text_add(&title, ", as it ran on another function,");
        else
            text_printf(&title, ":%lu", db_column(row, 1));
        text_add(&title, " took ");
        format_time(&title, db_column(row, 2));
        text_heading(view, text_string(&title));
        print_diff(view, &diff);
    }
    sqlite3_finalize(row);
}

static void print_json(struct view *view) {
    passes_view.json(view);
    json_fields(view,
                "SELECT name AS changed_function, symbol AS changed_symbol,"
                " " VERSION("ASC") " AS initial_ir, " VERSION(
                    "DESC") " AS final_ir,"
                            " (SELECT json_object('pass', pass_name, 'run', run, 'file', path,"
                            "  'command', command, 'exact', json(iif(exact, 'true', 'false')))"
                            "  FROM reproducers) AS \"*reproducer\" FROM ir_versions LIMIT 1");
    struct json_writer writer = {view};
    SCOPED_TEXT struct text diff = {0};
    sqlite3_stmt *row = view_query(view, changes_sql);
    json_start_rows(&writer, "changes");
    for (uint64_t count = 0; next_change(view, row, &count, &diff);) {
        json_start_row(&writer);
        for (int i = 0; i < 3; i++) {
            json_append_field(&writer.out, row, i);
            text_add(&writer.out, ", ");
        }
        text_add(&writer.out, "\"diff\": ");
        text_append_json(&writer.out, text_string(&diff));
    }
    sqlite3_finalize(row);
    json_end_rows(&writer);
}

const struct view_kind changes_view = {print_text, print_json, passes_keys, .check = check_profile};
