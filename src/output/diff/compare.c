// Reads both profiles' figures, and pairs them.
#include "output/diff/diff.h"

static const char tables[] =
    "CREATE TABLE figures (side, section, kind, id, symbol, name, file, line, value, exact, spread,"
    " path, collectors, doubtful);"
    "CREATE TABLE partners (figure INTEGER PRIMARY KEY, partner INTEGER)";

// A static function's id has its file's name, which may differ between two checkouts, or have more
// folders in one profile. So what paths and ids leave unpaired is paired by ever shorter ends of
// the paths, wherever that leaves no choice.
static const char *const pairing_keys[] = {"symbol, path",
                                           "id",
                                           "symbol, path_end(path, 8)",
                                           "symbol, path_end(path, 4)",
                                           "symbol, path_end(path, 3)",
                                           "symbol, path_end(path, 2)",
                                           "symbol, path_end(path, 1)",
                                           "symbol"};

static const char changes[] =
    "CREATE TABLE changes AS WITH pairs (o, n) AS (SELECT iif(side, partner, f.rowid),"
    "  iif(side, f.rowid, NULL) FROM figures f LEFT JOIN partners ON figure = f.rowid"
    "  WHERE side OR partner ISNULL),"
    " joined AS (SELECT f.section, f.collectors, f.kind, f.id, f.symbol, f.name, f.file, f.line,"
    "  CASE WHEN o ISNULL THEN 'added' WHEN n ISNULL THEN 'removed' ELSE 'kept' END AS status,"
    "  a.value AS old, b.value AS new, a.exact AS old_exact, b.exact AS new_exact,"
    "  a.doubtful AS old_doubtful, b.doubtful AS new_doubtful,"
    "  iif(n, b.value, 0) - iif(o, a.value, 0) AS change,"
    "  coalesce(max(a.spread, b.spread), a.spread, b.spread) AS spread"
    "  FROM pairs JOIN figures f ON f.rowid = coalesce(n, o)"
    "  LEFT JOIN figures a ON a.rowid = o LEFT JOIN figures b ON b.rowid = n ORDER BY f.rowid)"
    " SELECT *, change AS growth, 100.0 * change / old AS percent,"
    "  iif(spread ISNULL, NULL, status = 'kept' AND abs(change) <= spread) AS noise FROM joined";

// path_end(PATH, PARTS)
static void sql_path_end(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *path = (const char *)sqlite3_value_text(values[0]);
    const char *start = path ? path + strlen(path) : NULL;
    for (int parts = sqlite3_value_int(values[1]); start != path; start--)
        if (start[-1] == '/' && !--parts)
            break;
    sqlite3_result_text(context, start, -1, SQLITE_TRANSIENT);
}

static void pair_figures(struct db *db) {
    db_check(db, sqlite3_create_function(db->handle, "path_end", 2, SQLITE_UTF8, NULL, sql_path_end,
                                         NULL, NULL));
    SCOPED_TEXT struct text sql = {0};
    for (size_t i = 0; i < LENGTH(pairing_keys); i++)
        text_printf(&sql,
                    "INSERT INTO partners (figure, partner)"
                    " WITH found (a, b) AS MATERIALIZED (SELECT min(rowid),"
                    " max(rowid) FROM figures WHERE rowid NOT IN (SELECT figure FROM partners)"
                    " GROUP BY section, %s HAVING count(*) = 2 AND sum(side) = 1)"
                    " SELECT a, b FROM found UNION ALL SELECT b, a FROM found;",
                    pairing_keys[i]);
    text_add(&sql, changes);
    db_fail(db, text_check(&sql));
    db_script(db, text_string(&sql));
}

static struct db_value number_in(sqlite3_stmt *row, int column) {
    return INT_IF(!db_column_is_null(row, column), db_column(row, column));
}

static void read_section(struct db *db, struct view *view, int side,
                         const struct section *section) {
    bool is_total = !section->subject;
    char kind[] = {section->kind, '\0'};
    SCOPED_TEXT struct text sql = {0};
    diff_append_query(&sql, section);
    sqlite3_stmt *row = view_query(view, view_sql(view, &sql));
    while (db_next_row(view->db, row))
        DB_RUN(
            db,
            "INSERT INTO figures (side, section, kind, id, symbol, name, file, line, value,"
            " exact, spread, collectors, doubtful) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            INT(side), TEXT(is_total ? "totals" : section->name), TEXT(kind),
            TEXT(is_total ? section->name : db_column_text(row, 0)),
            TEXT(is_total ? section->name : db_column_text(row, 1)),
            TEXT(is_total ? section->title : db_column_text(row, 2)),
            TEXT_OR_NULL(db_column_text(row, 3)), number_in(row, 4), number_in(row, 5),
            number_in(row, 6), number_in(row, 7), INT(section->collectors),
            INT(sqlite3_column_count(row) > 8 && db_column(row, 8)));
    sqlite3_finalize(row);
}

