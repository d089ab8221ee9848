// Later formats only add tables and columns at the ends of tables, or let a view stand in for a
// table. So an older profile is read through temporary tables and views that supply what it lacks,
// and its file stays as it is. Its bounds are computed anew.
#include "profile/profile.h"

#include "base/text.h"
#include "profile/contradictions.h"
#include "profile/depth/bounds.h"
#include "profile/losses.h"

enum { FORMAT_WITH_STORED_TEXTS = 9 };

// Before format 4, only notes told of losses.
static const char losses_from_notes[] =
    "WITH causes (pattern, collectors, cause) AS (VALUES"
    " ('* threads were not recorded*', '*', '" LOST_THREADS "'),"
    " ('* threads were not sampled*', 'samples', '" LOST_THREADS "'),"
    " ('* processes were not recorded*', '*', '" LOST_PROCESSES "'),"
    " ('* objects were not recorded*', '[^s]*', '" LOST_OBJECTS "'),"
    " ('* is not wholly recorded*', '[^s]*', '" LOST_OBJECTS "'),"
    " ('* records were damaged*', '*', '" LOST_RECORDS "'),"
    " ('* accesses were dropped*', 'memory', '" LOST_RECORDS "'),"
    " ('* indirect calls were dropped*', 'calls', '" LOST_RECORDS "'),"
    " ('*paused for the whole run*', '*', '" LOST_EVERYTHING "'),"
    " ('*paused for part of the run*', '*', '" LOST_BY_PAUSE "'))"
    " INSERT INTO temp.losses (collector, cause)"
    " SELECT DISTINCT key, cause FROM facts, causes, notes"
    " WHERE key IN ('calls', 'blocks', 'memory', 'samples') AND value AND key GLOB collectors"
    " AND text GLOB pattern";

static void supply_table(struct db *db, struct db *current, const char *table) {
    int64_t known = DB_NUMBER(db, "SELECT count(*) FROM pragma_table_info(?, 'main')", TEXT(table));
    SCOPED_TEXT struct text missing = {0};
    DB_FOR (row, current, "SELECT name FROM pragma_table_info(?) WHERE cid >= ?", TEXT(table),
            INT(known)) {
        const char *column = db_column_text(row, 0);
        const char *value = equal(column, "target_list") ? OLD_TARGET_LIST " AS " : "NULL AS ";
        text_printf(&missing, "%s%s\"%s\"", missing.length ? ", " : "", known ? value : "", column);
    }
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
    DB_FOR (row, &empty->db,
            "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND NOT instr(?, sql)"
            " AND name NOT GLOB 'stored_*' AND name NOT IN ('texts', 'target_lists')",
            TEXT(profile_bounds_schema))
        supply_table(db, &empty->db, db_column_text(row, 0));
    db_fail(db, db_take_error(&empty->db));
    llscope_profile_close(empty);
    if (DB_NUMBER(db, "PRAGMA user_version") < FORMAT_WITH_TARGET_LISTS)
        db_script(db, "CREATE TEMP VIEW target_lists AS " OLD_TARGET_LISTS("main"));
    if (DB_NUMBER(db, "PRAGMA user_version") < FORMAT_WITH_STORED_TEXTS)
        db_script(db, "CREATE TEMP VIEW stored_locations AS SELECT * FROM locations");
    if (DB_NUMBER(db, "PRAGMA user_version") < FORMAT_WITH_REMARKS)
        db_script(db, "CREATE TEMP VIEW stored_remarks AS SELECT * FROM remarks");
    if (DB_NUMBER(db, "PRAGMA user_version") < 4)
        db_script(db, losses_from_notes);
    contradictions_open_in_old(db);
    bounds_replace(db, NULL);
}
