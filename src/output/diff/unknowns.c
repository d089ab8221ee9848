// What a profile did not measure must not read as a change to 0, nor let a limit pass.
#include "output/diff/diff.h"

// A shortfall makes every figure of a collector too low, unless it is only `of_some` functions.
const char diff_unknown_tables[] =
    "CREATE TABLE shortfalls (side, fact, cause, of_some);"
    "CREATE TABLE code (side, symbol, name, is_seen, PRIMARY KEY (symbol, side)) WITHOUT ROWID";

#define LACKING(fact, lacks)                                                                       \
    "SELECT '" fact "', counted(count(*), 'function') || iif(count(*) = 1, ' (', ' (such as ') ||" \
    " min(brief(name)) || ') had no probes for that', 1 FROM functions f"                          \
    " WHERE " lacks " AND matches(name, symbol, file) HAVING count(*) AND " FACT(fact)

static const char shortfalls_sql[] =
    "SELECT collector, cause, 0 FROM losses"
    " UNION ALL " LACKING("calls", LACKS_CALLS) " UNION ALL " LACKING(
        "blocks", LACKS_BLOCKS) " UNION ALL " LACKING("memory", LACKS_ACCESSES);

void diff_read_unknowns(struct db *db, struct view *view, int side) {
    sqlite3_stmt *row = view_query(view, shortfalls_sql);
    while (db_next_row(view->db, row))
        DB_RUN(db, "INSERT INTO shortfalls (side, fact, cause, of_some) VALUES (?, ?, ?, ?)",
               INT(side), TEXT(db_column_text(row, 0)), TEXT(db_column_text(row, 1)),
               INT(db_column(row, 2)));
    sqlite3_finalize(row);
    row =
        view_query(view, "SELECT symbol, brief(name), module NOTNULL FROM functions"
                         " WHERE key = symbol AND (module ISNULL OR matches(name, symbol, file))");
    while (db_next_row(view->db, row))
        DB_RUN(db, "INSERT OR IGNORE INTO code (side, symbol, name, is_seen) VALUES (?, ?, ?, ?)",
               INT(side), TEXT(db_column_text(row, 0)), TEXT(db_column_text(row, 1)),
               INT(db_column(row, 2)));
    sqlite3_finalize(row);
}

// Two runs that were both paused are taken to measure the same part.
static const char settle_pauses[] =
    "DELETE FROM shortfalls WHERE cause = '" LOST_BY_PAUSE "' AND"
    " (SELECT count(DISTINCT side) FROM shortfalls WHERE cause = '" LOST_BY_PAUSE "') = 2";

// A function whose code one profile has, and the other only calls, has not gone away.
static const char find_hidden[] =
    "CREATE TABLE hidden AS SELECT a.side, symbol, a.name FROM code a JOIN code b USING (symbol)"
    " WHERE NOT a.is_seen AND b.is_seen;"
    "INSERT INTO shortfalls (side, fact, cause, of_some)"
    " SELECT side, column1, iif(count(*) = 1, min(name) || ' was',"
    "  count(*) || ' functions, such as ' || min(name) || ', were') || ' built without llscope', 1"
    " FROM hidden, (VALUES ('frames'), ('calls'), ('blocks'), ('memory'), ('passes'))"
    " WHERE side OR column1 != 'frames' GROUP BY 1, 2";

// Allocations are seen wherever they are made. A function is missing from a side that is short of
// some only if it is hidden there, but an object may be one that such code uses.
#define IS_SHORT(side)                                                                             \
    "EXISTS (SELECT 1 FROM shortfalls s WHERE s.side = " side " AND s.fact = changes.fact"         \
    " AND CASE WHEN NOT of_some OR section = 'objects' THEN 1"                                     \
    "  WHEN section = 'totals' THEN id != 'allocated'"                                             \
    "  ELSE status != 'kept' AND symbol IN (SELECT symbol FROM hidden h WHERE h.side = s.side) "   \
    "END)"

#define MARK(column, side, missing)                                                                \
    "UPDATE changes SET " column "_exact = 0, status = iif(status = '" missing                     \
    "', 'kept', status)"                                                                           \
    " WHERE " IS_SHORT(side) ";"

// A lower bound on stack is worth comparing with another, since it is the part that is known.
static const char forget_changes[] =
    "UPDATE changes SET change = NULL, percent = NULL, noise = NULL"
    " WHERE (NOT old_exact OR NOT new_exact) AND (fact != 'frames' OR"
    "  (status = 'kept' AND (old ISNULL OR new ISNULL)))";

#define SIDE_NAME "iif(side, 'new', 'old')"

static const char write_notes[] =
    "INSERT INTO notes (topic, text) SELECT fact, 'In the ' || " SIDE_NAME
    " || ' profile, ' || cause || '.'"
    " FROM shortfalls;"
    "INSERT INTO notes (topic, text) SELECT DISTINCT 'diff', 'In the ' || " SIDE_NAME
    " || ' profile, ' || cause"
    " || ', so some figures are unknown.' FROM shortfalls"
    " WHERE cause GLOB '* without llscope' OR fact = 'samples'";

void diff_apply_unknowns(struct db *db) {
    db_script(db, settle_pauses);
    db_script(db, find_hidden);
    db_script(db, MARK("old", "0", "added") MARK("new", "1", "removed"));
    db_script(db, forget_changes);
    db_script(db, write_notes);
}
