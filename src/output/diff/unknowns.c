// What a profile did not measure must not read as a change to 0, nor let a limit pass.
#include "output/diff/diff.h"

#include "profile/losses.h"

// A shortfall makes every figure of a collector too low, unless it is only `of_some` functions.
static const char tables[] =
    "CREATE TABLE collectors (collector PRIMARY KEY, flag) WITHOUT ROWID;"
    "CREATE TABLE shortfalls (side, collector, cause, of_some);"
    "CREATE TABLE code (side, symbol, name, is_seen, PRIMARY KEY (symbol, side)) WITHOUT ROWID";

void diff_create_unknowns(struct db *db) {
    db_script(db, tables);
    FOR_COLLECTORS (collector, LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | COLLECT_OF_RUN)
        DB_RUN(db, "INSERT INTO collectors (collector, flag) VALUES (?, ?)", TEXT(collector->name),
               INT(collector->flag));
}

static const char shortfalls_sql[] =
    "SELECT collector, cause, 0 FROM losses"
    " UNION ALL SELECT collector, counted(count(*), 'function') ||"
    "  iif(count(*) = 1, ' (', ' (such as ') || min(brief(name)) || ') had no probes for that', 1"
    " FROM missing_probes JOIN functions ON id = function WHERE matches(name, symbol, file)"
    " GROUP BY collector";

void diff_read_unknowns(struct db *db, struct view *view, int side) {
    sqlite3_stmt *row = view_query(view, shortfalls_sql);
    while (db_next_row(view->db, row))
        DB_RUN(db, "INSERT INTO shortfalls (side, collector, cause, of_some) VALUES (?, ?, ?, ?)",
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
    "INSERT INTO shortfalls (side, collector, cause, of_some)"
    " SELECT side, collector, iif(count(*) = 1, min(name) || ' was',"
    "  count(*) || ' functions, such as ' || min(name) || ', were') || ' built without llscope', 1"
    " FROM hidden, collectors WHERE collector != 'samples' AND (side OR collector != 'frames')"
    " GROUP BY 1, 2";

// Allocations are seen wherever they are made. A function is missing from a side that is short of
// some only if it is hidden there, but an object may be one that such code uses.
#define MARK_SHORT(column, side, missing)                                                          \
    "UPDATE changes SET " column "_exact = 0, status = iif(status = " missing ", 'kept', status)"  \
    " WHERE EXISTS (SELECT 1 FROM shortfalls s JOIN collectors USING (collector)"                  \
    "  WHERE s.side = " side " AND flag & changes.collectors AND CASE"                             \
    "   WHEN NOT of_some OR section = 'objects' THEN 1"                                            \
    "   WHEN section = 'totals' THEN id != 'allocated'"                                            \
    "   ELSE status != 'kept' AND symbol IN (SELECT symbol FROM hidden h WHERE h.side = s.side)"   \
    "  END)"

// A lower bound on stack is worth comparing with another, since it is the part that is known.
static const char forget_changes[] =
    "UPDATE changes SET change = NULL, percent = NULL, noise = NULL"
    " WHERE (NOT old_exact OR NOT new_exact)"
    " AND (collectors != ? OR (status = 'kept' AND (old ISNULL OR new ISNULL)))";

static const char write_notes[] =
    "INSERT INTO notes (topic, text)"
    " SELECT DISTINCT 'diff', " SHORTFALL_TEXT " || ', so some figures are unknown.'"
    " FROM shortfalls WHERE cause GLOB '* without llscope' OR collector = 'samples'";

void diff_apply_unknowns(struct db *db) {
    db_script(db, settle_pauses);
    db_script(db, find_hidden);
    db_script(db, MARK_SHORT("old", "0", "'added'"));
    db_script(db, MARK_SHORT("new", "1", "'removed'"));
    DB_RUN(db, forget_changes, INT(LLSCOPE_COLLECT_FRAMES));
    db_script(db, write_notes);
}
