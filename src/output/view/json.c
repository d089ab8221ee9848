#include "output/view/view.h"

void json_append_integer(struct text *out, int64_t number) {
    if (number < 0)
        text_add(out, "-");
    text_append_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void json_append_field(struct text *out, sqlite3_stmt *row, int column) {
    const char *key = sqlite3_column_name(row, column);
    out->failed |= !key;
    if (!key)
        return;
    int type = sqlite3_column_type(row, column);
    text_add(out, "\"");
    text_add(out, key + (key[0] == '?' || key[0] == '*'));
    text_add(out, "\": ");
    if (type == SQLITE_NULL)
        text_add(out, "null");
    else if (key[0] == '?')
        text_add(out, db_column(row, column) ? "true" : "false");
    else if (type == SQLITE_INTEGER)
        json_append_integer(out, sqlite3_column_int64(row, column));
    else if (key[0] == '*' || type == SQLITE_FLOAT)
        text_append_json_text(out, db_column_text(row, column));
    else
        text_append_json(out, db_column_text(row, column));
}

static void start_key(struct view *view, struct text *out) {
    text_add(out, view->json_open ? ",\n " : "\n ");
    view->json_open = true;
}

void json_flush(struct view *view, struct text *out) {
    db_fail(view->db, text_check(out));
    fwrite(text_string(out), 1, out->length, view->stream);
    text_clear(out);
}

void json_start_rows(struct json_writer *writer, const char *key) {
    start_key(writer->view, &writer->out);
    text_printf(&writer->out, "\"%s\": [", key);
}

void json_start_row(struct json_writer *writer) {
    if (writer->out.length >= JSON_BATCH_BYTES)
        json_flush(writer->view, &writer->out);
    text_add(&writer->out, writer->rows++ ? "},\n  {" : "\n  {");
}

void json_end_rows(struct json_writer *writer) {
    text_add(&writer->out, writer->rows ? "}]" : "]");
    json_flush(writer->view, &writer->out);
    text_free(&writer->out);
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
    json_flush(view, &out);
}

void json_rows(struct view *view, const char *key, const char *sql) {
    struct json_writer writer = {view};
    sqlite3_stmt *row = view_query(view, sql);
    json_start_rows(&writer, key);
    while (db_next_row(view->db, row)) {
        json_start_row(&writer);
        for (int i = 0, count = sqlite3_column_count(row); i < count; i++) {
            text_append(&writer.out, ", ", i ? 2 : 0);
            json_append_field(&writer.out, row, i);
        }
    }
    sqlite3_finalize(row);
    json_end_rows(&writer);
}

// With a limit, SQLite works out the columns only of the rows that may come within it.
void json_top_rows(struct view *view, const char *key, const char *sql) {
    SCOPED_TEXT struct text limited = {0};
    text_add(&limited, sql);
    if (view->options.top)
        text_printf(&limited, " LIMIT %lu", MIN_OF(view->options.top, INT64_MAX));
    json_rows(view, key, view_sql(view, &limited));
}

void json_notes(struct view *view, const char *topic) {
    char sql[160];
    snprintf(sql, sizeof sql,
             "SELECT json_group_array(text) AS \"*notes\" FROM notes WHERE topic IN ('all', '%s')",
             topic);
    json_fields(view, sql);
}
