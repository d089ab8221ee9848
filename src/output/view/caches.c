// The simulated caches, and the fewest misses that a cache could have.
#include "output/view/memory.h"

#include "profile/optimal.h"

#define SHAPE " show('$', bytes) || ', ' || ways || '-way' "

#define CONFLICTS(group)                                                                           \
    " (SELECT " group ", level, sum(misses) AS misses, sum(conflict_misses) AS conflicts"          \
    "  FROM simulated_misses JOIN sites ON id = site GROUP BY " group ", level HAVING conflicts) "
#define CONFLICT_COLUMNS                                                                           \
    "SELECT conflicts AS \"#conflicts\", misses AS \"#misses\", level AS \"#level\","

enum { CONFLICT_ROWS = 5 };

void caches_summary(struct view *view) {
    text_lines(view, "SELECT 'Simulated: ' || group_concat(printf('%.1f%% miss ',"
                     " 100.0 * misses / max(touches, 1)) ||" SHAPE ", '; of those, ') || '.'"
                     " FROM cache_levels HAVING count(*)");
}

void caches_print(struct view *view) {
    if (!text_table(view, "Simulated caches",
                    "SELECT level AS \"#level\"," SHAPE "AS \"<cache\", touches AS \"#touches\","
                    " misses AS \"#misses\", 1.0 * misses / touches AS \"%miss rate\","
                    " conflict_misses AS \"#conflicts\" FROM cache_levels"))
        return;
    uint64_t rows = view->options.top ? view->options.top : CONFLICT_ROWS;
    text_table_of(view, "Conflict misses by source line", rows,
                  CONFLICT_COLUMNS " name AS \"&function\", place AS \"-where\" FROM" CONFLICTS(
                      "function, place") "JOIN functions ON id = function"
                                         " WHERE matches(name, place) ORDER BY 1 DESC, place, 3");
    text_table_of(view, "Conflict misses by object", rows,
                  CONFLICT_COLUMNS
                  " o.kind AS \"<kind\"," OBJECT_NAME "AS \"~object\"," OBJECT_PLACE "AS \"-where\""
                  " FROM" CONFLICTS("object") "JOIN objects o ON o.id = object"
                                              " LEFT JOIN sites s ON s.id = o.site"
                                              " WHERE matches(o.name, function_name, o.file)"
                                              " ORDER BY 1 DESC, o.id, 3");
    text_table_of(view, "Conflict misses by field", rows,
                  CONFLICT_COLUMNS
                  " label(t.name) || '.' || f.name AS \"~field\" FROM"
                  " (SELECT *, conflict_misses AS conflicts FROM field_simulated_misses)"
                  " JOIN fields f ON f.id = field JOIN types t ON t.id = type"
                  " WHERE conflicts AND matches(t.name, t.file, f.name)"
                  " ORDER BY 1 DESC, f.id, 3");
}

// The number as SQL.
static void append_optimal(struct view *view, struct text *sql) {
    uint64_t misses = 0;
    db_fail(view->db, optimal_misses(view->db, view->options.cache_bytes, &misses));
    text_printf(sql, "%lu", misses);
}

void caches_print_optimal(struct view *view) {
    if (!view->options.optimal)
        return;
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, "SELECT 'No policy could have fewer than ' || show('#', fewest) || ' misses in"
                   " that cache, which is ' || printf('%.1f%%', 100.0 * fewest / max(misses, 1)) ||"
                   " ' of LRU''s ' || show('#', misses) || '.' FROM touch_totals, (SELECT ");
    append_optimal(view, &sql);
    text_add(&sql, " AS fewest)");
    text_lines(view, view_sql(view, &sql));
}

void caches_json(struct view *view) {
    if (DB_NUMBER(view->db, "SELECT count(*) FROM caches"))
        json_rows(view, "caches",
                  "SELECT bytes, ways, touches, misses, conflict_misses FROM cache_levels");
    else
        json_fields(view, "SELECT NULL AS caches");
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, "SELECT ");
    if (view->options.optimal)
        append_optimal(view, &sql);
    else
        text_add(&sql, "NULL");
    text_add(&sql, " AS optimal_misses, " FACT("use_sample_lines") " AS use_sample_lines");
    json_fields(view, view_sql(view, &sql));
}
