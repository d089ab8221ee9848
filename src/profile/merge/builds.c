// Matching an input's modules and functions with the sum's, and refusing another build's.
#include "profile/merge/merge.h"

const char builds_tables[] =
    "CREATE TEMP TABLE module_pairs (given INTEGER PRIMARY KEY, kept INTEGER, identified INTEGER);"
    "CREATE TEMP TABLE module_uses (module INTEGER, input INTEGER, identified INTEGER,"
    " PRIMARY KEY (module, input));"
    "CREATE INDEX temp.module_uses_by_input ON module_uses (input)";

// Each module that has no partner yet, on side 0 (the input) or 1 (the sum).
#define UNPAIRED                                                                                   \
    "(SELECT 0 AS side, id, identity, triple, coalesce(path, name) AS path,"                       \
    "  coalesce(spelling, name) AS spelling FROM in_modules LEFT JOIN in_files USING (name)"       \
    "  WHERE id NOT IN (SELECT given FROM module_pairs)"                                           \
    " UNION ALL SELECT 1, id, identity, triple, coalesce(path, name), coalesce(spelling, name)"    \
    "  FROM main.modules LEFT JOIN main.files USING (name)"                                        \
    "  WHERE id NOT IN (SELECT kept FROM module_pairs))"

// Modules with the same `key` pair off in order.
#define PAIR_MODULES(key, identified, condition)                                                   \
    "INSERT INTO module_pairs (given, kept, identified) WITH keyed AS MATERIALIZED"                \
    " (SELECT side, id, identity, triple, spelling, json_array(" key ") AS key, row_number()"      \
    "  OVER (PARTITION BY side, json_array(" key ") ORDER BY path, id) AS turn FROM " UNPAIRED ")" \
    " SELECT a.id, b.id, " identified " FROM keyed a JOIN keyed b USING (key, turn)"               \
    " WHERE a.side = 0 AND b.side = 1 AND " condition

#define ONE_UNIDENTIFIED "(a.identity ISNULL OR b.identity ISNULL) AND a.triple IS b.triple"

// In another checkout a module has another path, and if that is how it is spelled, another name.
static const char *const pairings[] = {
    PAIR_MODULES("identity, path", "1", "a.identity"),
    PAIR_MODULES("identity, spelling", "1", "a.identity"),
    PAIR_MODULES("identity, spelling GLOB '/*'", "1", "a.identity AND a.spelling GLOB '/*'"),
    PAIR_MODULES("path", "0", ONE_UNIDENTIFIED),
    PAIR_MODULES("spelling", "0", ONE_UNIDENTIFIED),
};

static llscope_error *mismatch(struct merger *merger, uint64_t module, const char *function) {
    DB_FOR (row, merger->db,
            "SELECT coalesce(spelling, name), min(input) FROM main.modules LEFT JOIN main.files"
            " USING (name) JOIN module_uses ON module = id WHERE id = ?",
            INT(module))
        return error_new(LLSCOPE_ERROR_INPUT,
                         "not of the same build as %s: %s%s%s has other source or options; "
                         "`llscope diff` compares builds",
                         merger->paths[db_column(row, 1)], function, *function ? " in " : "",
                         db_column_text(row, 0));
    return NULL;
}

// Each with one of its functions that is new or has other IR, if there is one.
static const char replaced_modules[] =
    "SELECT b.id, (SELECT f.name FROM in_functions f LEFT JOIN main.functions g"
    "  ON g.module = b.id AND g.symbol = f.symbol WHERE f.module = a.id AND (g.id ISNULL OR EXISTS"
    "   (SELECT block, instructions FROM in_blocks WHERE function = f.id"
    "    EXCEPT SELECT block, instructions FROM main.blocks WHERE function = g.id))"
    "  ORDER BY g.id NOTNULL, f.id)"
    " FROM in_modules a JOIN main.modules b USING (name) WHERE a.id NOT IN"
    " (SELECT given FROM module_pairs) AND b.id NOT IN (SELECT kept FROM module_pairs)";

