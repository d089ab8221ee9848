// Later formats only add tables, and columns at the ends of tables. So an older profile is read
// through temporary tables and views that supply what it lacks, and its file stays as it is.
#include "profile/profile.h"

#include "base/text.h"

static void supply_table(struct db *db, struct db *current, const char *table) {
    int64_t known = DB_NUMBER(db, "SELECT count(*) FROM pragma_table_info(?, 'main')", TEXT(table));
    SCOPED_TEXT struct text missing = {0};
    DB_FOR (row, current, "SELECT name FROM pragma_table_info(?) WHERE cid >= ?", TEXT(table),
            INT(known))
        text_printf(&missing, "%s%s\"%s\"", missing.length ? ", " : "", known ? "NULL AS " : "",
                    db_column_text(row, 0));
    SCOPED_TEXT struct text sql = {0};
    if (missing.length && known)
        text_printf(&sql, "CREATE TEMP VIEW %s AS SELECT *, %s FROM main.%s", table, missing.bytes,
                    table);
    else if (missing.length)
        text_printf(&sql, "CREATE TEMP TABLE %s (%s)", table, missing.bytes);
    db_fail(db, text_check(missing.failed ? &missing : &sql));
    db_script(db, text_string(&sql));
}

void profile_upgrade(struct db *db) {
    llscope_profile *empty = NULL;
    db_fail(db, profile_create(NULL, false, &empty));
    if (!empty)
        return;
    DB_FOR (row, &empty->db, "SELECT name FROM sqlite_master WHERE type = 'table'")
        supply_table(db, &empty->db, db_column_text(row, 0));
    db_fail(db, db_take_error(&empty->db));
    llscope_profile_close(empty);
}
