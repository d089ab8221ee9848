// The loops that are vectorised, and the calls that are inlined, in only one of the profiles.
#include "output/diff/diff.h"

#include "output/view/remarks.h"

// A loop goes by its place, over all its copies, and a call by its caller and callee. Either counts
// as done only if it was done everywhere.
static const char subjects_sql[] =
    "SELECT pass_name, function_name, coalesce(callee_name, ''), user_file, user_line, user_col,"
    " trim(source_line(user_file, user_line)), outcome = 'passed', sum_executed,"
    " iif(outcome = 'missed'," DECISION_WHY ", NULL)"
    " FROM (SELECT decision, row_number() OVER (same ORDER BY outcome, executed DESC, decision) AS "
    "rank,"
    "  sum(executed) OVER same AS sum_executed FROM" DECISIONS
    "  WHERE pass_name IN ('inline', 'loop-vectorize') AND outcome != 'analysis' AND" IS_MATCH(
        "function_name, callee_name, user_file") "  WINDOW same AS (PARTITION BY pass_name, "
                                                 "callee_name, user_file,"
                                                 "   iif(of_loop AND user_line, user_line || ':' "
                                                 "|| user_col, function_name)))" JOIN_DECISIONS
                                                 "WHERE rank = 1";

void diff_read_decisions(struct db *db, struct view *view, int side) {
    db_script(db,
              "CREATE TABLE IF NOT EXISTS subjects (side, pass, function, callee, file, line, col,"
              " source, is_done, executed, reason)");
    remarks_keep_decisions(view);
    sqlite3_stmt *row = view_query(view, subjects_sql);
    while (db_next_row(view->db, row)) {
        sqlite3_stmt *insert = DB_QUERY(
            db, "INSERT INTO subjects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", INT(side));
        for (int i = 0; insert && i < sqlite3_column_count(row); i++)
            db_check(db, sqlite3_bind_value(insert, i + 2, sqlite3_column_value(row, i)));
        db_run_bound(db, insert);
    }
    sqlite3_finalize(row);
}

// Edits move lines, change them, and change what is inlined where. So each key pairs what the ones
// before it have left, in order of place, where both sides have equally many.
#define END_OF_FILE "path_end(file, 1)"
static const char *const pairing_keys[] = {
    "function, file, source",
    "function, " END_OF_FILE ", source",
    "iif(callee = '' AND source NOTNULL, '', function), " END_OF_FILE ", source",
    "function, " END_OF_FILE,
    "function, " END_OF_FILE ", line",
    "function",
};

void diff_pair_decisions(struct db *db) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, "CREATE TABLE subject_partners (subject INTEGER PRIMARY KEY, partner INTEGER);");
    for (size_t i = 0; i < LENGTH(pairing_keys); i++)
        text_printf(
            &sql,
            "INSERT INTO subject_partners (subject, partner)"
            " WITH unpaired AS (SELECT rowid AS id, side, json_array(pass, callee, %s) AS key,"
            "  line, col FROM subjects WHERE rowid NOT IN (SELECT subject FROM subject_partners)),"
            " ranked AS (SELECT id, key, count(*) OVER same AS count,"
            "  row_number() OVER (same ORDER BY line, col) AS rank FROM unpaired"
            "  WINDOW same AS (PARTITION BY side, key)),"
            " found (a, b) AS MATERIALIZED (SELECT min(id), max(id) FROM ranked"
            "  GROUP BY key, count, rank HAVING count(*) = 2)"
            " SELECT a, b FROM found UNION ALL SELECT b, a FROM found;",
            pairing_keys[i]);
    text_add(&sql,
             "CREATE TABLE changed_decisions AS SELECT n.pass, n.is_done, n.function,"
             " nullif(n.callee, '') AS callee, n.file, n.line, o.line AS old_line, n.executed,"
             " coalesce(n.reason, o.reason) AS reason FROM subject_partners"
             " JOIN subjects n ON n.rowid = subject JOIN subjects o ON o.rowid = partner WHERE "
             "n.side AND n.is_done != o.is_done;"
             "INSERT INTO facts (key, value) VALUES ('remarks', 1)");
    db_fail(db, text_check(&sql));
    db_script(db, text_string(&sql));
}

#define CHANGE                                                                                     \
    " iif(is_done, 'now ', 'no longer ') || iif(pass = 'inline', 'inlined', 'vectorised') "
#define ORDER " FROM changed_decisions ORDER BY is_done, executed DESC, file, line, callee"

void diff_print_decisions(struct view *view) {
    if (view_fact(view, "remarks"))
        text_table(view, "Vectorising and inlining",
                   "SELECT coalesce(executed, '') AS \"#executed\","
                   " coalesce(label(callee), 'loop') || ' ' ||" CHANGE "AS \"~what\","
                   " function AS \"&function\", file || coalesce(':' || line, '') AS \"-where\","
                   " iif(is_done, 'before: ', '') || reason AS \"^why not\"" ORDER);
}

void diff_json_decisions(struct view *view) {
    if (!view_fact(view, "remarks"))
        json_fields(view, "SELECT NULL AS remarks");
    else
        json_top_rows(view, "remarks",
                      "SELECT pass, iif(is_done, 'missed', 'passed') AS old,"
                      " iif(is_done, 'passed', 'missed') AS new," CHANGE
                      "AS change, function, callee,"
                      " file, line, old_line, executed, reason" ORDER);
}
