// Copying an input's rows into the sum. A column's name says which ids it holds.
#include "profile/merge/merge.h"

// These are made anew, or have code of their own.
static const char not_copied[] =
    "facts notes losses files event_blocks bounds cycles gaps reasons tasks task_notes"
    " unused_assumptions";

#define OF_NEW_FUNCTION "is_new_function(function)"
#define OF_NEW_MODULE "is_new_module(module)"
#define OF_NEW_PASS "pass IN (SELECT id FROM in_passes WHERE " OF_NEW_MODULE ")"

// Past the end of an array of misses, only the cold touches miss.
#define ADD_MISSES(array, cold)                                                                    \
    " " cold " = " cold " + excluded." cold ", " array " = iif(" cold                              \
    " ISNULL, NULL, (SELECT json_group_array("                                                     \
    "  coalesce(json_extract(" array ", fullkey), " cold ") +"                                     \
    "  coalesce(json_extract(excluded." array ", fullkey), excluded." cold "))"                    \
    " FROM json_each(iif(json_array_length(" array ") > json_array_length(excluded." array         \
    "), " array ", excluded." array "))))"

static const char of_contexts[] = "contexts context_turns context_allocations reached_frames "
                                  "recursion_depths path_frames allocation_paths";

static const struct rule {
    const char *table;
    enum id_kind id;      // of its columns `id` and `parent`
    const char *rows;     // a condition; NULL for all
    const char *conflict; // what to do with a row that the sum has
    struct {
        const char *column, *value;
    } change;
} rules[] = {
    {"modules", ID_MODULE, "is_new_module(id)"},
    // An address holds for one run only.
    {"functions", ID_FUNCTION, "is_new_function(id)", .change = {"address", "NULL"}},
    {"aliases", ID_NONE, OF_NEW_FUNCTION},
    {"locations", ID_LOCATION, "is_new_location(id)"},
    {"blocks", ID_NONE, OF_NEW_FUNCTION,
     .change = {"locations",
                "(SELECT json_group_array(location_id(value)) FROM json_each(locations))"}},
    {"definitions", ID_NONE, OF_NEW_FUNCTION},
    {"sources", ID_NONE, .conflict = "UPDATE SET text = NULL WHERE text IS NOT excluded.text"},
    {"sites", ID_SITE, "is_new_site(id)"},
    {"target_sets", ID_NONE, .change = {"target_list", "nullif(target_list_id(target_list), 0)"},
     .conflict = "UPDATE SET open = max(open, excluded.open),"
                 " contradicted = contradicted IS 1 OR excluded.contradicted IS 1,"
                 " signature_matches = max(signature_matches, excluded.signature_matches)"},
    {"target_lists", ID_NONE, "is_new_target_list(target_list)", .conflict = "NOTHING"},
    {"frames", ID_NONE, OF_NEW_FUNCTION},
    {"frame_locals", ID_NONE, OF_NEW_FUNCTION},
    {"machine_calls", ID_NONE, "is_new_function(caller)"},
    // In another program of the build, the same call may be linked to another function.
    {"machine_calls", ID_NONE,
     "NOT is_new_function(caller)"
     " EXCEPT SELECT caller, callee, site, location, depth, tail, address"
     " FROM main.machine_calls"},
    {"machine_gaps", ID_NONE,
     "true EXCEPT SELECT function, address, location, cause, words FROM main.machine_gaps"},
    {"callbacks", ID_NONE, "true EXCEPT SELECT caller, callee, function FROM main.callbacks"},
    {"premises", ID_NONE, "true EXCEPT SELECT function, site, text FROM main.premises"},
    {"processors", ID_NONE, .conflict = "NOTHING"},
    {"images", ID_NONE,
     "true EXCEPT SELECT name, word_bytes, vector_table, stack_bytes FROM main.images"},
    {"image_entries", ID_NONE,
     "true EXCEPT SELECT kind, number, address, function, returns FROM main.image_entries"},
    {"call_arguments", ID_NONE, "is_new_function(caller)"},

    {"pass_modules", ID_NONE, OF_NEW_MODULE},
    {"passes", ID_PASS, OF_NEW_MODULE},
    {"pass_functions", ID_PASS_FUNCTION, OF_NEW_MODULE},
    {"pass_pairs", ID_NONE, OF_NEW_PASS},
    {"pass_spans", ID_NONE, OF_NEW_PASS,
     .change = {"start_ns", "start_ns + (SELECT coalesce(max(start_ns + duration_ns), 0)"
                            " FROM main.pass_spans)"}},
    {"headers", ID_NONE, OF_NEW_MODULE},
    {"templates", ID_NONE, OF_NEW_MODULE},
    {"ir_versions", ID_NONE, OF_NEW_MODULE},
    {"reproducers", ID_NONE, OF_NEW_MODULE},
    {"remarks", ID_REMARK, OF_NEW_MODULE},
    {"region_blocks", ID_NONE, "region IN (SELECT region FROM in_remarks WHERE " OF_NEW_MODULE ")"},

    {"runs", ID_RUN},
    {"processes", ID_PROCESS},
    {"threads", ID_THREAD},
    {"call_counts", ID_NONE},
    {"block_counts", ID_NONE},
    {"objects", ID_OBJECT,
     .conflict =
         "UPDATE SET peak_bytes = max(peak_bytes, excluded.peak_bytes),"
         " allocations = allocations + excluded.allocations, bytes = bytes + excluded.bytes,"
         " unfreed_allocations = unfreed_allocations + excluded.unfreed_allocations,"
         " unfreed_bytes = unfreed_bytes + excluded.unfreed_bytes,"
         " unread_allocations = unread_allocations + excluded.unread_allocations,"
         " unread_bytes = unread_bytes + excluded.unread_bytes"},
    {"contexts", ID_CONTEXT,
     .conflict = "UPDATE SET calls = calls + excluded.calls, deeper_calls = deeper_calls + "
                 "excluded.deeper_calls,"
                 " instructions = instructions + excluded.instructions,"
                 " total_instructions = total_instructions + excluded.total_instructions,"
                 " reads = reads + excluded.reads, writes = writes + excluded.writes,"
                 " in_cycle = in_cycle OR excluded.in_cycle," ADD_MISSES(
                     "misses", "cold") "," ADD_MISSES("total_misses", "total_cold")},
    {"context_turns", ID_NONE},
    {"context_allocations", ID_NONE},
    {"reached_frames", ID_NONE},
    {"recursion_depths", ID_NONE},
    {"wrappers", ID_NONE, .conflict = "NOTHING"},
    {"path_frames", ID_PATH_FRAME, "is_new_path_frame(id)"},
    {"allocation_paths", ID_NONE},
    {"accesses", ID_NONE},
    {"touches", ID_NONE},
    {"next_uses", ID_NONE},
    {"line_uses", ID_NONE},
    {"strides", ID_NONE},
    {"caches", ID_NONE, .conflict = "NOTHING"},
    {"simulated_misses", ID_NONE},
    {"types", ID_TYPE, "is_new_type(id)"},
    {"fields", ID_FIELD, "is_new_field(id)"},
    {"charges", ID_NONE, .conflict = "NOTHING"},
    {"shared_lines", ID_SHARED_LINE},
    {"shared_writers", ID_NONE},
    {"shared_sites", ID_NONE},
    {"event_edges", ID_EDGE},
    {"traces", ID_TRACE},
    {"trace_frames", ID_NONE, "trace NOTNULL OR is_new_frame(position)",
     .change = {"position", "iif(trace ISNULL, frame_id(position), position)"}},
    {"sample_stacks", ID_STACK, "is_new_stack(id)"},
    {"samples", ID_NONE},
};

