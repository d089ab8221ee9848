#include "profile/depth/assume.h"

#include "format/collectors.h"
#include "profile/figures.h"

// Every function under its id, symbol, name, aliases, and its C++ name without the parameters.
static const char index_names[] =
    "INSERT OR IGNORE INTO function_names (name, function)"
    " SELECT key, id FROM functions"
    " UNION ALL SELECT symbol, id FROM functions UNION ALL SELECT name, id FROM functions"
    " UNION ALL SELECT substr(name, 1, instr(name, '(') - 1), id FROM functions"
    "  WHERE instr(name, '(') > 1"
    " UNION ALL SELECT symbol, function FROM aliases";
// The user does not mean a library's static function that has the name of one of theirs.
static const char drop_foreign_names[] =
    "DELETE FROM function_names WHERE (name, function) IN (SELECT p.name, p.id FROM functions p"
    " WHERE p.prebuilt_in NOTNULL AND p.key != p.name"
    " AND p.name IN (SELECT name FROM functions WHERE module))";

// The other ends of each file's path that are no other's, so that what names a site in one program
// also does in another whose files need fewer folders.
#define LONGER_FILE_NAMES                                                                          \
    "(WITH RECURSIVE ends (name, alias) AS (SELECT name, path FROM files UNION ALL"                \
    "  SELECT name, substr(alias, instr(alias, '/') + 1) FROM ends WHERE instr(alias, '/'))"       \
    " SELECT name, alias FROM ends GROUP BY alias HAVING count(*) = 1 AND instr(alias, '/')"       \
    "  AND alias NOT IN (SELECT name FROM files))"

// Guards against taking a site of another build for this one.
#define SITE_MARK "iif(location ISNULL, coalesce(ir, '?'), printf('%d:%d', line, col))"

static const char *name_of(const struct matched_assumptions *matched, name_id name) {
    return names_get(&matched->source->names, name);
}

static llscope_error *append_functions(struct db *db, const struct matched_assumptions *matched,
                                       const char *name, index_array *functions) {
    DB_FOR (row, db,
            "SELECT function FROM function_names WHERE name = ? AND function BETWEEN 1 AND ?",
            TEXT(name), INT(matched->functions.count - 1))
        TRY(PUSH(*functions, (uint32_t)db_column(row, 0)));
    return NULL;
}

static llscope_error *no_such_function(const struct matched_assumptions *matched,
                                       const struct assumption *assumption, name_id name) {
    return error_new(LLSCOPE_ERROR_NOT_FOUND, "%s: no function is called '%s'",
                     name_of(matched, assumption->origin), name_of(matched, name));
}

static uint64_t call_key(uint32_t function, uint64_t address) {
    return (uint64_t)function << 40 ^ address;
}

uint32_t assumed_targets(const struct matched_assumptions *matched, uint32_t function,
                         struct depth_place call) {
    uint64_t key = call.has_address ? call_key(function, call.address) : 0;
    uint64_t found = key ? map_get(&matched->calls, key) : 0;
    if (found)
        return (uint32_t)found;
    return call.site ? (uint32_t)map_get(&matched->sites, call.site)
                     : matched->functions.items[function].by_kind[ASSUME_TARGETS];
}

// A call without a site is FUNCTION@0xADDRESS, or one of all those in FUNCTION.
static llscope_error *match_machine_calls(struct db *db, struct matched_assumptions *matched,
                                          uint32_t index) {
    const char *subject = name_of(matched, matched->source->list.items[index].subject);
    const char *mark = strrchr(subject, '@');
    char *end = NULL;
    uint64_t address = mark && starts_with(mark, "@0x") ? strtoull(mark + 1, &end, 16) : 0;
    bool has_address = end && !*end;
    SCOPED_FREE char *name = strndup(subject, has_address ? (size_t)(mark - subject) : SIZE_MAX);
    if (!name)
        return error_no_memory();
    SCOPED_ARRAY index_array functions = {0};
    TRY(append_functions(db, matched, name, &functions));
    FOR_EACH (function, functions) {
        if (has_address && call_key(*function, address))
            TRY(map_put(&matched->calls, call_key(*function, address), index + 1UL));
        else if (!has_address)
            matched->functions.items[*function].by_kind[ASSUME_TARGETS] = index + 1;
    }
    return NULL;
}

static llscope_error *match_targets(struct db *db, struct matched_assumptions *matched,
                                    uint32_t index) {
    const struct assumption *assumption = &matched->source->list.items[index];
    index_array *targets = &matched->targets.items[index];
    FOR_EACH (name, assumption->targets) {
        uint32_t before = targets->count;
        TRY(append_functions(db, matched, name_of(matched, *name), targets));
        // A run may have reached a function that this program does not name. Its gap stays.
        if (targets->count == before)
            return assumption->observed_mark ? NULL : no_such_function(matched, assumption, *name);
    }
    DB_FOR (row, db,
            "SELECT site FROM site_names JOIN sites ON sites.id = site"
            " WHERE site_names.name = ?1 AND (?2 ISNULL OR ?2 = " SITE_MARK ")",
            TEXT(name_of(matched, assumption->subject)),
            TEXT_OR_NULL(name_of(matched, assumption->observed_mark)))
        TRY(map_put(&matched->sites, db_column(row, 0), index + 1UL));
    return assumption->observed_mark ? NULL : match_machine_calls(db, matched, index);
}