static llscope_error *match_modules(struct merger *merger) {
    struct db *db = merger->db;
    struct id_space *space = &merger->spaces[ID_MODULE];
    db_script(db, "DELETE FROM module_pairs");
    for (size_t i = 0; i < LENGTH(pairings); i++)
        db_script(db, pairings[i]);
    TRY(files_match(merger));
    // Either may lack modules of the other, but not have another instead of one.
    DB_FOR (row, db, replaced_modules)
        return mismatch(merger, db_column(row, 0), db_column_text(row, 1));
    DB_FOR (row, db,
            "SELECT id, kept, coalesce(identified, 1) FROM in_modules"
            " LEFT JOIN module_pairs ON given = id ORDER BY id") {
        bool is_new = db_column_is_null(row, 1);
        uint64_t id = is_new ? ++space->count : db_column(row, 1);
        TRY(id_set(space, db_column(row, 0), id, is_new));
        DB_RUN(db, "INSERT INTO module_uses (module, input, identified) VALUES (?, ?, ?)", INT(id),
               INT(merger->input), INT(db_column(row, 2)));
    }
    return NULL;
}

// An inline function is listed under whichever of its modules was loaded first, so a function is
// missing only when no module has it.
static llscope_error *check_function_names(struct merger *merger) {
    DB_FOR (
        row, merger->db,
        "SELECT kept, name FROM in_functions JOIN module_pairs ON given = module"
        " WHERE NOT identified AND symbol NOT IN (SELECT symbol FROM main.functions WHERE module)"
        " UNION ALL SELECT kept, name FROM main.functions JOIN module_pairs ON kept = module"
        " WHERE NOT identified AND symbol NOT IN (SELECT symbol FROM in_functions WHERE module)")
        return mismatch(merger, db_column(row, 0), db_column_text(row, 1));
    return NULL;
}

enum { ID, MODULE, SYMBOL, KEY, NAME, UNIDENTIFIED, OUTLINE, SHAPE, BODY, PREBUILT };

// An outline is the same for like copies of an inline function. A shape and a body tell, as well as
// the tables can, whether a module's function has changed. Accesses have sites only if they ran.
static const char functions_sql[] =
    "SELECT f.id, module_id(module), symbol, key, name,"
    " module IN (SELECT given FROM module_pairs WHERE NOT identified),"
    " digest(file, line, llvm_bytes, frame_bytes, places, lengths),"
    " 1 + digest(line, llvm_bytes, frame_bytes, places, callees), body,"
    " iif(prebuilt_in NOTNULL, json_array(key, frame_bytes, dynamic), NULL) FROM in_functions f"
    " LEFT JOIN in_frames r ON r.function = f.id"
    " LEFT JOIN (SELECT function, sum(digest(block, instruction, kind, s.line, col)) AS places,"
    "  sum(digest(block, instruction, c.symbol)) AS callees FROM in_sites s"
    "  LEFT JOIN in_functions c ON c.id = callee WHERE kind IN ('call', 'indirect')"
    "  GROUP BY 1) s ON s.function = f.id"
    " LEFT JOIN (SELECT function, sum(digest(block, json_array_length(locations))) AS lengths,"
    "  sum(digest(block, instructions)) AS body FROM in_blocks GROUP BY 1) b ON b.function = f.id"
    " ORDER BY f.id";

static uint64_t find(const struct id_space *space, const struct text *alias) {
    name_id name = names_find(&space->contents, text_string(alias));
    return name ? map_get(&space->by_content, name) : 0;
}

static llscope_error *remember(struct id_space *space, const struct text *alias, uint64_t id) {
    TRY(text_check(alias));
    if (!alias->length)
        return NULL;
    uint64_t *slot = NULL;
    TRY(id_slot(space, alias->bytes, &slot));
    *slot = *slot ? *slot : id;
    return NULL;
}

static llscope_error *check_digest(struct merger *merger, struct map *digests, name_id name,
                                   sqlite3_stmt *row, int column) {
    uint64_t known = map_get(digests, name);
    uint64_t digest = db_column(row, column);
    if (known && digest && known != digest && db_column(row, UNIDENTIFIED))
        return mismatch(merger, db_column(row, MODULE), db_column_text(row, NAME));
    return known ? NULL : map_put(digests, name, digest);
}