// What the two profiles say of themselves, which decides what can be compared.
struct side {
    uint64_t line_bytes, sample_lines, runs;
    bool instrumented, repeated, failed, times_optimizer, has_types, has_remarks;
    uint32_t collected;
};

static const struct {
    uint32_t collector;
    const char *words;
} results[] = {
    {LLSCOPE_COLLECT_FRAMES, "frames"},
    {LLSCOPE_COLLECT_CALLS, "call counts"},
    {LLSCOPE_COLLECT_BLOCKS, "instruction counts"},
    {LLSCOPE_COLLECT_MEMORY, "memory accesses"},
    {LLSCOPE_COLLECT_CONTEXTS, "costs with callees"},
    {LLSCOPE_COLLECT_SAMPLES, "samples"},
    {LLSCOPE_COLLECT_PASSES, "compile times"},
};

static const char *const side_names[] = {"old", "new"};

static llscope_error *describe(llscope_profile *profile, struct side *side) {
    struct view view;
    llscope_error *error = view_open(&view, profile, NULL, NULL);
    *side = (struct side){
        view.line_bytes,
        MAX_OF(view.sample_lines, 1),
        MAX_OF(view_number_fact(&view, "runs"), 1),
        DB_NUMBER(view.db, "SELECT max(instrumented) FROM modules"),
        DB_NUMBER(view.db, "SELECT count(spread_ns) FROM pass_modules"),
        DB_NUMBER(view.db,
                  "SELECT 1 FROM facts WHERE key IN ('signal', 'exit_status') AND value != 0"),
        DB_NUMBER(view.db, "SELECT count(optimize_ns) FROM modules"),
        DB_NUMBER(view.db, "SELECT known AND (EXISTS (SELECT 1 FROM types) OR NOT " FACT(
                               "modules_without_types") ") FROM type_coverage"),
        DB_NUMBER(view.db, "SELECT known FROM remark_coverage")};
    FOR_COLLECTORS (collector, ~0U)
        side->collected |= view_has(&view, collector->flag) ? collector->flag : 0;
    error_keep_first(&error, view_close(&view));
    return error;
}

static bool both_have(const struct side sides[2], uint32_t flags) {
    return (sides[0].collected & sides[1].collected & flags) == flags;
}

static bool compares_misses(const struct side sides[2]) {
    return both_have(sides, LLSCOPE_COLLECT_MEMORY) && sides[0].line_bytes == sides[1].line_bytes;
}

// Probes take time of their own.
static bool compares_samples(const struct side sides[2]) {
    return both_have(sides, LLSCOPE_COLLECT_SAMPLES) &&
           !((sides[0].collected ^ sides[1].collected) & COLLECT_COUNTED);
}

static bool is_comparable(const struct side sides[2], const struct section *section) {
    if (section->collectors & LLSCOPE_COLLECT_SAMPLES && !compares_samples(sides))
        return false;
    if (section->of_types && !(sides[0].has_types && sides[1].has_types))
        return false;
    if (section->of_cache && !compares_misses(sides))
        return false;
    return both_have(sides, section->collectors);
}

#define NOTE(db, words, ...)                                                                       \
    DB_RUN(db, "INSERT INTO notes (topic, text) VALUES ('diff', printf(" words "))", __VA_ARGS__)

static void note_conditions(struct db *db, const struct side sides[2]) {
    for (size_t i = 0; i < LENGTH(results); i++)
        if ((sides[0].collected ^ sides[1].collected) & results[i].collector)
            NOTE(db, "'Only the %s profile has %s, so they are not compared.', ?, ?",
                 TEXT(side_names[!(sides[0].collected & results[i].collector)]),
                 TEXT(results[i].words));
    if (both_have(sides, LLSCOPE_COLLECT_MEMORY) && sides[0].line_bytes != sides[1].line_bytes)
        NOTE(db, "'Misses are not compared, because the lines have %d and %d bytes.', ?, ?",
             INT(sides[0].line_bytes), INT(sides[1].line_bytes));
    if (both_have(sides, LLSCOPE_COLLECT_MEMORY) && sides[0].has_types != sides[1].has_types)
        NOTE(db, "'Only the %s profile has types, so they are not compared.', ?",
             TEXT(side_names[sides[1].has_types]));
    if (both_have(sides, LLSCOPE_COLLECT_SAMPLES) && !compares_samples(sides))
        NOTE(db, "?", TEXT("CPU time is not compared, because the runs had different probes."));
    if (sides[0].has_remarks != sides[1].has_remarks)
        NOTE(db, "'Only the %s profile has remarks, so they are not compared.', ?",
             TEXT(side_names[sides[1].has_remarks]));
    if (sides[0].runs != sides[1].runs)
        NOTE(db, "'The profiles sum different numbers of runs: %d and %d.', ?, ?",
             INT(sides[0].runs), INT(sides[1].runs));
    if (sides[0].instrumented != sides[1].instrumented)
        NOTE(db, "'Only the %s frames and compile times are of code with recording in it.', ?",
             TEXT(side_names[sides[1].instrumented]));
    if (both_have(sides, LLSCOPE_COLLECT_PASSES) &&
        sides[0].times_optimizer != sides[1].times_optimizer)
        NOTE(db, "'Optimising was not measured for the %s compile times.', ?",
             TEXT(side_names[sides[0].times_optimizer]));
    if (both_have(sides, LLSCOPE_COLLECT_PASSES) && !sides[0].repeated && !sides[1].repeated)
        NOTE(db, "?",
             TEXT("Each compile was timed once, so changes in time may be noise. `llscope passes "
                  "--repeat N -o PATH` measures how much."));
    for (int i = 0; i < 2; i++) {
        if (both_have(sides, LLSCOPE_COLLECT_MEMORY) && sides[i].sample_lines > 1)
            NOTE(db, "'The %s misses are estimated from one cache line in %d.', ?, ?",
                 TEXT(side_names[i]), INT(sides[i].sample_lines));
        if (sides[i].failed)
            NOTE(db, "'The %s run crashed or failed, so it may have done less.', ?",
                 TEXT(side_names[i]));
    }
}

