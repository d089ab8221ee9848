// The changes as text or JSON.
#include "output/diff/diff.h"

enum { SCREEN_ROWS = 8 };

static const struct sort_key keys[] = {
    {"change", "abs(growth) DESC"},
    {"growth", "growth DESC"},
    {"percent", "abs(percent) DESC, abs(growth) DESC"},
    {"name", "name"},
    {0},
};

#define CACHE FACT("compared_cache")
#define ESTIMATED FACT("estimated")

#define FIGURE_COLUMNS                                                                             \
    "SELECT " OLD_TEXT " AS \">old\", " NEW_TEXT " AS \">new\"," CHANGE_TEXT                       \
    " AS \">change\", " PERCENT_TEXT " AS \">\","
#define REMARK "CASE WHEN noise AND change THEN 'noise' WHEN status != 'kept' THEN status END"

// What is unknown on both sides, or is new and zero, has not changed.
#define CHANGED " (growth OR (status = 'kept' AND (old IS NOT new OR old_exact != new_exact))) "

static void end_query(struct view *view, struct text *sql, const struct section *section) {
    text_printf(sql, " FROM changes WHERE section = '%s' AND" CHANGED "ORDER BY {order}, id",
                section->name);
    db_fail(view->db, text_check(sql));
}

static void print_text(struct view *view) {
    view->default_rows = SCREEN_ROWS;
    if (!text_table_of(view, "Totals", UINT64_MAX,
                       FIGURE_COLUMNS " name || iif(id = 'misses', ' in a cache of ' || show('$',"
                                      " " CACHE "), '') AS \"~\"," REMARK
                                      " AS \"<\" FROM changes WHERE section = 'totals'"))
        text_paragraph(view, "The profiles have nothing that can be compared.");
    diff_print_decisions(view);
    SCOPED_ARRAY section_list sections = {0};
    db_fail(view->db, diff_list_sections(&sections));
    FOR_EACH (section, sections) {
        SCOPED_TEXT struct text sql = {0};
        text_add(&sql, FIGURE_COLUMNS);
        text_printf(&sql,
                    " name AS \"%c%s\", file || coalesce(':' || line, '') AS \"-%s\"," REMARK
                    " AS \"<\"",
                    equal(section->subject, "function") ? '&' : '~', section->subject,
                    equal(section->subject, "pass") ? "" : "where");
        end_query(view, &sql, section);
        text_table(view, section->title, text_string(&sql));
    }
    text_notes(view, "diff");
}

#define KEYS                                                                                       \
    " old, new, change, percent, old_exact AS \"?old_exact\", new_exact AS \"?new_exact\","        \
    " spread AS spread_ns, noise AS \"?noise\""

static void print_json(struct view *view) {
    json_fields(view, "SELECT " CACHE " AS cache_bytes,"
                      " " ESTIMATED " AS \"?estimated\"");
    json_rows(view, "totals",
              "SELECT id AS metric," KEYS " FROM changes WHERE section = 'totals' AND id != 'cpu'");
    // Scripts expect `totals` to have the rows that it was released with.
    json_rows(view, "sampled_totals",
              "SELECT id AS metric," KEYS " FROM changes WHERE section = 'totals' AND id = 'cpu'");
    SCOPED_ARRAY section_list sections = {0};
    db_fail(view->db, diff_list_sections(&sections));
    FOR_EACH (section, sections) {
        SCOPED_TEXT struct text sql = {0};
        if (!view_fact(view, section->name)) {
            text_printf(&sql, "SELECT NULL AS %s", section->name);
            db_fail(view->db, text_check(&sql));
            json_fields(view, text_string(&sql));
            continue;
        }
        text_add(&sql, "SELECT id, name, file, line, status," KEYS);
        end_query(view, &sql, section);
        json_top_rows(view, section->name, text_string(&sql));
    }
    diff_json_decisions(view);
    json_notes(view, "diff");
}

llscope_error *llscope_diff_print(llscope_diff *diff, const llscope_view_options *options,
                                  FILE *stream) {
    static const struct view_kind diff_view = {print_text, print_json, keys};
    REQUIRE(diff && stream);
    return view_print(diff->store, &diff_view, options, stream);
}
