// What the inputs say of themselves: whether they can be summed, and the sum's facts and notes.
#include "profile/merge/merge.h"

#include "format/collectors.h"

// Inputs must agree on these.
static const struct agreement {
    const char *fact;   // or NULL for that of `collector`
    const char *thing;  // that a profile has or lacks,
    const char *number; // or else the words for the value
    uint32_t collector;
} agreements[] = {
    {"llvm_version", .number = "LLVM"},
    {"ran", "a run of the program"},
    {.thing = "call counts", .collector = LLSCOPE_COLLECT_CALLS},
    {.thing = "block counts", .collector = LLSCOPE_COLLECT_BLOCKS},
    {.thing = "memory accesses", .collector = LLSCOPE_COLLECT_MEMORY},
    {.thing = "samples", .collector = LLSCOPE_COLLECT_SAMPLES},
    {.thing = "frame sizes", .collector = LLSCOPE_COLLECT_FRAMES},
    {.thing = "compile times", .collector = LLSCOPE_COLLECT_PASSES},
    {"line_bytes", .number = "--line-bytes"},
    {"sample_lines", .number = "--sample-lines"},
};

static llscope_error *copy_facts(struct merger *merger, size_t input, struct db *from) {
    // This reads every page, whose checksums are not looked at once the file is attached.
    if (!DB_NUMBER(from, "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1"))
        db_fail(from, db_damaged());
    DB_FOR (row, from, "SELECT key, value FROM facts") {
        sqlite3_stmt *insert =
            DB_QUERY(merger->db, "INSERT INTO given_facts (input, key, value) VALUES (?, ?, ?)",
                     INT(input), TEXT(db_column_text(row, 0)));
        if (insert)
            db_check(merger->db, sqlite3_bind_value(insert, 3, sqlite3_column_value(row, 1)));
        db_run_bound(merger->db, insert);
    }
    DB_FOR (row, from, "SELECT topic, text FROM notes WHERE text NOT GLOB 'Merged from *'")
        DB_RUN(merger->db, "INSERT INTO given_notes (path, topic, text) VALUES (?, ?, ?)",
               TEXT(merger->paths[input]), TEXT(db_column_text(row, 0)),
               TEXT(db_column_text(row, 1)));
    DB_FOR (row, from, "SELECT collector, cause FROM losses")
        DB_RUN(merger->db, "INSERT OR IGNORE INTO losses (collector, cause) VALUES (?, ?)",
               TEXT(db_column_text(row, 0)), TEXT(db_column_text(row, 1)));
    return db_take_error(from);
}

static llscope_error *check_agreement(struct merger *merger, size_t input,
                                      const struct agreement *agreement) {
    const char *first = merger->paths[0];
    const struct collector *collector = collector_with_flag(agreement->collector);
    const char *fact = agreement->fact ? agreement->fact : collector->name;
    char option[40] = "";
    if (collector->option)
        snprintf(option, sizeof option, " (%s=%s)", collector->option, collector->name);
    // Without accesses, the size of a line means nothing.
    DB_FOR (row, merger->db,
            "SELECT a, b FROM (SELECT coalesce((SELECT value FROM given_facts WHERE input = 0"
            "  AND key = ?1), ?1 = 'sample_lines') AS a, coalesce((SELECT value FROM given_facts"
            "  WHERE input = ?2 AND key = ?1), ?1 = 'sample_lines') AS b) WHERE a != b AND"
            " (?1 != 'line_bytes' OR (SELECT max(value) FROM given_facts WHERE key = 'memory'))",
            TEXT(fact), INT(input)) {
        if (agreement->number)
            return error_new(
                LLSCOPE_ERROR_INPUT, "made with %s %s, and %s with %s, so their sum would mislead",
                agreement->number, db_column_text(row, 1), first, db_column_text(row, 0));
        bool has = db_column(row, 1);
        return error_new(LLSCOPE_ERROR_INPUT, "it %s %s%s, which %s %s, so their sum would mislead",
                         has ? "has" : "lacks", agreement->thing, option, first,
                         has ? "lacks" : "has");
    }
    return NULL;
}

llscope_error *facts_read(struct merger *merger) {
    struct db *db = merger->db;
    db_script(db, "CREATE TEMP TABLE given_facts (input, key, value, PRIMARY KEY (key, input));"
                  "CREATE TEMP TABLE given_notes (path, topic, text)");
    for (size_t input = 0; input < merger->count; input++) {
        llscope_profile *profile = NULL;
        TRY(llscope_profile_open(merger->paths[input], &profile));
        llscope_error *error = copy_facts(merger, input, &profile->db);
        llscope_profile_close(profile);
        TRY(error);
        for (size_t i = 0; i < LENGTH(agreements); i++)
            TRY(error_about(merger->paths[input], check_agreement(merger, input, &agreements[i])));
    }
    merger->keeps_traces =
        DB_NUMBER(db,
                  "SELECT min(traced IN (0, ?)) FROM (SELECT sum(value) AS traced FROM given_facts"
                  " WHERE key IN ('trace_calls', 'trace_memory') GROUP BY key)",
                  INT(merger->count));
    merger->keeps_contexts = DB_NUMBER(
        db, "SELECT coalesce(sum(value), 0) IN (0, ?) FROM given_facts WHERE key = 'contexts'",
        INT(merger->count));
    merger->keeps_caches = DB_NUMBER(db,
                                     "SELECT count(*) IN (0, ?) AND count(DISTINCT value) < 2"
                                     " FROM given_facts WHERE key = 'simulate'",
                                     INT(merger->count));
    merger->tick_femtoseconds = (uint64_t)DB_NUMBER(
        db, "SELECT min(value) FROM given_facts WHERE key = 'tick_femtoseconds' AND value");
    return db_take_error(db);
}

