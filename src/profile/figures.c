#include "profile/figures.h"

#include "format/collectors.h"

// The text of the files in figures/.
extern const char profile_figures_sql[];

#define KEPT "kept_"

// Each figure that was kept is left without a view, for the script to make anew.
static void forget_kept(struct db *db) {
    SCOPED_TEXT struct text sql = {0};
    DB_FOR (row, db, "SELECT name FROM sqlite_temp_master WHERE name GLOB '" KEPT "*'")
        text_printf(&sql, "DROP VIEW IF EXISTS temp.%s; DROP TABLE temp.%s;",
                    db_column_text(row, 0) + strnlen(db_column_text(row, 0), strlen(KEPT)),
                    db_column_text(row, 0));
    db_fail(db, text_check(&sql));
    db_script(db, text_string(&sql));
}

struct db *profile_figures(llscope_profile *profile) {
    if (!profile->has_figures) {
        forget_kept(&profile->db);
        // Most views read some tables several times, and each page that is read again is checked.
        db_script(&profile->db, "PRAGMA main.cache_size = -32768");
        db_script(&profile->db, profile_figures_sql);
    }
    profile->has_figures |= !profile->db.error;
    figures_choose_function(&profile->db, 0);
    figures_choose_nested(&profile->db, false);
    return &profile->db;
}

// Without a type, SQLite would not index a column for a join.
static void append_columns(struct db *db, struct text *sql, const char *figure, bool is_keyed) {
    SCOPED_TEXT struct text query = {0};
    text_printf(&query, "SELECT * FROM %s", figure);
    db_fail(db, text_check(&query));
    sqlite3_stmt *row = db_prepare(db, text_string(&query));
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        const char *name = sqlite3_column_name(row, i);
        const char *type = is_keyed && !i ? "INTEGER PRIMARY KEY" : sqlite3_column_decltype(row, i);
        sql->failed |= !name;
        text_printf(sql, "%s\"%s\" %s", i ? ", " : "", name ? name : "", type ? type : "");
    }
    sqlite3_finalize(row);
}

static void keep(llscope_profile *profile, const char *figure, bool is_keyed, const char *indexed) {
    struct db *db = &profile->db;
    if (DB_NUMBER(db, "SELECT 1 FROM sqlite_temp_master WHERE name = '" KEPT "' || ?",
                  TEXT(figure)))
        return;
    profile->has_figures = false;
    SCOPED_TEXT struct text sql = {0};
    text_printf(&sql, "CREATE TEMP TABLE " KEPT "%s (", figure);
    append_columns(db, &sql, figure, is_keyed);
    text_printf(&sql,
                "); INSERT INTO " KEPT "%1$s SELECT * FROM %1$s; DROP VIEW temp.%1$s;"
                " CREATE TEMP VIEW %1$s AS SELECT * FROM " KEPT "%1$s",
                figure);
    if (indexed)
        text_printf(&sql, "; CREATE INDEX temp.index_of_%1$s ON " KEPT "%1$s (%2$s)", figure,
                    indexed);
    db_fail(db, text_check(&sql));
    db_script(db, text_string(&sql));
}

void figures_keep(llscope_profile *profile, const char *figure) {
    keep(profile, figure, false, NULL);
}

void figures_keep_by_id(llscope_profile *profile, const char *figure) {
    keep(profile, figure, true, NULL);
}

void figures_keep_indexed(llscope_profile *profile, const char *figure, const char *columns) {
    keep(profile, figure, false, columns);
}

void figures_choose_cache(struct db *db, uint64_t lines) {
    DB_RUN(db, "UPDATE choices SET first_missing_bin = ?",
           INT(__builtin_ctzll(lines | 1ULL << 62) + 1));
}

void figures_choose_function(struct db *db, uint32_t function) {
    DB_RUN(db, "UPDATE choices SET function = ?", INT_OR_NULL(function));
}

void figures_choose_nested(struct db *db, bool nested) {
    DB_RUN(db, "UPDATE choices SET nested = ?", INT(nested));
}

bool figures_have(struct db *db, uint32_t flags) {
    bool all = true;
    FOR_COLLECTORS (collector, flags)
        all &= DB_NUMBER(db, "SELECT value FROM facts WHERE key = iif(?, 'trace_', '') || ?",
                         INT(collector->trace_flag), TEXT(collector->name)) != 0;
    return all;
}

bool figures_are_partial(struct db *db, uint32_t flags) {
    bool any = false;
    FOR_COLLECTORS (collector, flags)
        any |= DB_NUMBER(db, "SELECT 1 FROM partial_collectors WHERE collector = ? LIMIT 1",
                         TEXT(collector->name)) != 0;
    return any;
}
