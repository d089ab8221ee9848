#include "output/view/view.h"

void json_append_field(struct text *out, sqlite3_stmt *row, int column) {
    const char *key = sqlite3_column_name(row, column);
    out->failed |= !key;
    if (!key)
        return;
    int type = sqlite3_column_type(row, column);
    text_printf(out, "\"%s\": ", key + (key[0] == '?' || key[0] == '*'));
    if (type == SQLITE_NULL)
        text_add(out, "null");
    else if (key[0] == '?')
        text_add(out, db_column(row, column) ? "true" : "false");
    else if (key[0] == '*' || type == SQLITE_INTEGER || type == SQLITE_FLOAT)
        text_append_json_text(out, db_column_text(row, column));
    else
        text_append_json(out, db_column_text(row, column));
}

static void start_key(struct view *view, struct text *out) {
    text_add(out, view->json_open ? ",\n " : "\n ");
    view->json_open = true;
}

static void flush(struct view *view, struct text *out) {
    db_fail(view->db, text_check(out));
    fputs(text_string(out), view->stream);
    text_clear(out);
}

void json_fields(struct view *view, const char *sql) {
    SCOPED_TEXT struct text out = {0};
    sqlite3_stmt *row = view_query(view, sql);
    for (int i = 0, count = db_next_row(view->db, row) ? sqlite3_column_count(row) : 0; i < count;
         i++) {
        start_key(view, &out);
        json_append_field(&out, row, i);
    }
    sqlite3_finalize(row);
    flush(view, &out);
}

static void print_rows(struct view *view, const char *key, const char *sql, uint64_t limit) {
    SCOPED_TEXT struct text out = {0};
    sqlite3_stmt *row = view_query(view, sql);
    start_key(view, &out);
    text_printf(&out, "\"%s\": [", key);
    for (uint64_t count = 0; (!limit || count < limit) && db_next_row(view->db, row); count++) {
        text_add(&out, count ? ",\n  {" : "\n  {");
        for (int i = 0; i < sqlite3_column_count(row); i++) {
            text_add(&out, i ? ", " : "");
            json_append_field(&out, row, i);
        }
        text_add(&out, "}");
        flush(view, &out);
    }
    sqlite3_finalize(row);
    text_add(&out, "]");
    flush(view, &out);
}

void json_rows(struct view *view, const char *key, const char *sql) {
    print_rows(view, key, sql, 0);
}

void json_top_rows(struct view *view, const char *key, const char *sql) {
    print_rows(view, key, sql, view->options.top);
}

void json_notes(struct view *view, const char *topic) {
    char sql[160];
    snprintf(sql, sizeof sql,
             "SELECT json_group_array(text) AS \"*notes\" FROM notes WHERE topic IN ('all', '%s')",
             topic);
    json_fields(view, sql);
}
