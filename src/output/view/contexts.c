#include "output/view/contexts.h"

const struct cost_kind cost_kinds[COST_COUNT] = {
    [COST_INSTRUCTIONS] = {"instructions", LLSCOPE_COLLECT_BLOCKS},
    [COST_CALLS] = {"calls", LLSCOPE_COLLECT_CALLS},
    [COST_MISSES] = {"misses", LLSCOPE_COLLECT_MEMORY},
    [COST_READS] = {"reads", LLSCOPE_COLLECT_MEMORY},
    [COST_WRITES] = {"writes", LLSCOPE_COLLECT_MEMORY},
    [COST_ALLOCATIONS] = {"allocations", LLSCOPE_COLLECT_MEMORY},
    [COST_ALLOCATED] = {"allocated_bytes", LLSCOPE_COLLECT_MEMORY},
};

bool view_has_contexts(struct view *view) {
    return DB_NUMBER(view->db, "SELECT known FROM total_coverage");
}

// The root stands in for a row that is not there.
static struct context_row *row_in(context_rows *rows, sqlite3_stmt *row, int column) {
    return &rows->items[db_column(row, column) < rows->count ? db_column(row, column) : 0];
}

llscope_error *context_rows_load(struct view *view, context_rows *rows) {
    struct db *db = view->db;
    TRY(EXTEND(*rows, (size_t)DB_NUMBER(db, "SELECT count(*) FROM contexts") + 1));
    DB_FOR (row, db,
            "SELECT context, iif(parent < context, parent, 0), site, c.function, location,"
            " deeper_calls, in_cycle, instructions, calls, misses, reads, writes"
            " FROM context_costs c LEFT JOIN sites s ON s.id = site") {
        struct context_row *context = row_in(rows, row, 0);
        if (context == rows->items)
            continue;
        *context = (struct context_row){(uint32_t)(row_in(rows, row, 1) - rows->items),
                                        (uint32_t)db_column(row, 2),
                                        (uint32_t)db_column(row, 3),
                                        (uint32_t)db_column(row, 4),
                                        .deeper_calls = db_column(row, 5),
                                        .in_cycle = db_column(row, 6)};
        for (int cost = COST_INSTRUCTIONS; cost <= COST_WRITES; cost++)
            context->own[cost] = db_column(row, 7 + cost);
    }
    DB_FOR (row, db, "SELECT context, allocations, bytes FROM context_allocations") {
        row_in(rows, row, 0)->own[COST_ALLOCATIONS] += db_column(row, 1);
        row_in(rows, row, 0)->own[COST_ALLOCATED] += db_column(row, 2);
    }
    DB_FOR (row, db, "SELECT target, calls FROM context_turns")
        row_in(rows, row, 0)->turns += db_column(row, 1);
    for (uint32_t id = rows->count; id--;) {
        struct context_row *context = &rows->items[id];
        for (int cost = 0; cost < COST_COUNT; cost++) {
            context->total[cost] += context->own[cost];
            rows->items[context->parent].total[cost] += id ? context->total[cost] : 0;
        }
    }
    return NULL;
}