// A function is known again by its module and symbol, or as a like copy of an inline function. One
// that a run did not see stays apart from any definition: that run had some other code. A
// prebuilt one is known by its id and its frame.
static llscope_error *match_function(struct merger *merger, sqlite3_stmt *row) {
    struct id_space *space = &merger->spaces[ID_FUNCTION];
    const char *symbol = db_column_text(row, SYMBOL);
    bool defined = !db_column_is_null(row, MODULE);
    SCOPED_TEXT struct text in_module = {0};
    SCOPED_TEXT struct text as_copy = {0};
    if (db_column_is_null(row, PREBUILT))
        text_printf(&in_module, "m%lu %s", db_column(row, MODULE), symbol);
    else
        text_printf(&in_module, "p%s", db_column_text(row, PREBUILT));
    if (defined && equal(symbol, db_column_text(row, KEY)))
        text_printf(&as_copy, "c%lu %s", db_column(row, OUTLINE), symbol);
    uint64_t id = find(space, &in_module);
    id = id ? id : find(space, &as_copy);
    bool is_new = !id;
    id = is_new ? ++space->count : id;
    TRY(id_set(space, db_column(row, ID), id, is_new));
    TRY(remember(space, &in_module, id));
    TRY(remember(space, &as_copy, id));
    if (!defined)
        return NULL;
    name_id name = names_find(&space->contents, text_string(&in_module));
    TRY(check_digest(merger, &merger->shapes, name, row, SHAPE));
    return check_digest(merger, &merger->bodies, name, row, BODY);
}

llscope_error *builds_match_code(struct merger *merger) {
    TRY(match_modules(merger));
    TRY(check_function_names(merger));
    DB_FOR (row, merger->db, functions_sql)
        TRY(match_function(merger, row));
    return NULL;
}

// Two programs of a build each have a main.
#define RENAME_REPEATED_KEYS(key)                                                                  \
    "UPDATE functions SET key = " key " FROM (SELECT id AS repeated, row_number() OVER"            \
    " (PARTITION BY key ORDER BY module ISNULL, id) AS turn FROM functions)"                       \
    " WHERE repeated = id AND turn > 1;"

llscope_error *builds_finish(struct merger *merger) {
    struct db *db = merger->db;
    DB_FOR (row, db,
            "WITH RECURSIVE reached (is_input, id) AS (SELECT 1, min(input) FROM module_uses"
            " UNION SELECT 0, module FROM reached JOIN module_uses ON is_input AND input = id"
            " UNION SELECT 1, input FROM reached JOIN module_uses ON NOT is_input AND module = id)"
            " SELECT input, (SELECT min(input) FROM module_uses) FROM module_uses"
            " WHERE input NOT IN (SELECT id FROM reached WHERE is_input) ORDER BY 1 LIMIT 1")
        return error_new(LLSCOPE_ERROR_INPUT,
                         "%s: not of the same build as %s: they have no module in common",
                         merger->paths[db_column(row, 0)], merger->paths[db_column(row, 1)]);
    db_script(db, RENAME_REPEATED_KEYS("coalesce((SELECT name FROM modules m WHERE m.id = module),"
                                       " '') || ':' || symbol"));
    db_script(db, RENAME_REPEATED_KEYS("key || '~' || id"));
    db_script(db, "UPDATE pass_functions SET key = f.key FROM functions f"
                  " WHERE f.id = pass_functions.function AND f.module = pass_functions.module"
                  " AND f.key != pass_functions.key AND pass_functions.key = f.symbol;"
                  "UPDATE trace_frames SET key = f.key FROM functions f"
                  " WHERE f.id = trace_frames.function AND f.key != trace_frames.key");
    DB_RUN(db, "INSERT INTO notes (topic, text)"
               " SELECT 'all', 'Some modules have neither an identity nor IR "
               "text. They were matched by"
               " their functions, frames and call sites, which do not show every change.'"
               " FROM module_uses WHERE NOT identified AND module IN (SELECT module FROM functions"
               " EXCEPT SELECT module FROM functions JOIN blocks ON function = id) LIMIT 1");
    DB_RUN(db,
           "INSERT INTO notes (topic, text)"
           " SELECT 'all', 'Some inputs had no code that was built with llscope,"
           " so nothing shows that they are of the same build.'"
           " WHERE ?1 > 1 AND (SELECT count(DISTINCT input) FROM module_uses) < ?1",
           INT(merger->count));
    db_script(db, "DROP TABLE module_pairs; DROP TABLE module_uses");
    return NULL;
}