#define FAILED "(signal NOTNULL OR coalesce(exit_status, 0))"

// A fact without a rule holds where the inputs agree on it.
static const char facts_sql[] =
    "INSERT INTO facts (key, value) SELECT key, CASE"
    "  WHEN key IN ('inlined', 'peak_instrumented', 'trace_cut', 'recursion_lost',"
    "   'use_sample_lines', 'modules_without_types') THEN max(value)"
    "  WHEN key IN ('cache_bytes', 'line_bytes', 'llscope_version') THEN min(value)"
    "  WHEN key IN ('shared_line_count', 'cpu_ns', 'unrecorded_cpu_ns') THEN sum(value)"
    "  WHEN count(DISTINCT value) = 1 THEN max(value) END FROM given_facts GROUP BY key;"
    "REPLACE INTO facts (key, value) SELECT 'runs', count(*) FROM runs;"
    // The worst ending stands for all: a failure with a stack trace, if there is one.
    "REPLACE INTO facts (key, value)"
    " WITH worst AS MATERIALIZED (SELECT * FROM runs ORDER BY NOT " FAILED ","
    "  process NOT IN (SELECT (SELECT max(process) FROM runs r WHERE r.process <= t.process)"
    "   FROM traces JOIN threads t ON t.id = traces.thread), signal ISNULL, id LIMIT 1)"
    " SELECT 'signal', signal FROM worst UNION ALL SELECT 'exit_status', exit_status FROM worst"
    " UNION ALL SELECT 'worst_run', id FROM worst";

static const char notes_sql[] =
    "INSERT INTO notes (topic, text)"
    " SELECT 'all', 'Merged from ' || count(*) || ' runs. Counts are sums and peaks the largest;"
    " each module''s compile time is from the first run that had it.' FROM runs"
    " HAVING count(*) > 1;"
    "INSERT INTO notes (topic, text)"
    " SELECT 'backtrace', 'Merged from runs of which ' || count(*) || ' crashed or"
    " failed. The ending shown is that of ' || (SELECT profile FROM runs, facts"
    "  WHERE key = 'worst_run' AND id = value) || '.' FROM runs WHERE " FAILED " HAVING count(*);"
    "INSERT INTO notes (topic, text)"
    " SELECT topic, iif(count(DISTINCT path) = 1, 'In ' || path,"
    "  'In each of ' || count(DISTINCT path) || ' profiles') || ': ' || text FROM given_notes"
    " GROUP BY topic, text ORDER BY min(rowid);"
    "INSERT INTO notes (topic, text)"
    " SELECT 'memory', 'The machines'' caches differ, so misses are for the"
    " smallest unless --cache says otherwise.' FROM facts WHERE key = 'memory' AND value"
    " AND (SELECT count(DISTINCT value) FROM given_facts WHERE key = 'cache_bytes') > 1";

static const char without_traces_sql[] =
    "INSERT INTO notes (topic, text)"
    " SELECT 'all', 'The traces are left out, because the merged profiles were not"
    " all made with the same --trace.' FROM given_facts"
    " WHERE key IN ('trace_calls', 'trace_memory') AND value LIMIT 1;"
    "DELETE FROM notes WHERE topic = 'trace';"
    "DELETE FROM facts WHERE key IN ('trace_cut', 'tick_femtoseconds');"
    "REPLACE INTO facts (key, value)"
    " VALUES ('trace_calls', 0), ('trace_memory', 0)";

static const char without_contexts_sql[] =
    "INSERT INTO notes (topic, text) VALUES ('all', 'The contexts are left out, because only some"
    " of the merged profiles have them.');"
    "REPLACE INTO facts (key, value) VALUES ('contexts', 0)";

static const char without_caches_sql[] =
    "INSERT INTO notes (topic, text) VALUES ('memory', 'The simulated caches are left out, because"
    " the merged profiles were not all made with the same --simulate.');"
    "DELETE FROM facts WHERE key = 'simulate'";

void facts_finish(struct merger *merger) {
    struct db *db = merger->db;
    db_script(db, facts_sql);
    db_script(db, notes_sql);
    if (!merger->keeps_contexts)
        db_script(db, without_contexts_sql);
    if (!merger->keeps_caches)
        db_script(db, without_caches_sql);
    if (!merger->keeps_traces)
        db_script(db, without_traces_sql);
    else if (merger->tick_femtoseconds)
        DB_RUN(db, "REPLACE INTO facts (key, value) VALUES ('tick_femtoseconds', ?)",
               INT(merger->tick_femtoseconds));
    db_script(db, "DROP TABLE given_facts; DROP TABLE given_notes");
}
