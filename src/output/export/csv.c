// One table as CSV, as RFC 4180 has it. Unknown is an empty field.
#include "output/export/export.h"

#include "output/view/memory.h"

#define F_CALLS CALLS_OF("calls")
#define F_BLOCKS BLOCKS_KNOWN("f.id")
#define F_ACCESSES ACCESSES_KNOWN("f.id")

// A count is 0 where it was collected and never happened.
static const char functions_sql[] =
    "SELECT f.key AS id, f.name, f.symbol, f.file, f.line, frame_bytes, worst_bytes,"
    " iif(frame_bytes ISNULL, NULL, known_bytes) AS known_bytes,"
    " " F_CALLS " AS calls,"
    " iif(" F_BLOCKS ", coalesce(instructions, 0),"
    "  NULL) AS instructions,"
    " iif(" F_ACCESSES ", coalesce(reads, 0), NULL) AS reads,"
    " iif(" F_ACCESSES ", coalesce(writes, 0), NULL) AS writes,"
    " iif(" F_ACCESSES ", coalesce(misses, 0), NULL) AS misses, compile_ns, recorded"
    " FROM functions f LEFT JOIN frames r ON r.function = f.id"
    " LEFT JOIN bounds b ON b.function = f.id"
    " LEFT JOIN (SELECT callee, sum(count) AS calls FROM call_counts GROUP BY 1) ON callee = f.id"
    " LEFT JOIN " EXECUTED " x ON x.function = f.id"
    " LEFT JOIN (SELECT function, sum(iif(kind = 'read', count, 0)) AS reads,"
    "  sum(iif(kind = 'write', count, 0)) AS writes, sum(misses) AS misses FROM " SITE_SUMS
    "  JOIN sites ON id = site GROUP BY 1) a ON a.function = f.id"
    " LEFT JOIN (SELECT key, sum(self_ns) AS compile_ns FROM pass_functions GROUP BY 1) p"
    "  ON p.key = f.key"
    " WHERE (f.module OR calls) AND matches(f.name, f.symbol, f.file)"
    " ORDER BY instructions DESC, calls DESC, frame_bytes DESC, f.key";

static const char edges_sql[] =
    "SELECT coalesce(c.key, '<external>') AS caller_id, coalesce(c.name, '<external>') AS caller,"
    " t.key AS callee_id, t.name AS callee, sum(count) AS count, kind IS 'indirect' AS indirect,"
    " s.file, s.line, s.col AS \"column\", block, instruction FROM call_counts e"
    " JOIN functions t ON t.id = e.callee LEFT JOIN sites s ON s.id = site"
    " LEFT JOIN functions c ON c.id = s.function WHERE matches(c.name, t.name, s.file)"
    " GROUP BY site, t.id ORDER BY 5 DESC, site, t.key";

static const char sites_sql[] =
    "SELECT f.key AS function_id, f.name AS function, s.file, s.line, s.col AS \"column\", block,"
    " instruction, kind AS access, count, moved AS bytes, misses, cold FROM " SITE_SUMS
    " JOIN sites s ON s.id = site JOIN functions f ON f.id = s.function"
    " WHERE matches(f.name, f.symbol, s.file) ORDER BY misses DESC, count DESC, site";

static const char objects_sql[] =
    "SELECT kind, name, function_name AS function, file, line, allocations, bytes, peak_bytes,"
    " unfreed_bytes, coalesce(bytes_read, 0) AS bytes_read,"
    " coalesce(bytes_written, 0) AS bytes_written, coalesce(misses, 0) AS misses FROM objects o"
    " LEFT JOIN (SELECT object, sum(iif(kind = 'read', a.bytes, 0)) AS bytes_read,"
    "  sum(iif(kind = 'write', a.bytes, 0)) AS bytes_written FROM accesses a"
    "  JOIN sites ON id = site GROUP BY 1) a ON a.object = o.id"
    " LEFT JOIN (SELECT object, " MISSES " AS misses FROM touches GROUP BY 1) t ON t.object = o.id"
    " WHERE (o.id OR a.object NOTNULL) AND matches(name, function_name, file)"
    " ORDER BY misses DESC, o.id";

static const char passes_sql[] =
    "SELECT m.name AS module, p.name, phase, self_ns, total_ns, runs, changed_runs, unchanged_ns,"
    " instructions, spread_ns FROM passes p JOIN modules m ON m.id = module"
    " WHERE matches(p.name, m.name) ORDER BY self_ns DESC, p.id";

static const struct table {
    const char *name, *sql;
    unsigned metrics; // those that it shows; a table of one metric needs it
} tables[] = {
    {"functions", functions_sql, 1 << METRIC_CALLS | 1 << METRIC_MISSES | 1 << METRIC_COMPILE},
    {"edges", edges_sql, 1 << METRIC_CALLS},
    {"sites", sites_sql, 1 << METRIC_MISSES},
    {"objects", objects_sql, 1 << METRIC_MISSES},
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
        const struct metric_kind *kind = &metric_kinds[metric];
        bool present = view_fact(&exporter->view, kind->fact);
        if (!present && table->metrics == 1U << metric)
            return error_new(LLSCOPE_ERROR_NOT_FOUND, "the profile has no %s: %s collects them",
                             table->name, kind->source);
        export_notes_on(exporter, kind->fact);
        export_note_partial(exporter, metric);
        if (present && metric == METRIC_MISSES)
            export_note_misses(exporter);
    }
    if (table->sql == functions_sql) {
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
            return error_new(LLSCOPE_ERROR_ARGUMENT,
                             "'%s' is not one of functions, edges, sites, objects and passes",
                             name);
    TRY(note_table(exporter, table));
    struct db *db = exporter->view.db;
    SCOPED_TEXT struct text line = {0};
    sqlite3_stmt *row = view_query(&exporter->view, table->sql);
    add_row(&line, row, true);
    uint64_t rows = exporter->options.top ? exporter->options.top : UINT64_MAX;
    for (; rows && db_next_row(db, row); rows--) {
        add_row(&line, row, false);
        db_fail(db, export_flush(exporter, &line));
    }
    sqlite3_finalize(row);
    return db->error ? NULL : export_flush(exporter, &line);
}
