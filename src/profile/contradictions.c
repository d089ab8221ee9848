#include "profile/contradictions.h"

#include "profile/depth/bounds.h"
#include "profile/profile.h"

// A set knows a function by the name that the program used. A run knows it by where the call
// arrived, which for a library's function may have another name. For an ifunc, which has no
// frame, it is a stub or a variant.
#define STRAY_TARGETS                                                                              \
    "SELECT DISTINCT t.site, c.callee FROM target_sets t CROSS JOIN call_counts c USING (site)"    \
    " JOIN functions reached ON reached.id = c.callee WHERE NOT t.open AND c.count"                \
    " AND NOT EXISTS (SELECT 1 FROM possible_targets WHERE site = t.site AND function = c.callee)" \
    " AND NOT EXISTS (SELECT 1 FROM possible_targets p JOIN functions f ON f.id = p.function"      \
    "  WHERE p.site = t.site AND NOT f.recorded AND (reached.module ISNULL OR f.module NOTNULL"    \
    "   AND NOT EXISTS (SELECT 1 FROM frames WHERE function = f.id AND frame_bytes)))"

static bool is_any_contradicted(struct db *db) {
    return DB_NUMBER(db, "SELECT EXISTS (" STRAY_TARGETS ")");
}

static const char open_sets[] =
    "CREATE TEMP TABLE strays AS " STRAY_TARGETS ";"
    "INSERT INTO notes (topic, text)"
    " SELECT 'all', 'The indirect call in ' || caller.name || coalesce(' at ' || s.place, '') ||"
    "  ' reached ' || group_concat(reached.name, ', ') || ', which its closed set of targets"
    " lacked. The set is now open, and the stack bounds that rested on it are withdrawn.'"
    " FROM strays JOIN sites s ON s.id = site JOIN functions caller ON caller.id = s.function"
    " JOIN functions reached ON reached.id = strays.callee GROUP BY site;"
    "UPDATE target_sets SET open = 1, contradicted = 1 WHERE site IN (SELECT site FROM strays);"
    "INSERT INTO possible_targets (site, function) SELECT site, callee FROM strays;"
    "DELETE FROM premises WHERE site IN (SELECT site FROM strays);"
    "DROP TABLE strays";

bool contradictions_open(struct db *db) {
    bool any = is_any_contradicted(db);
    if (any)
        db_script(db, open_sets);
    return any;
}

void contradictions_withdraw_bounds(struct db *db) {
    if (!contradictions_open(db))
        return;
    SCOPED_TEXT struct text sql = {0};
    DB_FOR (row, db, "SELECT name FROM sqlite_master WHERE type = 'table' AND instr(?, sql)",
            TEXT(profile_bounds_schema))
        text_printf(&sql, "DELETE FROM %s;", db_column_text(row, 0));
    db_fail(db, text_check(&sql));
    db_script(db, text_string(&sql));
    bounds_compute(db, NULL);
}

void contradictions_open_in_old(struct db *db) {
    if (!is_any_contradicted(db))
        return;
    db_script(db, "DROP VIEW temp.target_sets;"
                  "CREATE TEMP TABLE target_sets AS SELECT site, open, signature_matches,"
                  " 0 AS contradicted, " OLD_TARGET_LIST " AS target_list FROM main.target_sets;"
                  "CREATE INDEX temp.old_sets ON target_sets (site);"
                  "CREATE TEMP TABLE possible_targets AS SELECT * FROM main.possible_targets;"
                  "CREATE INDEX temp.old_targets ON possible_targets (site, function);"
                  "DROP VIEW temp.target_lists;"
                  "CREATE TEMP VIEW target_lists AS " OLD_TARGET_LISTS(
                      "temp") ";"
                              "CREATE TEMP TABLE notes AS SELECT * FROM main.notes");
    db_script(db, open_sets);
}