// `options` gets the size of the cache, so that the other side uses the same.
static llscope_error *read_side(struct db *db, llscope_profile *profile, int side,
                                const struct side sides[2], llscope_view_options *options) {
    struct view view;
    llscope_error *error = view_open(&view, profile, options, NULL);
    SCOPED_ARRAY section_list sections = {0};
    db_fail(db, diff_list_sections(&sections));
    for (const struct section *total = diff_totals; !error && total->name; total++)
        if (is_comparable(sides, total))
            read_section(db, &view, side, total);
    FOR_EACH (section, sections)
        if (!error && is_comparable(sides, section))
            read_section(db, &view, side, section);
    if (!error && sides[0].has_remarks && sides[1].has_remarks)
        diff_read_decisions(db, &view, side);
    DB_FOR (row, view.db, "SELECT name, path FROM files")
        DB_RUN(db, "INSERT INTO files (name, path, spelling) VALUES (?, ?, NULL)",
               TEXT(db_column_text(row, 0)), TEXT(db_column_text(row, 1)));
    // A header's static function has a copy in each module, which its id names.
    DB_RUN(db,
           "UPDATE figures SET path = coalesce((SELECT f.path FROM files f"
           "  WHERE f.name = substr(id, 1, length(id) - length(symbol) - 1)),"
           " (SELECT f.path FROM files f WHERE f.name = file), file) WHERE side = ?",
           INT(side));
    db_script(db, "DELETE FROM files");
    if (!error)
        diff_read_unknowns(db, &view, side);
    DB_FOR (row, view.db, "SELECT text FROM notes WHERE topic NOT IN ('trace', 'backtrace')")
        NOTE(db, "'In the %s profile: %s', ?, ?", TEXT(side_names[side]),
             TEXT(db_column_text(row, 0)));
    if (compares_misses(sides))
        options->cache_bytes = view.options.cache_bytes;
    error_keep_first(&error, view_close(&view));
    return error;
}

static llscope_error *compare(struct db *db, llscope_profile *const profiles[2],
                              llscope_view_options *options) {
    struct side sides[2];
    TRY(describe(profiles[0], &sides[0]));
    TRY(describe(profiles[1], &sides[1]));
    db_script(db, tables);
    diff_create_unknowns(db);
    note_conditions(db, sides);
    // Sampling sets a smallest cache, so the coarser side chooses.
    int first = sides[1].sample_lines > sides[0].sample_lines;
    TRY(read_side(db, profiles[first], first, sides, options));
    TRY(read_side(db, profiles[!first], !first, sides, options));
    SCOPED_ARRAY section_list sections = {0};
    TRY(diff_list_sections(&sections));
    FOR_EACH (section, sections)
        DB_RUN(db, "INSERT INTO facts (key, value) VALUES (?, ?)", TEXT(section->name),
               INT(is_comparable(sides, section)));
    DB_RUN(db,
           "INSERT INTO facts (key, value)"
           " VALUES ('compared_cache', ?), ('estimated', ?)",
           INT_IF(compares_misses(sides), options->cache_bytes),
           INT(sides[0].sample_lines > 1 || sides[1].sample_lines > 1));
    pair_figures(db);
    if (sides[0].has_remarks && sides[1].has_remarks)
        diff_pair_decisions(db);
    diff_apply_unknowns(db);
    return db_take_error(db);
}

llscope_error *llscope_diff_create(llscope_profile *before, llscope_profile *after,
                                   const llscope_view_options *given, llscope_diff **diff) {
    REQUIRE(before && after && diff);
    llscope_view_options options;
    TRY(options_read(given, &options, sizeof options));
    options.size = sizeof options;
    llscope_diff *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    llscope_error *error = profile_create(NULL, false, &made->store);
    if (!error)
        error = compare(&made->store->db, (llscope_profile *[]){before, after}, &options);
    if (error)
        llscope_diff_destroy(made);
    else
        *diff = made;
    return error;
}

void llscope_diff_destroy(llscope_diff *diff) {
    if (diff)
        llscope_profile_close(diff->store);
    free(diff);
}
