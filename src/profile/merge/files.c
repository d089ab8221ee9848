// Each input names its files to tell them from its own others only, and may come from another
// checkout. So the sum holds absolute paths, those of the first input to have each file, until all
// are known and can be named.
#include "profile/merge/merge.h"

#include "base/file.h"

void files_free(struct merger *merger) {
    file_names_free(&merger->files);
    names_free(&merger->renames.names);
    map_free(&merger->renames.map);
}

static llscope_error *add_rename(struct renames *renames, const char *from, const char *to) {
    name_id key = names_intern(&renames->names, from);
    name_id value = names_intern(&renames->names, to);
    TRY(text_check(&renames->names.text));
    return map_put(&renames->map, key + 1UL, value);
}

// renamed(TEXT, IS_PREFIX): a file's name, or a key or a place that starts with one and a colon.
void files_sql_renamed(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const struct renames *renames = sqlite3_user_data(context);
    const char *given = (const char *)sqlite3_value_text(values[0]);
    bool is_prefix = sqlite3_value_int(values[1]);
    SCOPED_TEXT struct text text = {0};
    for (size_t length = given ? strlen(given) : 0; length; length--) {
        if (given[length] != (is_prefix ? ':' : '\0'))
            continue;
        text_clear(&text);
        text_append(&text, given, length);
        name_id from = names_find(&renames->names, text_string(&text));
        name_id to = from ? (name_id)map_get(&renames->map, from + 1UL) : 0;
        if (!to)
            continue;
        text_clear(&text);
        text_printf(&text, "%s%s", names_get(&renames->names, to), given + length);
        given = text_string(&text);
        break;
    }
    if (text.failed || (!given && sqlite3_value_type(values[0]) != SQLITE_NULL))
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text(context, given, -1, SQLITE_TRANSIENT);
}

const char *files_renamed_column(const char *table, const char *column) {
    if (equal(column, "file"))
        return "renamed(file, 0)";
    if (equal(column, "user_file"))
        return "renamed(user_file, 0)";
    if (equal(column, "includer"))
        return "renamed(includer, 0)";
    if (equal(column, "name") && equal(table, "modules"))
        return "renamed(name, 0)";
    if (equal(column, "key") && !equal(table, "facts"))
        return "renamed(key, 1)";
    if (equal(column, "place"))
        return "renamed(place, 1)";
    if (equal(column, "inlined_keys"))
        return "iif(instr(inlined_keys, ':'), (SELECT json_group_array(renamed(value, 1))"
               " FROM json_each(inlined_keys)), inlined_keys)";
    return NULL;
}

// What is known to be one file, in the input and in the sum. The nearest in their paths come first.
static const char known_moves[] =
    "CREATE TEMP TABLE moves AS SELECT DISTINCT path AS given, kept FROM in_files JOIN"
    " (SELECT a.name, b.name AS kept FROM in_modules a JOIN module_pairs ON given = a.id"
    "  JOIN main.modules b ON b.id = module_pairs.kept"
    "  UNION SELECT a.file, b.file FROM in_functions a JOIN module_pairs ON given = a.module"
    "  JOIN main.functions b ON b.module = module_pairs.kept AND b.symbol = a.symbol) USING (name)"
    " WHERE path != kept AND kept IN (SELECT path FROM main.files)";

// A file of another checkout lies where it does in that, beside the files that are known.
static void append_path_in_sum(struct merger *merger, const char *path, struct text *found) {
    SCOPED_TEXT struct text moved = {0};
    bool is_known = file_names_find(&merger->files, path);
    DB_FOR (row, merger->db, "SELECT given, kept FROM moves WHERE NOT ?2 ORDER BY given != ?1",
            TEXT(path), INT(is_known)) {
        text_clear(&moved);
        if (is_known ||
            !path_append_moved(&moved, path, db_column_text(row, 0), db_column_text(row, 1)))
            continue;
        is_known = file_names_find(&merger->files, text_string(&moved));
        if (is_known || !found->length) {
            text_clear(found);
            text_add(found, text_string(&moved));
        }
    }
    found->failed |= moved.failed;
    text_add(found, found->length ? "" : path);
}

// Profiles of earlier formats have no paths, so their names stand in, and are matched as spelled.
static const char given_files[] =
    "SELECT name, coalesce((SELECT path FROM main.files WHERE path = a.spelling), path), spelling"
    " FROM in_files a UNION ALL SELECT name, coalesce((SELECT min(path) FROM main.files"
    "  WHERE spelling = a.name HAVING count(*) = 1), name), name"
    " FROM (SELECT file AS name FROM in_locations UNION SELECT file FROM in_functions"
    "  UNION SELECT name FROM in_modules) a"
    " WHERE name NOTNULL AND name NOT IN (SELECT name FROM in_files)";

llscope_error *files_match(struct merger *merger) {
    struct db *db = merger->db;
    db_script(db, known_moves);
    db_script(db, "CREATE TEMP TABLE matched_files (name, path, spelling)");
    SCOPED_TEXT struct text path = {0};
    DB_FOR (row, db, given_files) {
        text_clear(&path);
        append_path_in_sum(merger, db_column_text(row, 1), &path);
        TRY(text_check(&path));
        DB_RUN(db, "INSERT INTO matched_files (name, path, spelling) VALUES (?, ?, ?)",
               TEXT(db_column_text(row, 0)), TEXT(text_string(&path)),
               TEXT(db_column_text(row, 2)));
    }
    DB_FOR (row, db, "SELECT name, path, spelling FROM matched_files") {
        TRY(add_rename(&merger->renames, db_column_text(row, 0), db_column_text(row, 1)));
        TRY(file_names_add(&merger->files, db_column_text(row, 1), db_column_text(row, 2)));
    }
    db_script(db, "INSERT OR IGNORE INTO main.files (name, path, spelling)"
                  " SELECT path, path, spelling FROM matched_files;"
                  "DROP TABLE moves; DROP TABLE matched_files");
    return NULL;
}

void files_next_input(struct merger *merger) {
    map_free(&merger->renames.map);
}

static void rename_columns(struct db *db) {
    SCOPED_TEXT struct text sql = {0};
    DB_FOR (row, db,
            "SELECT t.name, c.name FROM main.sqlite_master t, pragma_table_info(t.name, 'main') c"
            " WHERE t.type = 'table'") {
        const char *value = files_renamed_column(db_column_text(row, 0), db_column_text(row, 1));
        if (value)
            text_printf(&sql, "UPDATE OR REPLACE main.%s SET %s = %s;", db_column_text(row, 0),
                        db_column_text(row, 1), value);
    }
    db_fail(db, text_check(&sql));
    db_script(db, text_string(&sql));
}

llscope_error *files_finish(struct merger *merger) {
    const struct names *names = &merger->files.names;
    TRY(file_names_settle(&merger->files));
    db_script(merger->db, "DELETE FROM files");
    FOR_EACH (file, merger->files.files) {
        const char *path = names_get(names, file->path);
        TRY(add_rename(&merger->renames, path, names_get(names, file->name)));
        if (*path == '/')
            DB_RUN(merger->db, "INSERT INTO files (name, path, spelling) VALUES (?, ?, ?)",
                   TEXT(names_get(names, file->name)), TEXT(path),
                   TEXT(names_get(names, file->spelling)));
    }
    rename_columns(merger->db);
    return NULL;
}
