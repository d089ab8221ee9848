// Turning an input's ids into the sum's.
#include "profile/merge/merge.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static const struct {
    const char *name;
    const char *columns; // that hold such ids, in any table
    // Matched rows: a query for id, the id of a parent of the same kind, and content.
    // Shifted rows: one for how many ids the input uses.
    const char *sql;
} kinds[ID_KINDS] = {
    [ID_MODULE] = {"module", "module"},
    [ID_FUNCTION] = {"function", "function caller callee start_function"},
    [ID_LOCATION] = {"location", "location inlined_at",
                     "SELECT id, inlined_at, json_array(function_name, file, line, col, system,"
                     " symbol, line_offset, discriminator, copies)"
                     " FROM in_locations ORDER BY id"},
    [ID_SITE] = {"site", "site from_site to_site",
                 "SELECT id, NULL, json_array(function_id(function), block, instruction, kind,"
                 " row_number() OVER (PARTITION BY function, block, instruction, kind ORDER BY id))"
                 " FROM in_sites ORDER BY id"},
    [ID_OBJECT] = {"object", "object",
                   "SELECT id, NULL, json_array(kind, name, function_name, file, line, col,"
                   " site_id(site)) FROM in_objects WHERE id ORDER BY id"},
    [ID_FRAME] = {"frame", "frame",
                  "SELECT position, NULL, json_array(kind, function_id(function), key, symbol,"
                  " name, file, line, library, note) FROM in_trace_frames WHERE trace ISNULL"},
    [ID_STACK] = {"stack", "sample_stack",
                  "SELECT id, parent, frame_id(frame) FROM in_sample_stacks ORDER BY id"},
    [ID_CONTEXT] = {"context", "context target",
                    "SELECT id, parent, json_array(site_id(site), function_id(function)) FROM "
                    "in_contexts ORDER BY id"},
    [ID_PATH_FRAME] =
        {"path_frame", "path_frame",
         "SELECT id, parent, json_array(function_name, file, line, col, site_id(site), is_inlined)"
         " FROM in_path_frames ORDER BY id"},
    [ID_TYPE] = {"type", "type", "SELECT id, NULL, identity FROM in_types ORDER BY id"},
    [ID_FIELD] = {"field", "field",
                  "SELECT id, NULL, json_array(type_id(type), name, offset, bit_offset)"
                  " FROM in_fields ORDER BY id"},
    [ID_TARGET_LIST] =
        {"target_list", "target_list",
         "SELECT target_list, NULL, group_concat(id) FROM (SELECT target_list,"
         " function_id(function) AS id FROM in_target_lists ORDER BY 1, 2) GROUP BY 1"},
    [ID_THREAD] = {"thread", "thread",
                   "SELECT 1 + max(id) FROM (SELECT 0 AS id UNION ALL SELECT id FROM in_threads"
                   " UNION ALL SELECT thread FROM in_event_blocks"
                   " UNION ALL SELECT thread FROM in_runs)"},
    [ID_PROCESS] = {"process", "process",
                    "SELECT 1 + max(id) FROM (SELECT 0 AS id UNION ALL SELECT id FROM in_processes"
                    " UNION ALL SELECT process FROM in_threads"
                    " UNION ALL SELECT process FROM in_runs)"},
    [ID_PASS] = {"pass", "pass", "SELECT max(id) FROM in_passes"},
    [ID_PASS_FUNCTION] = {"pass_function", "pass_function",
                          "SELECT max(id) FROM in_pass_functions"},
    [ID_REMARK] = {"remark", "", "SELECT max(id) FROM in_remarks"},
    [ID_REGION] = {"region", "region", "SELECT max(region) FROM in_remarks"},
    [ID_TRACE] = {"trace", "trace", "SELECT max(id) FROM in_traces"},
    [ID_SHARED_LINE] = {"shared_line", "shared_line", "SELECT max(id) FROM in_shared_lines"},
    [ID_EDGE] = {"edge", "", "SELECT max(id) FROM in_event_edges"},
    [ID_RUN] = {"run", "", "SELECT coalesce(max(id), 1) FROM in_runs"},
};

const char *ids_name(enum id_kind kind) {
    return kinds[kind].name;
}

const char *ids_name_of_column(const char *column) {
    for (size_t kind = 0; kind < ID_KINDS; kind++)
        if (is_one_of(column, kinds[kind].columns))
            return kinds[kind].name;
    return NULL;
}

uint64_t id_in_sum(const struct id_space *space, uint64_t id) {
    return space->shifted ? space->offset + id : map_get(&space->ids, id + 1) / 2;
}

llscope_error *id_set(struct id_space *space, uint64_t id, uint64_t in_sum, bool is_new) {
    if (id > UINT32_MAX)
        return error_new(LLSCOPE_ERROR_INPUT, "the profile is damaged: a row has the id %ld", id);
    return map_put(&space->ids, id + 1, in_sum * 2 + is_new);
}

