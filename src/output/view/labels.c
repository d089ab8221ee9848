// What views call a function or a type.
#include "output/view/view.h"

// A name has its label from the first of these sets that holds it. So what was only reached inside
// a library, inlined or removed does not lengthen the labels of the program's own functions.
#define TYPE_NAMES "SELECT key FROM type_keys UNION ALL "
static const char *const names_sql[LABEL_SETS] = {
    TYPE_NAMES
    "SELECT name FROM functions f WHERE" IS_OWN("f") "OR id IN (SELECT callee FROM sites)",
    TYPE_NAMES "SELECT name FROM functions",
    TYPE_NAMES
    "SELECT name FROM functions UNION ALL SELECT name FROM pass_functions"
    " UNION ALL SELECT name FROM trace_frames UNION ALL SELECT function_name FROM locations"
    " WHERE id IN (SELECT min(id) FROM stored_locations GROUP BY function_name)",
};

static llscope_error *load(struct view *view, struct labels *labels, const char *sql) {
    DB_FOR (row, view->db, sql)
        TRY(labels_add(labels, db_column_text(row, 0)));
    return labels_settle(labels);
}

void view_append_label(struct view *view, struct text *text, const char *name) {
    for (unsigned set = 0; set < LABEL_SETS && !is_brief_name(name); set++) {
        if (set == view->loaded_label_sets)
            db_fail(view->db, load(view, &view->labels[view->loaded_label_sets++], names_sql[set]));
        const char *label = labels_get(&view->labels[set], name);
        if (label) {
            text_add(text, label);
            return;
        }
    }
    append_brief_name(text, name);
}
