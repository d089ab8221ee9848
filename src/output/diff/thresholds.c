// Holds the changes to a threshold, and says what breaks it.
#include "output/diff/diff.h"

#include <math.h>

enum { MOST_EXPLAINED = 10 };

static const struct rule {
    const char *metric, *section;
    const char *subject;  // words before a function's name
    const char *unproven; // a condition under which the figures cannot show that it holds
} rules[] = {
    {"frame", "frames", "The frame of ", "NOT new_exact AND coalesce(old_exact, 1)"},
    // An old lower bound can only overstate the growth.
    {"depth", "depths", "The depth of ", "NOT new_exact"},
    {"known-depth", "depths", "The depth of ", "NOT new_exact AND old_exact"},
    {"calls"},
    {"instructions"},
    {"accesses"},
    {"misses"},
    {"allocated"},
    {"cpu"},
    {"compile"},
};

// ?1 is the limit, and ?2 whether it is a percentage, which says nothing about a new function.
#define EXCEEDED                                                                                   \
    "(NOT coalesce(noise, 0) AND iif(?2, status = 'kept' AND change * 100.0 > ?1 * old,"           \
    " change > ?1))"
#define LIMIT_TEXT "iif(?2, printf('%g%%', ?1), show(kind, ?1))"
#define WORDS                                                                                      \
    "SELECT iif(section = 'totals', 'Total ' || name, ?3 || label(name) ||"                        \
    "  coalesce(' (' || file || coalesce(':' || line, '') || ')', '')) ||"                         \
    " iif(status = 'added', ' is new, at ', ' went from ' || " OLD_TEXT " || ' to ') ||"           \
    " " NEW_TEXT " || iif(" EXCEEDED ", ', which is over the limit of +',"                         \
    "  ', which cannot be shown to keep to +') || " LIMIT_TEXT " || '.' FROM changes"

static llscope_error *find_rule(const char *metric, const struct rule **rule) {
    SCOPED_TEXT struct text known = {0};
    for (*rule = rules; *rule < rules + LENGTH(rules); ++*rule) {
        if (equal(metric, (*rule)->metric))
            return NULL;
        text_printf(&known, "%s%s", known.length ? ", " : "", (*rule)->metric);
    }
    return error_new(LLSCOPE_ERROR_ARGUMENT, "'%s' is not one of %s", metric, text_string(&known));
}

static void explain_unknowns(struct view *view, const char *section, const char *id) {
    SCOPED_TEXT struct text text = {0};
    DB_FOR (row, view->db,
            "SELECT DISTINCT " SHORTFALL_TEXT " || '.' FROM shortfalls s"
            " CROSS JOIN collectors USING (collector) WHERE EXISTS (SELECT 1 FROM changes"
            "  WHERE section = ? AND id = coalesce(?, id) AND change ISNULL AND flag & collectors)",
            TEXT(section), TEXT(id)) {
        text_clear(&text);
        text_append_safe(&text, db_column_text(row, 0));
        fprintf(view->stream, "%s\n", text_string(&text));
    }
}

static uint64_t explain(struct view *view, const struct rule *rule,
                        const llscope_threshold *threshold) {
    const char *section = rule->section ? rule->section : "totals";
    const char *id = rule->section ? NULL : rule->metric;
    if (!DB_NUMBER(view->db, "SELECT 1 FROM changes WHERE section = ? AND id = coalesce(?, id)",
                   TEXT(section), TEXT(id))) {
        if (view->stream)
            fprintf(view->stream,
                    "The limit on %s cannot be shown to hold: there are no figures to compare.\n",
                    rule->metric);
        return 1;
    }
    SCOPED_TEXT struct text text = {0};
    text_printf(&text,
                "%s WHERE section = ?4 AND id = coalesce(?5, id) AND status != 'removed'"
                " AND (change ISNULL OR %s OR (%s)) ORDER BY change DESC, id",
                WORDS, EXCEEDED, rule->unproven ? rule->unproven : "NOT new_exact");
    db_fail(view->db, text_check(&text));
    sqlite3_stmt *row = view_query(view, text_string(&text));
    sqlite3_bind_double(row, 1, threshold->growth);
    sqlite3_bind_int(row, 2, threshold->percent != 0);
    sqlite3_bind_text(row, 3, rule->subject, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 4, section, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 5, id, -1, SQLITE_STATIC);
    uint64_t count = 0;
    for (; db_next_row(view->db, row); count++) {
        text_clear(&text);
        text_append_safe(&text, db_column_text(row, 0));
        if (count < MOST_EXPLAINED && view->stream)
            fprintf(view->stream, "%s\n", text_string(&text));
    }
    sqlite3_finalize(row);
    if (count > MOST_EXPLAINED && view->stream)
        fprintf(view->stream, "… and %lu more.\n", count - MOST_EXPLAINED);
    if (count && view->stream)
        explain_unknowns(view, section, id);
    return count;
}

llscope_error *llscope_diff_check(llscope_diff *diff, const llscope_threshold *given, FILE *stream,
                                  uint64_t *failures) {
    REQUIRE(diff && given && failures);
    llscope_threshold threshold;
    TRY(options_read(given, &threshold, sizeof threshold));
    REQUIRE(threshold.metric && isfinite(threshold.growth) && threshold.growth >= 0);
    const struct rule *rule = NULL;
    TRY(find_rule(threshold.metric, &rule));
    struct view view;
    llscope_error *error = view_open(&view, diff->store, NULL, stream);
    uint64_t count = error ? 0 : explain(&view, rule, &threshold);
    error_keep_first(&error, view_close(&view));
    if (!error)
        *failures = count;
    return error;
}
