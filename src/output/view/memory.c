#include "output/view/memory.h"

#include "output/view/unrecorded_time.h"
#include "profile/optimal.h"

static const struct sort_key keys[] = {
    {"misses", "misses DESC, count DESC"},
    {"accesses", "count DESC"},
    {"bytes", "moved DESC"},
    {"cold", "cold DESC"},
    {0},
};

// The chosen function's sites, or all.
#define SITES " FROM site_memory JOIN sites s ON s.id = site JOIN functions f ON f.id = s.function "
#define SITE_FILTER " WHERE" IS_MATCH("f.name, f.symbol, s.file, s.place")

// Text sums the sites of one source line; without debug info each stands alone.
#define LINE_ROWS                                                                                  \
    " FROM (SELECT sum(misses) AS misses, sum(touches) AS touches, sum(count) AS count,"           \
    "  sum(moved) AS moved, sum(cold) AS cold, sum(used_parts) / 64.0 / sum(loads) AS used,"       \
    "  s.kind, f.name, " SITE_PLACE " AS place" SITES "LEFT JOIN site_line_use USING (site)"       \
    " " SITE_FILTER " GROUP BY f.id, s.place, s.kind)"
#define LINE_COLUMNS                                                                               \
    "SELECT misses AS \"#misses\", 1.0 * misses / touches AS \"%miss rate?\","                     \
    " used AS \"%line use?\", count AS \"#accesses\", kind AS \"<access\", name AS \"&function\"," \
    " place AS \"-where\""
// A place is FILE:LINE, where the file may have colons too.
#define PLACE_FILE "substr(rtrim(place, '0123456789'), 1, length(rtrim(place, '0123456789')) - 1)"
#define PLACE_LINE "substr(place, length(rtrim(place, '0123456789')) + 1)"
#define LINES LINE_COLUMNS "," SOURCE_TEXT(PLACE_FILE, PLACE_LINE) "AS \"=source\"" LINE_ROWS

#define OBJECTS                                                                                    \
    " FROM objects o JOIN (SELECT *, bytes_read + bytes_written AS moved FROM object_accesses) a"  \
    " ON a.object = o.id JOIN object_touches USING (object) LEFT JOIN sites s ON s.id = o.site"    \
    " LEFT JOIN object_line_use USING (object) "
#define OBJECT_FILTER " WHERE listed AND matches(o.name, o.function_name, o.file) "

#define OBJECT_COLUMNS                                                                             \
    " o.kind AS \"<kind\"," OBJECT_NAME "AS \"~object\"," OBJECT_PLACE "AS \"-where\""

#define TOTALS " FROM access_totals, touch_totals"

// The curve goes on until only cold misses are left, and at least to the first size that sampling
// resolves.
#define IS_ON_CURVE " k + 1 >= :sample_bin AND (NOT larger_than_needed OR k < :sample_bin)"

#define BOTH_SITES                                                                                 \
    " CROSS JOIN sites a ON a.id = from_site CROSS JOIN sites b ON b.id = to_site"                 \
    " CROSS JOIN functions f ON f.id = a.function CROSS JOIN functions g ON g.id = b.function "

#define TYPES                                                                                      \
    " LEFT JOIN (SELECT site AS typed, type, type_name, field, fields FROM site_types) t"          \
    " ON typed = s.id LEFT JOIN type_keys k USING (type) "
#define TYPE_KEYS " type_name AS type, k.key AS type_id, field, t.fields AS \"*fields\""

#define STATIC_FILTER                                                                              \
    " WHERE (kind IN ('read', 'write') OR allocates)"                                              \
    " AND matches(f.name, f.symbol, s.file, s.place) "
#define STATIC_KIND "iif(allocates, 'allocate', kind)"

void memory_keep_sites(struct view *view) {
    figures_keep_by_id(view->profile, "site_accesses");
    figures_keep_by_id(view->profile, "site_touches");
    figures_keep_by_id(view->profile, "site_line_use");
}

static void keep_figures(struct view *view) {
    memory_keep_sites(view);
    figures_keep(view->profile, "access_totals");
    figures_keep(view->profile, "touch_totals");
    figures_keep_by_id(view->profile, "object_accesses");
}

