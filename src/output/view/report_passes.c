#include "output/view/report_passes.h"

void report_passes_free(struct report_passes *passes) {
    array_free(&passes->rows);
    map_free(&passes->last_rows);
    array_free(&passes->by_kind);
}

llscope_error *report_passes_load(struct report_passes *passes, struct view *view) {
    figures_keep_by_id(view->profile, "pass_kinds");
    TRY(EXTEND(passes->by_kind,
               (size_t)DB_NUMBER(view->db, "SELECT max(kind) + 1 FROM pass_kinds")));
    DB_FOR (row, view->db, "SELECT function, kind, self_ns, runs FROM function_pass_rows") {
        uint64_t function = db_column(row, 0);
        uint64_t kind = db_column(row, 1);
        if (!function || kind >= passes->by_kind.count)
            continue;
        uint64_t *last = map_slot(&passes->last_rows, function);
        if (!last)
            return error_no_memory();
        TRY(PUSH(passes->rows,
                 {(uint32_t)kind, (uint32_t)*last, db_column(row, 2), db_column(row, 3)}));
        *last = passes->rows.count;
    }
    return NULL;
}

void report_passes_append(struct report_passes *passes, uint64_t function, struct text *json) {
    uint32_t at = function ? (uint32_t)map_get(&passes->last_rows, function) : 0;
    if (!at)
        return;
    for (; at; at = passes->rows.items[at - 1].previous) {
        const struct report_pass *row = &passes->rows.items[at - 1];
        struct report_pass *sum = &passes->by_kind.items[row->kind];
        *sum = (struct report_pass){row->kind, at, sum->ns + row->ns, sum->runs + row->runs};
    }
    const char *start = "{\"kind\": ";
    FOR_EACH (sum, passes->by_kind) {
        if (!sum->previous)
            continue;
        text_add(json, start);
        text_append_number(json, sum->kind);
        text_add(json, ",\"ns\": ");
        text_append_number(json, sum->ns);
        text_add(json, ",\"runs\": ");
        text_append_number(json, sum->runs);
        text_add(json, "}");
        start = ",{\"kind\": ";
        *sum = (struct report_pass){0};
    }
}