static const char index_sites[] =
    "WITH indirect AS MATERIALIZED (SELECT * FROM sites WHERE kind = 'indirect'),"
    " longer AS MATERIALIZED " LONGER_FILE_NAMES " INSERT OR IGNORE INTO site_names (name, site)"
    " SELECT place, id FROM indirect WHERE line"
    " UNION ALL SELECT file || ':' || line, id FROM indirect"
    " UNION ALL SELECT file || ':' || line || ':' || col, id FROM indirect"
    " UNION ALL SELECT alias || substr(place, length(name) + 1), id FROM indirect JOIN longer"
    "  ON name = substr(rtrim(place, '0123456789'), 1, length(rtrim(place, '0123456789')) - 1)"
    " UNION ALL SELECT alias || ':' || line, id FROM indirect JOIN longer ON name = file"
    " UNION ALL SELECT alias || ':' || line || ':' || col, id FROM indirect"
    "  JOIN longer ON name = file"
    " UNION ALL SELECT name, id FROM indirect JOIN function_names USING (function)"
    " UNION ALL SELECT name || '@' || block || ':' || instruction, id"
    "  FROM indirect JOIN function_names USING (function)";

static llscope_error *match_one(struct db *db, struct matched_assumptions *matched,
                                uint32_t index) {
    const struct assumption *assumption = &matched->source->list.items[index];
    const char *subject = name_of(matched, assumption->subject);
    index_array *functions = &matched->targets.items[index];
    if (assumption->kind == ASSUME_TARGETS)
        return match_targets(db, matched, index);
    matched->firmware |= assumption->kind == ASSUME_FIRMWARE;
    if (assumption->kind >= ASSUME_EXCEPTION_FRAME)
        return NULL;
    matched->has_externals |= assumption->kind == ASSUME_EXTERNAL;
    if (assumption->kind == ASSUME_EXTERNAL && equal(subject, "*"))
        matched->any_external = index + 1;
    TRY(append_functions(db, matched, subject, functions));
    if (assumption->kind < ASSUME_TARGETS) {
        FOR_EACH (function, *functions)
            matched->functions.items[*function].by_kind[assumption->kind] = index + 1;
    } else if (!functions->count) {
        return no_such_function(matched, assumption, assumption->subject);
    }
    return NULL;
}

void assumptions_make_tables(struct db *db) {
    DB_RUN(db, "CREATE TEMP TABLE IF NOT EXISTS function_names"
               " (name TEXT, function INTEGER, PRIMARY KEY (name, function)) WITHOUT ROWID");
    DB_RUN(db, "CREATE TEMP TABLE IF NOT EXISTS site_names"
               " (name TEXT, site INTEGER, PRIMARY KEY (name, site)) WITHOUT ROWID");
}

llscope_error *assumptions_match(struct db *db, const llscope_assumptions *assumptions,
                                 uint32_t function_count, struct matched_assumptions *matched) {
    static const llscope_assumptions none;
    matched->source = assumptions ? assumptions : &none;
    uint32_t count = matched->source->list.count;
    TRY(EXTEND(matched->functions, function_count + 1UL));
    TRY(EXTEND(matched->targets, count));
    TRY(EXTEND(matched->used, count));
    bool names_functions = false;
    bool names_sites = false;
    FOR_EACH (assumption, matched->source->list) {
        names_functions |= assumption->kind < ASSUME_EXCEPTION_FRAME;
        names_sites |= assumption->kind == ASSUME_TARGETS;
    }
    if (names_functions) {
        assumptions_make_tables(db);
        DB_RUN(db, "DELETE FROM function_names");
        DB_RUN(db, index_names);
        DB_RUN(db, drop_foreign_names);
    }
    if (names_sites) {
        DB_RUN(db, "DELETE FROM site_names");
        DB_RUN(db, index_sites);
    }
    for (uint32_t index = 0; index < count && !db->error; index++)
        TRY(match_one(db, matched, index));
    return NULL;
}

void matched_assumptions_free(struct matched_assumptions *matched) {
    FOR_EACH (targets, matched->targets)
        array_free(targets);
    array_free(&matched->targets);
    array_free(&matched->functions);
    array_free(&matched->used);
    map_free(&matched->sites);
    map_free(&matched->calls);
}

static llscope_error *add_observed_site(llscope_assumptions *assumptions, struct db *db,
                                        sqlite3_stmt *site) {
    struct names *names = &assumptions->names;
    TRY(PUSH(assumptions->list, {.kind = ASSUME_TARGETS,
                                 .subject = names_intern(names, db_column_text(site, 1)),
                                 .text = names_intern(names, "the targets seen in a run"),
                                 .observed_mark = names_intern(names, db_column_text(site, 2))}));
    DB_FOR (row, db,
            "SELECT DISTINCT key FROM call_counts JOIN functions ON id = callee WHERE site = ?",
            INT(db_column(site, 0)))
        TRY(PUSH(LAST(assumptions->list).targets, names_intern(names, db_column_text(row, 0))));
    return text_check(&names->text);
}

llscope_error *llscope_assumptions_add_observed(llscope_assumptions *assumptions,
                                                llscope_profile *profile) {
    REQUIRE(assumptions && profile);
    struct db *db = &profile->db;
    if (!figures_have(db, LLSCOPE_COLLECT_CALLS))
        db_fail(db, error_new(LLSCOPE_ERROR_INPUT, "the profile has no recorded calls"));
    DB_FOR (site, db,
            "SELECT s.id, f.key || '@' || block || ':' || instruction, " SITE_MARK
            " FROM sites s JOIN (SELECT id, key FROM functions) f ON f.id = s.function"
            " WHERE kind = 'indirect'")
        db_fail(db, add_observed_site(assumptions, db, site));
    return db_take_error(db);
}
