// SQLite with one error check at the end: after a failure, statements do nothing.
#pragma once

#include "base/map.h"
#include "base/text.h"

#include <sqlite3.h>

struct db {
    sqlite3 *handle;
    struct map statements; // by the address of their SQL
    llscope_error *error;
    char *path;            // may be NULL; else errors that blame the file name it
    const int *file_error; // may be NULL; else the cause of a failure to read or write
};

struct db_value {
    enum { DB_NULL, DB_INTEGER, DB_TEXT } type;
    int64_t integer;
    const char *text;
};

static inline struct db_value db_integer(uint64_t value, bool known) {
    return (struct db_value){known ? DB_INTEGER : DB_NULL, (int64_t)value, NULL};
}

static inline struct db_value db_text(const char *text, bool known) {
    return (struct db_value){text && (known || *text) ? DB_TEXT : DB_NULL, 0, text};
}

#define INT(value) db_integer((uint64_t)(value), true)
#define INT_IF(known, value) db_integer((uint64_t)(value), (known))
// These two store NULL for 0 and for "".
#define INT_OR_NULL(value) db_nonzero((uint64_t)(value))
#define TEXT_OR_NULL(value) db_text((value), false)
#define TEXT(value) db_text((value), true)

static inline struct db_value db_nonzero(uint64_t value) {
    return db_integer(value, value != 0);
}

// `sql` must be a literal, because it is prepared only once. The text of values is borrowed until
// the statement is next used.
sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values, size_t count);
// Whether there is a row. A finished statement is reset.
bool db_next_row(struct db *db, sqlite3_stmt *statement);
void db_run_bound(struct db *db, sqlite3_stmt *statement);
// The first column of the first row, or 0.
int64_t db_number_bound(struct db *db, sqlite3_stmt *statement);

#define DB_VALUES(...) ((const struct db_value[]){{0}, __VA_ARGS__})
#define DB_QUERY(db, sql, ...)                                                                     \
    db_bind((db), (sql), DB_VALUES(__VA_ARGS__) + 1,                                               \
            sizeof DB_VALUES(__VA_ARGS__) / sizeof(struct db_value) - 1)
#define DB_RUN(db, ...) db_run_bound((db), DB_QUERY((db), __VA_ARGS__))
#define DB_NUMBER(db, ...) db_number_bound((db), DB_QUERY((db), __VA_ARGS__))
#define DB_FOR(row, db, ...)                                                                       \
    for (sqlite3_stmt *row = DB_QUERY((db), __VA_ARGS__); db_next_row((db), row);)

static inline uint64_t db_column(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

static inline bool db_column_is_null(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL;
}

// "" for NULL. SQLite allocates to spell a number, and would report that only at the next row.
static inline const char *db_column_text(sqlite3_stmt *row, int column) {
    const unsigned char *text = sqlite3_column_text(row, column);
    if (!text && sqlite3_errcode(sqlite3_db_handle(row)) == SQLITE_NOMEM)
        text_count_failure();
    return text ? (const char *)text : "";
}

static inline const char *db_column_text_or_null(sqlite3_stmt *row, int column) {
    return db_column_is_null(row, column) ? NULL : db_column_text(row, column);
}

// For SQL that is built at run time. The caller finalizes the statement, which may be NULL.
sqlite3_stmt *db_prepare(struct db *db, const char *sql);
void db_script(struct db *db, const char *sql);
// Notes SQLite's result code, or another failure.
void db_check(struct db *db, int code);
void db_fail(struct db *db, llscope_error *error);
llscope_error *db_damaged(void);
// Hands over the first failure, and makes the statements work again.
llscope_error *db_take_error(struct db *db);
void db_close(struct db *db);
