// SQL that the views of memory share, and the parts that they are made of.
#pragma once

#include "output/view/view.h"

#define ABOUT "iif(:sample_lines > 1, 'about ', '')"
#define ESTIMATE_KEYS " :sample_lines > 1 AS \"?estimated\", :sample_lines AS sample_lines"

// For the table aliases o, of an object, and s, of its site.
#define OBJECT_NAME                                                                                \
    " coalesce(brief(o.name) || coalesce(' in ' || label(function_name), ''),"                     \
    "  'in ' || label(function_name) || coalesce(', by ' || (SELECT brief(min(w.name))"            \
    "   FROM wrappers w WHERE w.object = o.id AND distance = 1), ''), iif(o.kind = 'unknown', "    \
    "'', '(unnamed)')) "
// A line with several allocations needs their columns.
#define OBJECT_PLACE                                                                               \
    " coalesce(o.file || coalesce(':' || o.line, '') || iif(o.name ISNULL AND o.col AND"           \
    "  (o.file, o.line) IN (SELECT file, line FROM objects WHERE name ISNULL GROUP BY 1, 2"        \
    "   HAVING min(col) < max(col)), ':' || o.col, ''), s.place) "

// A table of the key, and of JSON arrays with a figure for each simulated level.
#define SIMULATED(key, rows)                                                                       \
    " (SELECT " key ", json_group_array(misses) AS simulated,"                                     \
    "  json_group_array(conflicts) AS conflicts FROM (SELECT " key ","                             \
    "   sum(misses * (m.level = c.level)) AS misses,"                                              \
    "   sum(conflict_misses * (m.level = c.level)) AS conflicts"                                   \
    "   FROM " rows " m, caches c GROUP BY 1, c.level ORDER BY 1, c.level) GROUP BY 1) "
#define OR_ZEROS(array)                                                                            \
    " coalesce(" array ", (SELECT nullif(json_group_array(0), '[]') FROM caches)) "
#define SIMULATED_KEYS                                                                             \
    OR_ZEROS("simulated")                                                                          \
    "AS \"*simulated_misses\"," OR_ZEROS("conflicts") "AS \"*conflict_misses\""

// Keeps the figures of sites, which most of the others are made from.
void memory_keep_sites(struct view *view);

// In allocation_paths.c: a label for each row that the JSON has.
void report_allocation_paths(struct view *view);

// In types.c.
void types_print(struct view *view);
void types_json(struct view *view);
// Appends a query's first columns, and then its tables. The type has the alias t.
void types_append_json_columns(struct text *sql);
void types_append_json_tables(struct text *sql);

// In layout.c. The error says what the user could ask for instead.
llscope_error *view_find_type(struct view *view, const char *name, uint32_t *type);
void report_layouts(struct view *view);

// In caches.c.
void caches_summary(struct view *view);
void caches_print(struct view *view);
void caches_json(struct view *view);
void caches_print_optimal(struct view *view);

// In findings.c. They heed the view's chosen type. The first returns how many it has printed, and
// leaves false sharing to sharing_summary.
uint64_t findings_summary(struct view *view);
void findings_print(struct view *view);
void findings_json(struct view *view);
