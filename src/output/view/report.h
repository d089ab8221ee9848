// The HTML report. Its data is JSON in parts, which the page unpacks when it needs them.
// web/src/data/types.ts has their shapes.
#pragma once

#include "output/view/packer.h"
#include "output/view/view.h"

// Adds a part, and takes the bytes of `json`. Compressed and in Base64, none of the user's text can
// be read as markup.
void report_put(struct view *view, struct packer *parts, const char *name, struct text *json);

// The keys of the parts that no other view has.
void report_index(struct view *view);
void report_metrics(struct view *view);
void report_calls(struct view *view);
void report_target_lists(struct view *view);
void report_samples(struct view *view);
void report_contexts(struct view *view);
void report_missing_lines(struct view *view);

// The parts "functions-N": all about the functions from number N to the next part's. The
// part "inlined" says what was inlined into each.
void report_put_functions(struct view *view, struct packer *parts);
// The parts "source-FILE-PIECE".
void report_put_sources(struct view *view, struct packer *parts);

// The ids of all functions but those that only libraries call.
#define LISTED_FUNCTIONS                                                                           \
    "SELECT id FROM functions o WHERE" IS_OWN(                                                     \
        "o") "OR id IN (SELECT callee FROM sites"                                                  \
             " UNION SELECT callee FROM call_counts UNION SELECT function FROM trace_frames)"
// Those, and the others that lie on their deepest paths.
#define REPORTED_FUNCTIONS                                                                         \
    "(WITH RECURSIVE reported (id) AS (" LISTED_FUNCTIONS " UNION SELECT next FROM reported"       \
    " JOIN bounds ON function = id WHERE next) SELECT id FROM reported)"

enum { REPORT_PIECE_LINES = 2048 };
