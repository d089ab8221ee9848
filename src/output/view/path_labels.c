#include "output/view/path_labels.h"

enum { FIRST_FRAMES = 4, MOST_FRAMES = 400 };

struct path_step {
    name_id text;
    bool is_shown;
};

// Its steps are in order of interest: from the object's line outwards, and then from it inwards.
struct labelled_path {
    ARRAY(struct path_step) steps;
    uint32_t outer_count, row;
    name_id label;
};

void path_labels_free(struct path_labels *labels) {
    FOR_EACH (path, labels->paths)
        array_free(&path->steps);
    array_free(&labels->paths);
    names_free(&labels->texts);
}

// A parent comes before its child, so that a damaged tree cannot make this loop.
static const char steps_sql[] =
    "WITH RECURSIVE outwards AS (SELECT * FROM path_frames WHERE id = ?1 UNION ALL"
    " SELECT f.* FROM outwards i JOIN path_frames f ON f.id = i.parent AND f.id < i.id LIMIT ?4),"
    " start (at) AS (SELECT coalesce(max(id), ?1) FROM outwards"
    "  WHERE function_name = ?2 AND line IS ?3)"
    " SELECT label(function_name) || coalesce(':' || line, ''), id <= at FROM outwards, start"
    " ORDER BY 2 DESC, abs(id - at)";

static llscope_error *add_path(struct path_labels *labels, struct view *view,
                               sqlite3_stmt *listed) {
    TRY(PUSH(labels->paths, {.row = labels->paths.count}));
    struct labelled_path *path = &LAST(labels->paths);
    DB_FOR (row, view->db, steps_sql, INT(db_column(listed, 0)), TEXT(db_column_text(listed, 1)),
            INT_OR_NULL(db_column(listed, 2)), INT(MOST_FRAMES)) {
        bool is_outer = db_column(row, 1);
        TRY(PUSH(path->steps, {names_intern(&labels->texts, db_column_text(row, 0)),
                               is_outer && path->outer_count < FIRST_FRAMES}));
        path->outer_count += is_outer;
    }
    return NULL;
}

static uint32_t shared_steps(const struct labelled_path *a, const struct labelled_path *b) {
    uint32_t count = 0;
    while (count < MIN_OF(a->steps.count, b->steps.count) &&
           a->steps.items[count].text == b->steps.items[count].text)
        count++;
    return count;
}

static name_id text_at(const struct labelled_path *path, uint32_t step) {
    return step < path->steps.count ? path->steps.items[step].text : 0;
}

static int by_steps(const void *a, const void *b) {
    uint32_t shared = shared_steps(a, b);
    return COMPARE(text_at(a, shared), text_at(b, shared));
}

static int by_row(const void *a, const void *b) {
    return COMPARE(((const struct labelled_path *)a)->row, ((const struct labelled_path *)b)->row);
}

// The paths are sorted. Each shows the steps at which it parts from others.
static void show_partings(struct labelled_path *paths, size_t count) {
    uint32_t step = shared_steps(&paths[0], &paths[count - 1]);
    if (text_at(&paths[0], step) == text_at(&paths[count - 1], step))
        return;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && text_at(&paths[end], step) == text_at(&paths[first], step); end++)
            if (step < paths[end].steps.count)
                paths[end].steps.items[step].is_shown = true;
        show_partings(paths + first, end - first);
    }
}

// From the innermost step that is shown.
static void append_label(struct text *text, const struct names *texts,
                         const struct labelled_path *path) {
    bool left_out = true;
    for (uint32_t i = 0; i < path->steps.count; i++) {
        uint32_t inner_count = path->steps.count - path->outer_count;
        const struct path_step *step =
            &path->steps.items[i < inner_count ? path->steps.count - 1 - i : i - inner_count];
        if (step->is_shown || !left_out)
            text_printf(text, "%s%s", text->length ? " ← " : "",
                        step->is_shown ? names_get(texts, step->text) : "…");
        left_out = !step->is_shown;
    }
    text_add(text, path->steps.count ? "" : "outside recorded code");
}

llscope_error *path_labels_load(struct path_labels *labels, struct view *view, const char *sql) {
    sqlite3_stmt *listed = view_query(view, sql);
    llscope_error *error = NULL;
    while (!error && db_next_row(view->db, listed))
        error = add_path(labels, view, listed);
    sqlite3_finalize(listed);
    TRY(error);
    SORT(labels->paths, by_steps);
    if (labels->paths.count)
        show_partings(labels->paths.items, labels->paths.count);
    SORT(labels->paths, by_row);
    SCOPED_TEXT struct text label = {0};
    FOR_EACH (path, labels->paths) {
        text_clear(&label);
        append_label(&label, &labels->texts, path);
        path->label = names_intern(&labels->texts, text_string(&label));
    }
    return text_check(label.failed ? &label : &labels->texts.text);
}

const char *path_labels_get(const struct path_labels *labels, uint64_t row) {
    return names_get(&labels->texts, labels->paths.items[row].label);
}
