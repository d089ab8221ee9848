// Stack results in the forms of files: GCC's .su, and an assumptions file to fill in.
#include "output/view/stack.h"
#include "profile/depth/assumptions.h"

static void print_stack_usage(struct view *view) {
    SCOPED_TEXT struct text line = {0};
    // GCC counts a bounded allocation in, and gives the column, which debug info does not keep.
    sqlite3_stmt *row = view_query(
        view,
        "SELECT f.file || ':' || coalesce(f.line, 0) || ':0:' || f.name,"
        " coalesce(frame_bytes, llvm_bytes, 0) + iif(dynamic, coalesce(g.bytes, 0), 0),"
        " iif(NOT dynamic, 'static', iif(g.bytes NOTNULL, 'dynamic,bounded', 'dynamic'))" STACK_ROWS
        "LEFT JOIN alloca_growth g ON g.function = f.id WHERE" STACK_FILTER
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

static void append_targets(struct view *view, struct text *line, uint64_t site) {
    bool any = false;
    DB_FOR (row, view->db,
            "SELECT name FROM possible_targets JOIN functions ON id = function WHERE site = ?"
            " ORDER BY name LIMIT 8",
            INT(site)) {
        text_add(line, any ? " " : "; perhaps ");
        text_append_safe(line, db_column_text(row, 0));
        any = true;
    }
}

static void print_assumptions(struct view *view) {
    fputs("# Each line is a gap in the proof. To close one, remove its '#' and replace the '?'.\n"
          "# Then give this file to `llscope stack --assume FILE`.\n",
          view->stream);
    sqlite3_stmt *row = view_query(
        view, "SELECT iif(g.kind = 'indirect', 'targets', g.kind),"
              " a.key || iif(g.kind = 'indirect', '@' || s.block || ':' || s.instruction, ''),"
              " CASE g.kind WHEN 'recursion' THEN 'the most calls of it that are nested'"
              "  WHEN 'external' THEN 'bytes, with all that it calls'"
              "  WHEN 'indirect' THEN 'the functions that it can call'"
              "  ELSE 'bytes beyond the fixed frame' END,"
              " min(" GAP_PLACE "), iif(g.kind = 'indirect', g.site, 0) AS site"
              " FROM gaps g" GAP_JOINS "WHERE assumption ISNULL AND caller NOTNULL"
              " AND (g.kind != 'indirect' OR g.site NOTNULL)"
              " GROUP BY g.kind, a.id, 5 ORDER BY 1, 2");
    SCOPED_TEXT struct text line = {0};
    while (db_next_row(view->db, row)) {
        text_clear(&line);
        text_printf(&line, "# %s ", db_column_text(row, 0));
        assumptions_append_word(&line, db_column_text(row, 1));
        text_printf(&line, " ?  # %s, at ", db_column_text(row, 2));
        text_append_safe(&line, db_column_text(row, 3));
        append_targets(view, &line, db_column(row, 4));
        fprintf(view->stream, "%s\n", text_string(&line));
    }
    sqlite3_finalize(row);
    db_fail(view->db, text_check(&line));
}

const struct view_kind assumptions_view = {print_assumptions};
