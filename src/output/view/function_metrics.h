// The figures that every function has, in one table. The text and JSON of `calls`, its sort keys,
// the CSV of functions, diff and the report's table of functions all take their columns from it.
#pragma once

#include "base/text.h"

#include <stdint.h>

enum metric_output {
    IN_TEXT = 1 << 0, // a column of the table "Functions" of `calls`
    IN_JSON = 1 << 1, // a key of its JSON, and a key for --sort
    IN_CSV = 1 << 2,
    IN_DIFF = 1 << 3,
    IN_REPORT = 1 << 4,
    EVERYWHERE = IN_TEXT | IN_JSON | IN_CSV | IN_DIFF | IN_REPORT,
};

struct function_metric {
    const char *key; // its column in the view, and its name in each output that programs read
    // In profile/figures/. Its other columns are `function`, and `exact`, which is false where the
    // figure is only a lower bound. A figure is a whole number, and NULL or no row is unknown.
    const char *view;
    uint32_t collectors; // that it needs
    unsigned outputs;
    char kind;           // as in a text table's column: '#' for a count, '@' for nanoseconds
    const char *heading; // of its column; text shows it in lower case
    const char *title;   // of its table in diff
    bool has_share;      // text also shows each function's share of the sum
    bool of_cache;       // it depends on the cache, so diff compares it only for lines of one size
};

// The last row has no key.
extern const struct function_metric function_metrics[];

#define FOR_FUNCTION_METRICS(metric, in)                                                           \
    for (const struct function_metric *metric = function_metrics; metric->key; metric++)           \
        if (metric->outputs & (in))

// These append to a query of `functions f`, for the metrics of these outputs: a comma and a column
// for each, and the joins that those need.
void function_metrics_append_columns(struct text *sql, unsigned outputs);
void function_metrics_append_joins(struct text *sql, unsigned outputs);
