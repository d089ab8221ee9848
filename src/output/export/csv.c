// One table as CSV, as RFC 4180 has it. Unknown is an empty field.
#include "output/export/export.h"

#include "output/view/stack.h"

static void append_functions_sql(struct text *sql) {
    text_add(sql,
             "SELECT key AS id, name, symbol, file, line, frame_bytes, worst_bytes, known_bytes");
    function_metrics_append_columns(sql, IN_CSV);
    text_add(sql, FUNCTIONS_WITH_STACK);
    function_metrics_append_joins(sql, IN_CSV);
    text_add(sql, " WHERE (module OR function_calls.calls) AND matches(name, symbol, file)"
                  " ORDER BY instructions DESC, calls DESC, frame_bytes DESC, key");
}

static const char edges_sql[] =
    "SELECT coalesce(c.key, '<external>') AS caller_id, coalesce(c.name, '<external>') AS caller,"
    " t.key AS callee_id, t.name AS callee, count, kind IS 'indirect' AS indirect,"
    " s.file, s.line, s.col AS \"column\", block, instruction FROM counted_calls e"
    " JOIN functions t ON t.id = e.callee LEFT JOIN sites s ON s.id = site"
    " LEFT JOIN functions c ON c.id = s.function WHERE matches(c.name, t.name, s.file)"
    " ORDER BY count DESC, site, t.key";

#define SITES(more)                                                                                \
    "SELECT f.key AS function_id, f.name AS function, s.file, s.line, s.col AS \"column\", block," \
    " instruction, kind AS access, count, moved AS bytes, misses, cold" more                       \
    " FROM site_memory LEFT JOIN site_types USING (site) LEFT JOIN type_keys k USING (type)"       \
    " JOIN sites s ON s.id = site JOIN functions f ON f.id = s.function"                           \
    " WHERE matches(f.name, f.symbol, s.file) ORDER BY misses DESC, count DESC, site"

static const char types_sql[] =
    "SELECT key AS id, name, file, line, bytes, reads, writes, misses FROM type_figures"
    " JOIN type_keys USING (type) JOIN types t ON t.id = type WHERE matches(name, file)"
    " ORDER BY misses DESC, key";

static const char fields_sql[] =
    "SELECT key AS type_id, name AS field, offset, bytes, bit_offset, bits, reads, writes, misses"
    " FROM fields JOIN field_figures ON field = id JOIN type_keys USING (type)"
    " WHERE type IN (SELECT type FROM charges WHERE role = 'own') AND matches(key, name)"
    " ORDER BY misses DESC, key, id";

static const char objects_sql[] =
    "SELECT kind, name, function_name AS function, file, line, allocations, bytes, peak_bytes,"
    " unfreed_bytes, bytes_read, bytes_written, misses FROM objects"
    " JOIN object_accesses a ON a.object = id JOIN object_touches USING (object)"
    " WHERE listed AND matches(name, function_name, file) ORDER BY misses DESC, id";

static const char passes_sql[] =
    "SELECT m.name AS module, p.name, phase, self_ns, total_ns, runs, changed_runs, unchanged_ns,"
    " instructions, spread_ns FROM passes p JOIN modules m ON m.id = module"
    " WHERE matches(p.name, m.name) ORDER BY self_ns DESC, p.id";

static const struct table {
    const char *name;
    const char *sql;       // NULL for the functions, whose columns are their metrics
    unsigned metrics;      // those that it shows; a table of one metric needs it
    const char *typed_sql; // in its place, for a profile that has types
} tables[] = {
    {"functions", NULL, 1 << METRIC_CALLS | 1 << METRIC_MISSES | 1 << METRIC_COMPILE},
    {"edges", edges_sql, 1 << METRIC_CALLS},
    {"sites", SITES(""), 1 << METRIC_MISSES, SITES(", k.key AS type_id, field")},
    {"objects", objects_sql, 1 << METRIC_MISSES},
    {"types", types_sql, 1 << METRIC_MISSES},
    {"fields", fields_sql, 1 << METRIC_MISSES},
    {"passes", passes_sql, 1 << METRIC_COMPILE},
};

// A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe leads.
static void add_text(struct text *line, const char *value) {
    SCOPED_TEXT struct text safe = {0};
    text_append_safe(&safe, value);
    line->failed |= safe.failed;
    const char *at = text_string(&safe);
    char first = at[strspn(at, " ")];
    text_add(line, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (; *at; at++) {
        text_append(line, at, 1);
        text_add(line, *at == '"' ? "\"" : "");
    }
    text_add(line, "\"");
}

static void add_row(struct text *line, sqlite3_stmt *row, bool heading) {
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        const char *name = sqlite3_column_name(row, i);
        line->failed |= !name;
        text_add(line, i ? "," : "");
        if (heading)
            text_add(line, name ? name : "");
        else if (sqlite3_column_type(row, i) == SQLITE_INTEGER)
            text_add(line, db_column_text(row, i));
        else if (!db_column_is_null(row, i))
            add_text(line, db_column_text(row, i));
    }
    text_add(line, "\r\n");
}

static llscope_error *note_table(struct exporter *exporter, const struct table *table) {
    FOR_METRICS (metric, table->metrics) {
        bool present = view_has(&exporter->view, metric_kinds[metric].collector);
        if (!present && table->metrics == 1U << metric)
            return export_lacks_figures(table->name, "", metric);
        export_notes_on(exporter, metric_kinds[metric].topic);
        export_note_partial(exporter, metric);
        if (present && metric == METRIC_MISSES)
            export_note_misses(exporter);
    }
    if (!table->sql) {
        export_note_partial(exporter, METRIC_INSTRUCTIONS);
        export_notes_on(exporter, "stack");
    }
    return NULL;
}

llscope_error *export_csv(struct exporter *exporter) {
    const char *name = exporter->options.table;
    const struct table *table = tables;
    while (name && !equal(name, table->name))
        if (++table == tables + LENGTH(tables))
            return error_new(
                LLSCOPE_ERROR_ARGUMENT,
                "'%s' is not one of functions, edges, sites, objects, types, fields and passes",
                name);
    TRY(note_table(exporter, table));
    struct db *db = exporter->view.db;
    SCOPED_TEXT struct text line = {0};
    SCOPED_TEXT struct text sql = {0};
    if (table->sql == types_sql || table->sql == fields_sql)
        TRY(export_note_untyped(exporter));
    if (table->typed_sql && view_has_types(&exporter->view))
        text_add(&sql, table->typed_sql);
    else if (table->sql)
        text_add(&sql, table->sql);
    else
        append_functions_sql(&sql);
    sqlite3_stmt *row = view_query(&exporter->view, view_sql(&exporter->view, &sql));
    add_row(&line, row, true);
    uint64_t rows = exporter->options.top ? exporter->options.top : UINT64_MAX;
    for (; rows && db_next_row(db, row); rows--) {
        add_row(&line, row, false);
        db_fail(db, export_flush(exporter, &line));
    }
    sqlite3_finalize(row);
    return db->error ? NULL : export_flush(exporter, &line);
}
