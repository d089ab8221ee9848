// Frames in the form of GCC's .su files.
#include "output/view/stack.h"

static void print_stack_usage(struct view *view) {
    SCOPED_TEXT struct text line = {0};
    // GCC counts a bounded allocation in, and gives the column, which debug info does not keep.
    sqlite3_stmt *row = view_query(
        view,
        "SELECT coalesce(f.file, prebuilt_in) || ':' || coalesce(f.line, 0) || ':0:' || f.name,"
        " coalesce(frame_bytes, llvm_bytes, 0) + iif(dynamic, coalesce(g.bytes, 0), 0),"
        " iif(NOT dynamic, 'static', iif(g.bytes NOTNULL, 'dynamic,bounded', 'dynamic'))" STACK_ROWS
        "LEFT JOIN alloca_growth g ON g.function = f.id WHERE" CHOSEN
        "ORDER BY f.module, f.file, f.line, f.id");
    while (db_next_row(view->db, row)) {
        text_clear(&line);
        text_append_safe(&line, db_column_text(row, 0));
        fprintf(view->stream, "%s\t%lu\t%s\n", text_string(&line), db_column(row, 1),
                db_column_text(row, 2));
    }
    sqlite3_finalize(row);
    db_fail(view->db, text_check(&line));
}

const struct view_kind stack_usage_view = {print_stack_usage};