static void print_totals(struct view *view) {
    text_lines(view,
               "SELECT iif(" MEMORY_PARTIAL ", 'In the part that was recorded, ', '') ||"
               " counted(reads, 'read') || ' and ' || counted(writes, 'write') || '; ' ||"
               " " ABOUT
               " || printf('%.1f%%', 100.0 * misses / max(touches, 1)) || ' miss an LRU cache of '"
               " || show('$', :cache_bytes) || '.'" TOTALS);
    unrecorded_time_print(view);
}

void memory_print_estimate(struct view *view) {
    text_lines(
        view,
        "SELECT 'Estimated from one cache line in ' || show('#', :sample_lines) || '. Accesses"
        " per site are exact; all else about them is an estimate, and caches under '"
        " || show('$', :line_bytes << (:sample_bin - 1)) || ' are not resolved.'"
        " WHERE :sample_bin");
}

void memory_print_lines(struct view *view, const char *title) {
    text_table(view, title, LINES " ORDER BY misses DESC, count DESC, place");
}

void memory_summary(struct view *view) {
    if (!view_has(view, LLSCOPE_COLLECT_MEMORY))
        return;
    memory_keep_sites(view);
    text_heading(view, "Memory");
    print_totals(view);
    caches_summary(view);
    // A finding takes the place of a line, to keep the summary on one screen.
    uint64_t found = findings_summary(view);
    text_table_of(view, NULL, view->default_rows - found,
                  LINE_COLUMNS LINE_ROWS " ORDER BY misses DESC, count DESC LIMIT 9");
    memory_print_estimate(view);
    sharing_summary(view);
}

static void print_static(struct view *view) {
    if (view_fact(view, "ran")) {
        text_paragraph(view, "This run recorded no memory accesses: --collect=memory does.");
        return;
    }
    text_table(view, "Instructions that allocate, read or write",
               "SELECT " STATIC_KIND " AS \"<access\", coalesce(bytes, '') AS \"#bytes\","
               " f.name AS \"&function\", s.place AS \"-where\", s.ir AS \"^instruction\""
               " FROM sites s JOIN functions f ON f.id = s.function" STATIC_FILTER "ORDER BY s.id");
    text_not_run(view);
}

#define TITLE(view, words) ((view)->sample_lines > 1 ? words " (estimated)" : (words))

static void print_objects(struct view *view) {
    text_table(
        view, TITLE(view, "Objects"),
        "SELECT misses AS \"#misses\", used AS \"%use?\", bytes_read AS \"$read?\","
        " bytes_written AS \"$written?\", coalesce(o.bytes, '') AS \"$bytes\"," OBJECT_COLUMNS
            OBJECTS OBJECT_FILTER "AND count ORDER BY {order}, o.id");
}

static void print_allocations(struct view *view) {
    text_table(
        view, "Allocations",
        "SELECT allocations AS \"#made\", o.bytes AS \"$bytes\", peak_bytes AS \"$peak?\","
        " unfreed_bytes AS \"$never freed\", unread_bytes AS \"$never read?\"," OBJECT_COLUMNS
        " FROM objects o LEFT JOIN sites s ON s.id = o.site WHERE o.id IN allocated_objects"
        " AND matches(o.name, o.function_name, o.file) ORDER BY o.bytes DESC, o.id");
    text_lines(
        view,
        "SELECT 'Never read: recorded code read no byte of the allocation; a library may have.'"
        " FROM objects o WHERE id IN allocated_objects AND unread_bytes"
        " AND matches(o.name, o.function_name, o.file) LIMIT 1");
    allocation_paths_print(view);
}

// clang-format off
#define TOUCHER(site, function)                                                                    \
    site ".kind || ' ' || iif(" site ".line, '', label(" function ".name) || ' ') || " site ".place"

static const char next_uses[] =
    "WITH touchers AS MATERIALIZED (SELECT s.id, numbered(" TOUCHER("s", "f") ") AS number,"
    " " IS_MATCH("f.name, s.file, s.place") "AS matching"
    "  FROM sites s JOIN functions f ON f.id = s.function WHERE kind IN ('read', 'write')),"
    " pairs AS MATERIALIZED (SELECT sum(count) AS count, sum(gap_sum) AS gap_sum, from_site, to_site"
    "  FROM next_use_rows CROSS JOIN touchers a ON a.id = from_site"
    "  CROSS JOIN touchers b ON b.id = to_site WHERE a.matching OR b.matching"
    "  GROUP BY a.number << 32 | b.number)"
    " SELECT count AS \"#times\", printf('%.1f', 1.0 * gap_sum / count) AS \">mean gap\","
    " " TOUCHER("a", "f") " AS \"~touched by\", " TOUCHER("b", "g") " AS \"~and next by\","
    " (SELECT count(*) FROM pairs) AS \"+\" FROM pairs" BOTH_SITES
    "WHERE count >= coalesce((SELECT count FROM pairs ORDER BY 1 DESC LIMIT 1 OFFSET :rows - 1), 0)"
    " ORDER BY 1 DESC, 3, 4 LIMIT :rows";
