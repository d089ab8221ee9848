// A function's decisions by their source lines, for its listing.
#include "output/view/remarks.h"

void line_remarks_free(struct line_remarks *remarks) {
    names_free(&remarks->texts);
    map_free(&remarks->first_by_line);
    array_free(&remarks->all);
}

static llscope_error *add_row(struct line_remarks *remarks, sqlite3_stmt *row) {
    uint64_t key =
        PAIR_KEY(names_intern(&remarks->texts, db_column_text(row, 0)), db_column(row, 1));
    TRY(PUSH(remarks->all, {names_intern(&remarks->texts, db_column_text(row, 2)),
                            (uint32_t)map_get(&remarks->first_by_line, key)}));
    TRY(text_check(&remarks->texts.text));
    return map_put(&remarks->first_by_line, key, remarks->all.count);
}

// Each row goes to the front of its line's list.
llscope_error *line_remarks_load(struct line_remarks *remarks, struct view *view) {
    if (!remarks_keep_decisions(view))
        return NULL;
    sqlite3_stmt *row = view_query(
        view,
        "SELECT user_file, user_line," DECISION_WHAT "|| coalesce(': ' ||" DECISION_WHY ", '')"
        " AS words FROM" DECISIONS "WHERE user_line > 0 AND" IS_MAIN_DECISION
        " AND decision IN (SELECT decision FROM function_decisions WHERE function = :function)"
        " GROUP BY 1, 2, 3 ORDER BY outcome DESC, min(decision) DESC");
    llscope_error *error = NULL;
    while (!error && db_next_row(view->db, row))
        error = add_row(remarks, row);
    sqlite3_finalize(row);
    return error;
}

const char *line_remarks_take(struct line_remarks *remarks, const char *file, uint32_t line) {
    uint64_t key = PAIR_KEY(names_find(&remarks->texts, file), line);
    uint64_t first = key ? map_get(&remarks->first_by_line, key) : 0;
    uint64_t *slot = first ? map_slot(&remarks->first_by_line, key) : NULL;
    if (!slot)
        return NULL;
    *slot = remarks->all.items[first - 1].next;
    return names_get(&remarks->texts, remarks->all.items[first - 1].text);
}
