#include "profile/db.h"

#include <errno.h>

void db_fail(struct db *db, llscope_error *error) {
    error_keep_first(&db->error, error);
}

llscope_error *db_damaged(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "the profile is damaged");
}

void db_check(struct db *db, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || db->error)
        return;
    if (code == SQLITE_IOERR && db->file_error && *db->file_error) {
        errno = *db->file_error;
        db->error = error_from_errno("cannot write the profile");
        return;
    }
    if (code == SQLITE_CORRUPT) {
        db->error = db_damaged();
        return;
    }
    db->error = code == SQLITE_NOMEM ? error_no_memory()
                                     : error_new(LLSCOPE_ERROR_INPUT, "cannot use the profile: %s",
                                                 sqlite3_errmsg(db->handle));
}

sqlite3_stmt *db_prepare(struct db *db, const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (!db->error)
        db_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL));
    return statement;
}

sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values, size_t count) {
    uint64_t *slot = map_slot(&db->statements, KEY(sql));
    if (!slot) {
        db_fail(db, error_no_memory());
        return NULL;
    }
    if (!*slot)
        *slot = KEY(db_prepare(db, sql));
    sqlite3_stmt *statement = (sqlite3_stmt *)(uintptr_t)*slot;
    sqlite3_reset(statement);
    for (int i = 0; statement && i < (int)count; i++) {
        if (values[i].type == DB_INTEGER)
            db_check(db, sqlite3_bind_int64(statement, i + 1, values[i].integer));
        else if (values[i].type == DB_TEXT)
            db_check(db, sqlite3_bind_text(statement, i + 1, values[i].text, -1, SQLITE_STATIC));
        else
            db_check(db, sqlite3_bind_null(statement, i + 1));
    }
    return statement;
}

bool db_next_row(struct db *db, sqlite3_stmt *statement) {
    int code = statement && !db->error ? sqlite3_step(statement) : SQLITE_DONE;
    db_check(db, code);
    if (code != SQLITE_ROW)
        sqlite3_reset(statement);
    return code == SQLITE_ROW;
}

void db_run_bound(struct db *db, sqlite3_stmt *statement) {
    while (db_next_row(db, statement))
        continue;
}

int64_t db_number_bound(struct db *db, sqlite3_stmt *statement) {
    int64_t number = db_next_row(db, statement) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_reset(statement);
    return number;
}

void db_script(struct db *db, const char *sql) {
    if (!db->error)
        db_check(db, sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

llscope_error *db_take_error(struct db *db) {
    FOR_MAP (statement, &db->statements)
        sqlite3_reset((sqlite3_stmt *)(uintptr_t)statement->value);
    llscope_error *error = db->error;
    db->error = NULL;
    bool blames_file = db->path && llscope_error_get_code(error) == LLSCOPE_ERROR_INPUT;
    return blames_file ? error_about(db->path, error) : error;
}

void db_close(struct db *db) {
    FOR_MAP (statement, &db->statements)
        sqlite3_finalize((sqlite3_stmt *)(uintptr_t)statement->value);
    map_free(&db->statements);
    sqlite3_close(db->handle);
    free(db->path);
    llscope_error_destroy(db->error);
}