// clang-format on

static void print_overview(struct view *view) {
    text_heading(view, "Memory");
    print_totals(view);
    text_lines(view,
               "SELECT show('$', bytes_read) || ' read, ' || show('$', bytes_written) ||"
               " ' written, ' || " ABOUT " || counted(cold, 'line') || ' of ' || :line_bytes ||"
               " ' bytes touched.'" TOTALS);
    text_lines(view,
               "SELECT coalesce('Halving the misses takes a cache of ' || show('$',"
               "  (SELECT :line_bytes << min(k) FROM miss_curve c WHERE 2 * c.misses <= t.misses"
               "   AND" IS_ON_CURVE ")), 'Over half of the misses are first touches, which no"
               " cache avoids') || '.' FROM touch_totals t WHERE misses");
    text_lines(view,
               "SELECT show('$', sum(bytes)) || ' in ' || counted(sum(allocations), 'allocation')"
               " || coalesce(', of which ' || show('$', nullif(sum(unfreed_bytes), 0)) ||"
               "  ' never freed', '') || '.' FROM objects WHERE id IN allocated_objects"
               " AND kind != 'pool' HAVING count(*)");
    caches_print_optimal(view);
    memory_print_estimate(view);
}

static void print_recorded(struct view *view) {
    keep_figures(view);
    print_overview(view);
    if (view_is_brief(view)) {
        view->default_rows = BRIEF_ROWS;
        caches_summary(view);
    }
    findings_print(view);
    text_table(view, TITLE(view, "Source lines"), LINES " ORDER BY {order}, place");
    text_lines(
        view,
        "SELECT 'Line use is how much of the lines that were loaded was used before they"
        " left' || iif(value > 1, ', estimated from one line in ' || value, '') || '.'"
        " FROM facts WHERE key = 'use_sample_lines' AND EXISTS (SELECT 1 FROM line_use_rows)");
    sources_print_hint(view);
    print_objects(view);
    if (view_is_brief(view)) {
        text_closing(view,
                     "--all adds types, allocations, shared lines, the miss curve and next uses.");
        return;
    }
    types_print(view);
    print_allocations(view);
    sharing_print(view);
    caches_print(view);
    text_table_of(
        view, TITLE(view, "Reuse distance and miss curve"), UINT64_MAX,
        "SELECT CASE WHEN k < :sample_bin THEN '0–' || show('#', (1 << k) - 1) WHEN k < 2 THEN k"
        "  ELSE show('#', 1 << (k - 1)) || '–' || show('#', (1 << k) - 1) END AS \">distance\","
        " iif(k < :sample_bin, touches - misses, reused) AS \"#touches\","
        " :line_bytes << k AS \"$cache\", misses AS \"#misses\","
        " 1.0 * misses / touches AS \"%miss rate\", bar(1.0 * misses / touches) AS \"-\""
        " FROM miss_curve WHERE touches AND" IS_ON_CURVE);
    text_table(view, TITLE(view, "Next use of a line"), next_uses);
}

static void print_text(struct view *view) {
    (view_has(view, LLSCOPE_COLLECT_MEMORY) ? print_recorded : print_static)(view);
    text_notes(view, "memory");
}

static void print_static_json(struct view *view) {
    json_fields(view, "SELECT :line_bytes AS line_bytes, NULL AS reads, NULL AS writes,"
                      " NULL AS bytes_read, NULL AS bytes_written, NULL AS cold, NULL AS reuse,"
                      " NULL AS misses, NULL AS next_use, NULL AS objects, NULL AS shared_lines,"
                      " NULL AS wrappers, NULL AS allocation_paths, NULL AS types,"
                      " NULL AS untyped_accesses, NULL AS caches, NULL AS findings");
    json_top_rows(view, "sites",
                  "SELECT s.id, f.name AS function, f.key AS function_id," SITE_KEYS ","
                  " " STATIC_KIND " AS access, s.bytes AS size, NULL AS count, NULL AS cold,"
                  " NULL AS reuse, " TYPE_KEYS
                  " FROM sites s JOIN functions f ON f.id = s.function" TYPES STATIC_FILTER
                  "AND NOT (SELECT value FROM facts WHERE key = 'ran') ORDER BY s.id");
}