// Where a view stands in for a table, the rows go through the view.
#define SUM_TABLES                                                                                 \
    "SELECT name FROM main.sqlite_master WHERE type IN ('table', 'view')"                          \
    " AND name NOT GLOB 'stored_*' AND name NOT IN ('texts', 'possible_targets')"

static void run_script(struct db *db, const struct text *sql) {
    db_fail(db, text_check(sql));
    db_script(db, text_string(sql));
}

// An older profile lacks some tables and columns.
static void append_input_view(struct db *db, struct text *sql, const char *table) {
    bool has_lists = DB_NUMBER(db, "PRAGMA input.user_version") >= FORMAT_WITH_TARGET_LISTS;
    if (!has_lists && equal(table, "target_lists")) {
        text_add(sql, "CREATE TEMP VIEW in_target_lists AS " OLD_TARGET_LISTS("input") ";");
        return;
    }
    bool exists = false;
    const char *lead = " AS SELECT";
    text_printf(sql, "CREATE TEMP VIEW in_%s", table);
    DB_FOR (row, db,
            "SELECT name, name IN (SELECT name FROM pragma_table_info(?1, 'input'))"
            " FROM pragma_table_info(?1, 'main')",
            TEXT(table)) {
        const char *column = db_column_text(row, 0);
        const char *value = db_column(row, 1) ? files_renamed_column(table, column) : "NULL";
        value = !has_lists && equal(column, "target_list") ? OLD_TARGET_LIST : value;
        text_printf(sql, "%s %s%s\"%s\"", lead, value ? value : "", value ? " AS " : "", column);
        exists |= db_column(row, 1);
        lead = ",";
    }
    text_printf(sql, exists ? " FROM input.%s;" : " WHERE 0;%.0s", table);
}

