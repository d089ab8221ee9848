// Each pass on each function, as JSON. Every name is in hundreds of rows, so the rows are sorted as
// numbers, and each name is written out only once.
#include "output/view/passes.h"

enum { FIGURE_COUNT = 7 }; // of FIGURES

// A pass or a function.
struct subject {
    uint32_t rank;        // from 1, by its name or its key
    size_t start, length; // of its fields, in `fields`
};

typedef ARRAY(struct subject) subjects;

struct pair {
    int64_t figures[FIGURE_COUNT];
    uint32_t pass, function;
    unsigned unknown; // a bit for each figure
};

// Rows are in order of these.
struct position {
    uint64_t chosen;
    uint32_t function_rank, pass_rank, pair;
};

struct pair_list {
    struct text fields;
    subjects passes, functions; // by id
    ARRAY(struct pair) pairs;
    ARRAY(struct position) order;
};

static void pair_list_free(struct pair_list *list) {
    text_free(&list->fields);
    array_free(&list->passes);
    array_free(&list->functions);
    array_free(&list->pairs);
    array_free(&list->order);
}

// `sql` yields an id, a rank and two fields.
static llscope_error *load_subjects(struct view *view, const char *sql, subjects *by_id,
                                    struct text *fields) {
    DB_FOR (row, view->db, sql) {
        TRY(EXTEND(*by_id, db_column(row, 0) + 1));
        size_t start = fields->length;
        for (int column = 2; column < 4; column++) {
            json_append_field(fields, row, column);
            text_add(fields, ", ");
        }
        by_id->items[db_column(row, 0)] =
            (struct subject){(uint32_t)db_column(row, 1), start, fields->length - start};
    }
    return text_check(fields);
}

// 0 for a row that is not there.
static uint32_t rank_of(const subjects *by_id, uint64_t id) {
    return id < by_id->count ? by_id->items[id].rank : 0;
}

// The columns are the figures, the pass, the function, and what the user has chosen to sort by.
static llscope_error *add_pair(struct pair_list *list, sqlite3_stmt *row, bool by_name) {
    uint64_t pass = db_column(row, FIGURE_COUNT);
    uint64_t function = db_column(row, FIGURE_COUNT + 1);
    struct pair pair = {.pass = (uint32_t)pass, .function = (uint32_t)function};
    struct position position = {UINT64_MAX, rank_of(&list->functions, function),
                                rank_of(&list->passes, pass), list->pairs.count};
    if (!position.function_rank || !position.pass_rank)
        return NULL;
    for (int i = 0; i < FIGURE_COUNT; i++)
        if (!(pair.figures[i] = sqlite3_column_int64(row, i)))
            pair.unknown |= (unsigned)db_column_is_null(row, i) << i;
    if (by_name)
        position.chosen = position.pass_rank;
    else if (!db_column_is_null(row, FIGURE_COUNT + 2))
        position.chosen = INT64_MAX - db_column(row, FIGURE_COUNT + 2);
    TRY(PUSH(list->pairs, pair));
    return PUSH(list->order, position);
}

static int by_position(const void *left, const void *right) {
    const struct position *a = left, *b = right;
    return a->chosen != b->chosen                 ? COMPARE(a->chosen, b->chosen)
           : a->function_rank != b->function_rank ? COMPARE(a->function_rank, b->function_rank)
           : a->pass_rank != b->pass_rank         ? COMPARE(a->pass_rank, b->pass_rank)
                                                  : COMPARE(a->pair, b->pair);
}

static void load_pairs(struct view *view, struct pair_list *list) {
    // Every order is by one figure, greatest first, except the one by name.
    const char *descending = strstr(view->order, " DESC");
    SCOPED_TEXT struct text sql = {0};
    text_printf(&sql, LISTED_PAIRS "SELECT" FIGURES ", pass, pass_function, %.*s FROM listed",
                descending ? (int)(descending - view->order) : 1, descending ? view->order : "0");
    text_add(&sql, view->options.top ? " ORDER BY {order} LIMIT :rows" : "");
    sqlite3_stmt *row = view_query(view, view_sql(view, &sql));
    while (db_next_row(view->db, row))
        db_fail(view->db, add_pair(list, row, !descending));
    sqlite3_finalize(row);
    SORT(list->order, by_position);
}

static void append_pair(struct text *out, const struct pair_list *list, const struct pair *pair) {
    static const char *const keys[FIGURE_COUNT] = {
        "\"self_ns\": ",        ", \"total_ns\": ",     ", \"runs\": ",     ", \"changed_runs\": ",
        ", \"unchanged_ns\": ", ", \"instructions\": ", ", \"spread_ns\": "};
    const struct subject *pass = &list->passes.items[pair->pass];
    const struct subject *function = &list->functions.items[pair->function];
    text_append(out, list->fields.bytes + pass->start, pass->length);
    text_append(out, list->fields.bytes + function->start, function->length);
    for (int i = 0; i < FIGURE_COUNT; i++) {
        text_add(out, keys[i]);
        if (pair->unknown >> i & 1)
            text_add(out, "null");
        else
            json_append_integer(out, pair->figures[i]);
    }
}

llscope_error *pass_pairs_json(struct view *view) {
    SCOPED(pair_list_free) struct pair_list list = {0};
    TRY(load_subjects(view,
                      "SELECT id, dense_rank() OVER (ORDER BY name), name AS pass, phase"
                      " FROM passes WHERE id >= 0",
                      &list.passes, &list.fields));
    TRY(load_subjects(view,
                      "SELECT id, dense_rank() OVER (ORDER BY key), name AS function,"
                      " key AS function_id FROM pass_functions WHERE id >= 0",
                      &list.functions, &list.fields));
    load_pairs(view, &list);
    struct json_writer writer = {view};
    json_start_rows(&writer, "pairs");
    FOR_EACH (position, list.order) {
        json_start_row(&writer);
        append_pair(&writer.out, &list, &list.pairs.items[position->pair]);
    }
    json_end_rows(&writer);
    return NULL;
}