#define SITE_COLUMNS                                                                               \
    "SELECT s.id, f.name AS function, f.key AS function_id," SITE_KEYS ", s.kind AS access,"       \
    " s.bytes AS size, count, moved AS bytes, cold, misses, coalesce(reuse, '[]') AS \"*reuse\","  \
    " used AS line_use," TYPE_KEYS "," SIMULATED_KEYS
#define SITE_ORDER "ORDER BY {order}, s.id"

void memory_json_sites(struct view *view) {
    SCOPED_TEXT struct text sql = {0};
    text_add(&sql, SITE_COLUMNS SITES "LEFT JOIN site_line_use USING (site) LEFT JOIN");
    text_add(&sql, SIMULATED("site", "simulated_misses"));
    text_add(
        &sql,
        "USING (site) LEFT JOIN (SELECT site, histogram(bin, touches) AS reuse FROM touch_rows");
    if (view->options.top)
        text_add(&sql, " WHERE site IN (SELECT site" SITES SITE_FILTER SITE_ORDER " LIMIT :rows)");
    text_add(&sql, " GROUP BY site) USING (site)" TYPES SITE_FILTER SITE_ORDER);
    json_top_rows(view, "sites", view_sql(view, &sql));
    json_top_rows(view, "next_use",
                  "SELECT from_site AS \"from\", to_site AS \"to\", count,"
                  " mean_gap FROM site_next_uses WHERE NOT :filtered OR EXISTS (SELECT 1 FROM "
                  "(SELECT 1)" BOTH_SITES "WHERE matches(f.name, g.name, a.file, b.file, a.place, "
                  "b.place)) ORDER BY count DESC, 1, 2");
}

static void print_recorded_json(struct view *view) {
    keep_figures(view);
    json_fields(view, "SELECT :line_bytes AS line_bytes, :cache_bytes AS cache_bytes," ESTIMATE_KEYS
                      ", " MEMORY_PARTIAL " AS \"?partial\", reads, writes,"
                      " bytes_read, bytes_written, cold,"
                      " (SELECT histogram(bin, touches) FROM touch_rows) AS \"*reuse\"" TOTALS);
    json_rows(view, "misses",
              "SELECT :line_bytes << k AS cache_bytes, misses AS count FROM miss_curve"
              " WHERE" IS_ON_CURVE " OR (k + 1 >= :sample_bin AND (1 << 26) / :line_bytes >> k)");
    memory_json_sites(view);
    json_top_rows(view, "objects",
                  "SELECT o.id, o.kind, name, function_name AS function, o.file, o.line,"
                  " o.col AS \"column\", s.block, s.instruction, allocations, o.bytes, peak_bytes,"
                  " unfreed_allocations, unfreed_bytes, unread_allocations, unread_bytes,"
                  " bytes_read, bytes_written, misses, (SELECT json_group_array(name) FROM (SELECT "
                  "w.name FROM wrappers w"
                  "  WHERE w.object = o.id ORDER BY distance, 1)) AS \"*wrappers\", used AS "
                  "line_use," SIMULATED_KEYS OBJECTS
                  "LEFT JOIN" SIMULATED("object", "simulated_misses") "USING (object)" OBJECT_FILTER
                                                                      "ORDER BY {order}, o.id");
    allocation_paths_json(view);
    sharing_json(view);
    types_json(view);
    caches_json(view);
    findings_json(view);
}

static void print_json(struct view *view) {
    (view_has(view, LLSCOPE_COLLECT_MEMORY) ? print_recorded_json : print_static_json)(view);
    unrecorded_time_json(view);
    json_notes(view, "memory");
}

static llscope_error *check_options(const struct view *view) {
    return view->options.optimal ? optimal_check(view->db) : NULL;
}

const struct view_kind memory_view = {print_text, print_json, keys, .check = check_options};
