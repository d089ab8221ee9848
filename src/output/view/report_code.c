// The report's bulk: each function's details, and the source files.
#include "output/view/report.h"

#include "output/view/remarks.h"
#include "output/view/report_locations.h"
#include "output/view/report_passes.h"
#include "output/view/stack.h"

// Large enough to compress well, and small enough to unpack between two frames.
enum { PART_BYTES = 256 << 10 };

// Each query's first column is a function, and its rows are in that order. The locations have no
// query: they are those that the blocks before them use.
static const struct {
    const char *key, *sql;
    bool needs_remarks;
} details[] = {
    {"frames", "SELECT r.function, llvm_bytes, return_bytes, saved_bytes, local_bytes, spill_bytes,"
               " outgoing_bytes, realign_bytes, red_zone_bytes, padding_bytes,"
               " " FIRST_REASON " AS reason, EXISTS (SELECT 1 FROM reasons n JOIN gaps g"
               "  ON g.id = n.gap WHERE n.cycle = b.cycle AND assumption NOTNULL)"
               " AS \"?assumed\"" STACK_ROWS "ORDER BY 1"},
    {"locals", "SELECT function, name, offset, bytes FROM frame_locals ORDER BY 1, bytes DESC"},
    {"definitions", "SELECT function, ir FROM definitions ORDER BY 1"},
    {"blocks", "SELECT function, name, count, instructions AS \"*instructions\","
               " locations AS \"*locations\" FROM block_entries ORDER BY function, block"},
    {"locations"},
    {"accesses", "SELECT function, block, instruction, place, kind, count, touches, misses"
                 " FROM site_memory JOIN sites ON id = site ORDER BY 1, id"},
    {"calls",
     "SELECT function, block, instruction, callee, open AS \"?open\","
     " iif(t.site, possible, NULL) AS possible, target_list,"
     " iif(i.count NOTNULL, coalesce(observed, '[]'), NULL) AS \"*observed\" FROM sites s"
     " LEFT JOIN target_sets t ON t.site = s.id LEFT JOIN indirect_calls i ON i.site = s.id"
     " LEFT JOIN (SELECT site, json_group_array(json_array(callee, count)) AS observed FROM"
     "  (SELECT site, callee, count FROM observed_targets ORDER BY site, count DESC, callee)"
     "  GROUP BY site) o ON o.site = s.id"
     " WHERE kind IN ('call', 'indirect') ORDER BY 1, id"},
    {"stretches",
     "SELECT function, block, instruction, count FROM block_stretches ORDER BY 1, 2, 3"},
    {"faults",
     "SELECT function, block, instruction FROM crash_instructions WHERE faulted ORDER BY 1"},
    {"remarks",
     "SELECT f.function," DECISION_KEYS " FROM function_decisions f" JOIN_DECISIONS
     "WHERE" IS_MAIN_DECISION "ORDER BY 1, outcome, executed DESC, d.id",
     true},
};

struct cursor {
    sqlite3_stmt *row;
    bool has_row;
};

enum { BLOCKS_DETAIL = 3, LOCATIONS_COLUMN = 4 };

// `used` is NULL, unless the rows are blocks.
static void append_rows(struct view *view, struct text *json, struct cursor *cursor,
                        uint64_t function, struct used_locations *used) {
    for (bool first = true; cursor->has_row && db_column(cursor->row, 0) <= function;
         cursor->has_row = db_next_row(view->db, cursor->row)) {
        if (db_column(cursor->row, 0) < function)
            continue;
        text_add(json, first ? "{" : ",{");
        for (int i = 1; i < sqlite3_column_count(cursor->row); i++) {
            text_add(json, i > 1 ? "," : "");
            json_append_field(json, cursor->row, i);
        }
        text_add(json, "}");
        first = false;
        if (used)
            db_fail(view->db,
                    used_locations_add(used, db_column_text(cursor->row, LOCATIONS_COLUMN)));
    }
}

static void finish_part(struct view *view, struct packer *parts, struct text *json,
                        uint64_t first_function) {
    if (!json->length)
        return;
    char name[40];
    snprintf(name, sizeof name, "functions-%lu", first_function);
    text_add(json, "}");
    report_put(view, parts, name, json);
}

void report_put_functions(struct view *view, struct packer *parts) {
    SCOPED(used_locations_free) struct used_locations used = {0};
    db_fail(view->db, used_locations_load(&used, view));
    SCOPED(report_passes_free) struct report_passes passes = {0};
    db_fail(view->db, report_passes_load(&passes, view));
    bool has_remarks = remarks_keep_decisions(view);
    struct cursor cursors[LENGTH(details)];
    for (size_t i = 0; i < LENGTH(details); i++) {
        cursors[i].row = details[i].sql && (has_remarks || !details[i].needs_remarks)
                             ? view_query(view, details[i].sql)
                             : NULL;
        cursors[i].has_row = db_next_row(view->db, cursors[i].row);
    }
    SCOPED_TEXT struct text json = {0};
    uint64_t first = 0;
    DB_FOR (row, view->db, "SELECT id FROM " REPORTED_FUNCTIONS " ORDER BY id") {
        uint64_t function = db_column(row, 0);
        first = json.length ? first : function;
        text_printf(&json, "%s\"%lu\":{", json.length ? "," : "{", function);
        for (size_t i = 0; i < LENGTH(details); i++) {
            text_printf(&json, "%s\"%s\":[", i ? "," : "", details[i].key);
            if (details[i].sql)
                append_rows(view, &json, &cursors[i], function, i == BLOCKS_DETAIL ? &used : NULL);
            else
                db_fail(view->db, used_locations_take(&used, function, &json));
            text_add(&json, "]");
        }
        text_add(&json, ",\"passes\":[");
        report_passes_append(&passes, function, &json);
        text_add(&json, "]}");
        if (json.length >= PART_BYTES)
            finish_part(view, parts, &json, first);
    }
    finish_part(view, parts, &json, first);
    used_locations_append_inlined(&used, &json);
    report_put(view, parts, "inlined", &json);
    for (size_t i = 0; i < LENGTH(details); i++)
        sqlite3_finalize(cursors[i].row);
}

static void put_source(struct view *view, struct packer *parts, unsigned file, const char *text) {
    SCOPED_TEXT struct text json = {0};
    SCOPED_TEXT struct text line = {0};
    for (unsigned piece = 0; *text; piece++) {
        text_clear(&json);
        for (unsigned count = 0; *text && count < REPORT_PIECE_LINES; count++) {
            size_t length = strcspn(text, "\n");
            text_clear(&line);
            text_append(&line, text, length);
            text_add(&json, count ? "," : "[");
            text_append_json(&json, text_string(&line));
            text += length + (text[length] == '\n');
        }
        text_add(&json, "]");
        db_fail(view->db, text_check(&line));
        char name[40];
        snprintf(name, sizeof name, "source-%u-%u", file, piece);
        report_put(view, parts, name, &json);
    }
}

void report_put_sources(struct view *view, struct packer *parts) {
    if (view->options.omit_sources)
        return;
    unsigned file = 0;
    DB_FOR (row, view->db, "SELECT text FROM sources ORDER BY file")
        put_source(view, parts, file++, db_column_text(row, 0));
}
