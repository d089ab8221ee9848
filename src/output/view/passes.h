// SQL that the parts of the view of passes share.
#pragma once

#include "output/view/view.h"

#define FIGURES " self_ns, total_ns, runs, changed_runs, unchanged_ns, instructions, spread_ns"

// There may be millions of pairs. So names are matched once each, and looked up only for the rows
// that are shown.
#define LISTED_PAIRS                                                                               \
    "WITH listed AS NOT MATERIALIZED (SELECT *, (SELECT name FROM passes WHERE id = pass) AS name" \
    " FROM pair_times WHERE NOT :filtered"                                                         \
    " OR pass IN (SELECT id FROM passes WHERE matches(name))"                                      \
    " OR pass_function IN (SELECT id FROM pass_functions WHERE matches(name, symbol))) "

extern const struct sort_key passes_keys[];

static inline bool shows(const struct view *view, const char *table) {
    return !view->options.by || equal(view->options.by, table);
}

// In pass_pairs.c.
llscope_error *pass_pairs_json(struct view *view);

// In frontend.c.
bool frontend_is_timed(struct view *view);
void frontend_print_totals(struct view *view);
void frontend_print(struct view *view);
void frontend_json(struct view *view);