void rows_attach(struct merger *merger) {
    struct db *db = merger->db;
    // SQLite gives some plain names a meaning of their own, such as ":memory:".
    DB_RUN(db, "ATTACH iif(?1 GLOB '/*', '', './') || ?1 AS input",
           TEXT(merger->paths[merger->input]));
    SCOPED_TEXT struct text sql = {0};
    DB_FOR (row, db, SUM_TABLES)
        append_input_view(db, &sql, db_column_text(row, 0));
    run_script(db, &sql);
}

void rows_detach(struct merger *merger) {
    SCOPED_TEXT struct text sql = {0};
    DB_FOR (row, merger->db, SUM_TABLES)
        text_printf(&sql, "DROP VIEW in_%s;", db_column_text(row, 0));
    text_add(&sql, "DETACH input");
    run_script(merger->db, &sql);
}

// A text that names a file stays as it is, since files get their names only at the end.
static bool is_stored_once(struct db *db, const char *table, const char *column) {
    return !files_renamed_column(table, column) &&
           DB_NUMBER(db,
                     "SELECT 1 FROM pragma_table_info('stored_' || ?, 'main')"
                     " WHERE name = ? AND type = ''",
                     TEXT(table), TEXT(column));
}

static void append_value(struct db *db, struct text *sql, const struct rule *rule,
                         const char *column) {
    if (is_stored_once(db, rule->table, column)) {
        text_printf(sql, "stored_text(\"%s\")", column);
        return;
    }
    if (rule->change.column && equal(column, rule->change.column)) {
        text_add(sql, rule->change.value);
        return;
    }
    const char *kind = rule->id != ID_NONE && is_one_of(column, "id parent")
                           ? ids_name(rule->id)
                           : ids_name_of_column(column);
    text_printf(sql, "%s%s(\"%s\")", kind ? kind : "", kind ? "_id" : "", column);
}

static void copy_table(struct db *db, const struct rule *rule) {
    SCOPED_TEXT struct text sql = {0};
    SCOPED_TEXT struct text values = {0};
    text_printf(&sql, "INSERT INTO main.%s (", rule->table);
    DB_FOR (row, db, "SELECT name, cid FROM pragma_table_info(?, 'main')", TEXT(rule->table)) {
        const char *comma = db_column(row, 1) ? ", " : "";
        text_printf(&sql, "%s\"%s\"", comma, db_column_text(row, 0));
        text_add(&values, comma);
        append_value(db, &values, rule, db_column_text(row, 0));
    }
    db_fail(db, text_check(&values));
    text_printf(&sql, ") SELECT %s FROM in_%s WHERE %s", text_string(&values), rule->table,
                rule->rows ? rule->rows : "1");
    if (rule->conflict)
        text_printf(&sql, " ON CONFLICT DO %s", rule->conflict);
    run_script(db, &sql);
}

static llscope_error *check_rules(struct db *db) {
    DB_FOR (row, db, SUM_TABLES) {
        bool known = is_one_of(db_column_text(row, 0), not_copied);
        for (size_t i = 0; i < LENGTH(rules); i++)
            known |= equal(rules[i].table, db_column_text(row, 0));
        if (!known)
            return error_new(LLSCOPE_ERROR_UNSUPPORTED, "there is no rule to merge the table %s",
                             db_column_text(row, 0));
    }
    return NULL;
}

llscope_error *rows_copy(struct merger *merger) {
    TRY(check_rules(merger->db));
    for (const struct rule *rule = rules; rule < rules + LENGTH(rules); rule++)
        if ((rule->id != ID_EDGE || merger->keeps_traces) &&
            (merger->keeps_contexts || !is_one_of(rule->table, of_contexts)) &&
            (merger->keeps_caches || !is_one_of(rule->table, "caches simulated_misses")))
            copy_table(merger->db, rule);
    DB_RUN(merger->db,
           "INSERT INTO main.runs (id, profile, process, thread, exit_status, signal)"
           " SELECT run_id(1), ?, process_id(0), thread_id(0),"
           " (SELECT value FROM in_facts WHERE key = 'exit_status'),"
           " (SELECT value FROM in_facts WHERE key = 'signal')"
           " WHERE NOT EXISTS (SELECT 1 FROM in_runs)",
           TEXT(merger->paths[merger->input]));
    return NULL;
}
