// A user's own SQL, over the tables and the figures as the views see them.
#include "output/view/view.h"

struct rows {
    llscope_rows shown;
    ARRAY(const char *) columns;
    ARRAY(llscope_value) values;
    struct text bytes; // of each column's name, text and blob in order, each with a NUL
};

void llscope_rows_destroy(llscope_rows *shown) {
    struct rows *rows = (struct rows *)shown;
    if (!rows)
        return;
    array_free(&rows->columns);
    array_free(&rows->values);
    text_free(&rows->bytes);
    free(rows);
}

static void finalize(sqlite3_stmt **statement) {
    sqlite3_finalize(*statement);
}

// Some pragmas take effect as they are prepared.
static int refuse_pragmas(void *user, int action, const char *first, const char *second,
                          const char *database, const char *view) {
    (void)user, (void)first, (void)second, (void)database, (void)view;
    return action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK;
}

// SQLITE_ERROR is the query's fault, and any other failure the profile's or the system's.
static llscope_error *explain(struct db *db, int code) {
    if (code == SQLITE_ERROR || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "bad query: %s", sqlite3_errmsg(db->handle));
    db_check(db, code);
    return db_take_error(db);
}

static llscope_error *prepare(struct db *db, const char *sql, sqlite3_stmt **statement) {
    sqlite3_stmt *second = NULL;
    sqlite3_set_authorizer(db->handle, refuse_pragmas, NULL);
    int code = sqlite3_prepare_v2(db->handle, sql, -1, statement, &sql);
    if (code == SQLITE_OK)
        code = sqlite3_prepare_v2(db->handle, sql, -1, &second, NULL);
    llscope_error *error = code == SQLITE_AUTH ? NULL : explain(db, code);
    sqlite3_set_authorizer(db->handle, NULL, NULL);
    bool is_alone = !second;
    sqlite3_finalize(second);
    TRY(error);
    if (code == SQLITE_OK && is_alone && sqlite3_column_count(*statement) &&
        sqlite3_stmt_readonly(*statement))
        return NULL;
    return error_new(LLSCOPE_ERROR_ARGUMENT, "a query must be one SELECT statement");
}

static llscope_error *bind(struct db *db, sqlite3_stmt *statement, int index,
                           const llscope_value *value) {
    const char *bytes = value->length ? value->bytes : "";
    REQUIRE(bytes);
    switch (value->type) {
    case LLSCOPE_VALUE_NULL:
        return NULL;
    case LLSCOPE_VALUE_INTEGER:
        return explain(db, sqlite3_bind_int64(statement, index, value->integer));
    case LLSCOPE_VALUE_REAL:
        return explain(db, sqlite3_bind_double(statement, index, value->real));
    case LLSCOPE_VALUE_TEXT:
        return explain(db, sqlite3_bind_text64(statement, index, bytes, value->length,
                                               SQLITE_STATIC, SQLITE_UTF8));
    case LLSCOPE_VALUE_BLOB:
        return explain(db,
                       sqlite3_bind_blob64(statement, index, bytes, value->length, SQLITE_STATIC));
    default:
        return error_new(LLSCOPE_ERROR_ARGUMENT, "parameter %d has an unknown type", index);
    }
}

static llscope_error *bind_all(struct db *db, sqlite3_stmt *statement,
                               const llscope_query_options *options) {
    int wanted = sqlite3_bind_parameter_count(statement);
    if ((size_t)wanted != options->parameter_count)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the query has %d parameter%s, not %zu", wanted,
                         wanted == 1 ? "" : "s", options->parameter_count);
    REQUIRE(options->parameters || !wanted);
    for (int i = 0; i < wanted; i++)
        TRY(bind(db, statement, i + 1, &options->parameters[i]));
    return NULL;
}

static llscope_error *keep_bytes(struct rows *rows, const void *bytes, size_t length) {
    text_append(&rows->bytes, length ? bytes : "", length);
    text_append(&rows->bytes, "", 1);
    return text_check(&rows->bytes);
}

static llscope_error *read_value(sqlite3_stmt *row, int column, struct rows *rows) {
    int type = sqlite3_column_type(row, column);
    llscope_value value = {LLSCOPE_VALUE_NULL};
    if (type == SQLITE_INTEGER) {
        value.type = LLSCOPE_VALUE_INTEGER;
        value.integer = sqlite3_column_int64(row, column);
    } else if (type == SQLITE_FLOAT) {
        value.type = LLSCOPE_VALUE_REAL;
        value.real = sqlite3_column_double(row, column);
    } else if (type != SQLITE_NULL) {
        value.type = type == SQLITE_TEXT ? LLSCOPE_VALUE_TEXT : LLSCOPE_VALUE_BLOB;
        const void *bytes = sqlite3_column_blob(row, column);
        if (!bytes && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM)
            return error_no_memory();
        value.length = (uint64_t)sqlite3_column_bytes(row, column);
        TRY(keep_bytes(rows, bytes, value.length));
    }
    return PUSH(rows->values, value);
}

// The bytes have stopped moving by now.
static llscope_error *show(struct rows *rows, int column_count) {
    const char *at = rows->bytes.bytes;
    for (int i = 0; i < column_count; i++, at += strlen(at) + 1)
        TRY(PUSH(rows->columns, at));
    FOR_EACH (value, rows->values) {
        if (value->type == LLSCOPE_VALUE_TEXT || value->type == LLSCOPE_VALUE_BLOB) {
            value->bytes = at;
            at += value->length + 1;
        }
    }
    rows->shown.size = sizeof rows->shown;
    rows->shown.column_count = rows->columns.count;
    rows->shown.columns = rows->columns.items;
    rows->shown.values = rows->values.items;
    return NULL;
}

static llscope_error *run(struct db *db, const char *sql, const llscope_query_options *options,
                          struct rows *rows) {
    TRY(db_take_error(db));
    SCOPED(finalize) sqlite3_stmt *statement = NULL;
    TRY(prepare(db, sql, &statement));
    TRY(bind_all(db, statement, options));
    int column_count = sqlite3_column_count(statement);
    for (int i = 0; i < column_count; i++) {
        const char *name = sqlite3_column_name(statement, i);
        TRY(name ? keep_bytes(rows, name, strlen(name)) : error_no_memory());
    }
    int code = 0;
    for (; (code = sqlite3_step(statement)) == SQLITE_ROW; rows->shown.row_count++)
        for (int i = 0; i < column_count; i++)
            TRY(read_value(statement, i, rows));
    TRY(explain(db, code));
    return show(rows, column_count);
}

llscope_error *llscope_profile_query(llscope_profile *profile, const char *sql,
                                     const llscope_query_options *given, llscope_rows **rows) {
    REQUIRE(profile && sql && rows);
    llscope_query_options options;
    TRY(options_read(given, &options, sizeof options));
    struct rows *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    llscope_view_options as_view = {sizeof as_view, .cache_bytes = options.cache_bytes};
    struct view view;
    llscope_error *error = view_open(&view, profile, &as_view, NULL);
    if (!error)
        error = run(view.db, sql, &options, made);
    error_keep_first(&error, view_close(&view));
    if (error)
        llscope_rows_destroy(&made->shown);
    else
        *rows = &made->shown;
    return error;
}