llscope_error *id_slot(struct id_space *space, const char *content, uint64_t **slot) {
    name_id name = names_intern(&space->contents, content);
    *slot = name ? map_slot(&space->by_content, name) : NULL;
    return *slot ? NULL : error_no_memory();
}

static void sql_id(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    uint64_t id = (uint64_t)sqlite3_value_int64(values[0]);
    if (sqlite3_value_type(values[0]) != SQLITE_NULL)
        sqlite3_result_int64(context, (int64_t)id_in_sum(sqlite3_user_data(context), id));
}

static void sql_is_new(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const struct id_space *space = sqlite3_user_data(context);
    uint64_t id = (uint64_t)sqlite3_value_int64(values[0]);
    sqlite3_result_int(context, (int)(map_get(&space->ids, id + 1) % 2));
}

// digest(VALUE...) has 40 bits, so that sum() can combine rows in any order.
static void sql_digest(sqlite3_context *context, int count, sqlite3_value **values) {
    uint64_t digest = 0;
    for (int i = 0; i < count; i++) {
        const unsigned char *text = sqlite3_value_text(values[i]);
        digest = XXH3_64bits_withSeed(text ? text : (const unsigned char *)"",
                                      (size_t)sqlite3_value_bytes(values[i]), digest);
    }
    sqlite3_result_int64(context, (int64_t)(digest >> 24));
}

// stored_text(TEXT) is the id of the text in the sum.
static void sql_stored_text(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *text = (const char *)sqlite3_value_text(values[0]);
    if (text)
        sqlite3_result_int64(context, texts_add(sqlite3_user_data(context), text));
    else if (sqlite3_value_type(values[0]) != SQLITE_NULL)
        sqlite3_result_error_nomem(context);
}

static void define(struct db *db, const char *format, const char *name, int arguments, void *user,
                   void (*function)(sqlite3_context *, int, sqlite3_value **)) {
    char whole[32];
    snprintf(whole, sizeof whole, format, name);
    int code = sqlite3_create_function(db->handle, whole, arguments,
                                       SQLITE_UTF8 | SQLITE_DIRECTONLY, user, function, NULL, NULL);
    if (function)
        db_check(db, code);
}

void ids_add_functions(struct merger *merger, bool add) {
    for (size_t kind = 0; kind < ID_KINDS; kind++) {
        struct id_space *space = &merger->spaces[kind];
        space->shifted = kind >= ID_THREAD;
        define(merger->db, "%s_id", kinds[kind].name, 1, space, add ? sql_id : NULL);
        define(merger->db, "is_new_%s", kinds[kind].name, 1, space, add ? sql_is_new : NULL);
    }
    define(merger->db, "%s", "digest", -1, NULL, add ? sql_digest : NULL);
    define(merger->db, "%s", "stored_text", 1, &merger->texts, add ? sql_stored_text : NULL);
    define(merger->db, "%s", "renamed", 2, &merger->renames, add ? files_sql_renamed : NULL);
}

static llscope_error *match_rows(struct db *db, struct id_space *space, const char *sql) {
    SCOPED_TEXT struct text content = {0};
    DB_FOR (row, db, sql) {
        text_clear(&content);
        text_printf(&content, "%lu %s", id_in_sum(space, db_column(row, 1)),
                    db_column_text(row, 2));
        TRY(text_check(&content));
        uint64_t *id = NULL;
        TRY(id_slot(space, content.bytes, &id));
        bool is_new = !*id;
        *id = is_new ? ++space->count : *id;
        TRY(id_set(space, db_column(row, 0), *id, is_new));
    }
    return NULL;
}

llscope_error *ids_match_rest(struct merger *merger) {
    for (size_t kind = ID_LOCATION; kind < ID_KINDS; kind++) {
        struct id_space *space = &merger->spaces[kind];
        if (space->shifted)
            space->count = (uint64_t)DB_NUMBER(merger->db, kinds[kind].sql);
        else
            TRY(match_rows(merger->db, space, kinds[kind].sql));
    }
    return NULL;
}

void ids_next_input(struct merger *merger) {
    for (struct id_space *space = merger->spaces; space < merger->spaces + ID_KINDS; space++) {
        space->offset += space->shifted ? space->count : 0;
        map_free(&space->ids);
    }
}

void ids_free(struct merger *merger) {
    texts_free(&merger->texts);
    for (struct id_space *space = merger->spaces; space < merger->spaces + ID_KINDS; space++) {
        map_free(&space->ids);
        names_free(&space->contents);
        map_free(&space->by_content);
    }
    map_free(&merger->shapes);
    map_free(&merger->bodies);
}
