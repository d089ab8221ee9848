#include "profile/bulk.h"

#define TABLE(name, key, values) {name, "INSERT INTO " name " VALUES (" values ")", key}

static const struct {
    const char *name, *insert;
    enum tree_key key;
} tables[BULK_TABLES] = {
    [BULK_TEXTS] = TABLE("stored_texts", KEY_IS_ID, "?,?,?"),
    [BULK_LOCATIONS] = TABLE("stored_locations", KEY_IS_ID, "?,?,?,?,?,?,?,?,?,?,?"),
    [BULK_BLOCKS] = TABLE("stored_blocks", KEY_IS_PAIR, "?,?,?,?,?"),
    [BULK_SITES] = TABLE("stored_sites", KEY_IS_ID, "?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?"),
    [BULK_PASS_MODULES] = TABLE("pass_modules", KEY_IS_ID, "?,?,?,?,?"),
    [BULK_PASSES] = TABLE("passes", KEY_IS_ID, "?,?,?,?,?,?,?,?,?,?,?"),
    [BULK_PASS_FUNCTIONS] = TABLE("stored_pass_functions", KEY_IS_ID, "?,?,?,?,?,?,?,?,?,?,?"),
    [BULK_PASS_PAIRS] = TABLE("stored_pass_pairs", KEY_IS_PAIR, "?,?,?,?,?,?,?,?,?"),
    [BULK_PASS_SPANS] = TABLE("pass_spans", KEY_IS_POSITION, "?,?,?,?,?,?"),
    [BULK_REMARKS] =
        TABLE("stored_remarks", KEY_IS_ID, "?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?"),
    [BULK_REGION_BLOCKS] = TABLE("region_blocks", KEY_IS_POSITION, "?,?,?,?"),
};

// These codes have not passed through SQLite, which has no message for them.
static void check(struct db *db, int code) {
    if (code == SQLITE_MISUSE || code == SQLITE_TOOBIG)
        db_fail(db, error_new(LLSCOPE_ERROR_INPUT, "cannot store a row: %s", sqlite3_errstr(code)));
    else if (code)
        db_check(db, (uint8_t)code);
}

// SQLite lets go of the file at the first read after the change of mode. It then takes the new
// pages for another writer's.
void bulk_begin(struct bulk *bulk) {
    struct db *db = bulk->db;
    db_script(db, "COMMIT; PRAGMA main.locking_mode = NORMAL");
    for (size_t i = 0; i < BULK_TABLES; i++) {
        int64_t root = DB_NUMBER(db, "SELECT rootpage FROM sqlite_master WHERE name = ?",
                                 TEXT(tables[i].name));
        if (!(bulk->trees[i] = page_tree_create(&bulk->pages, (uint32_t)root, tables[i].key)))
            db_fail(db, error_no_memory());
    }
    if (!db->error)
        check(db, page_file_open(&bulk->pages, db->handle));
}

void bulk_end(struct bulk *bulk) {
    struct db *db = bulk->db;
    for (size_t i = 0; i < BULK_TABLES; i++) {
        if (!db->error)
            check(db, page_tree_finish(bulk->trees[i]));
        page_tree_destroy(bulk->trees[i]);
        bulk->trees[i] = NULL;
    }
    if (!db->error)
        check(db, page_file_finish(&bulk->pages));
    // If only roots have changed, the header does not show that the cached pages are stale.
    db_script(db, "PRAGMA shrink_memory; PRAGMA main.locking_mode = EXCLUSIVE; BEGIN");
}

void bulk_add(struct bulk *bulk, enum bulk_table table, const struct db_value *values,
              size_t count) {
    struct db *db = bulk->db;
    if (!bulk->trees[table])
        db_run_bound(db, db_bind(db, tables[table].insert, values, count));
    else if (!db->error)
        check(db, page_tree_add(bulk->trees[table], values, count));
}
