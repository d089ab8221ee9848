// The HTML report. Its data is JSON in parts, which the page unpacks when it needs them.
// web/src/data/types.ts has their shapes.
#pragma once

#include "output/view/view.h"

// Prints a part. Compressed and in Base64, none of the user's text can be read as markup.
void report_put(struct view *view, const char *name, const char *json, size_t length);

// The keys of the parts that no other view has.
void report_index(struct view *view);
void report_metrics(struct view *view);
void report_samples(struct view *view);
void report_missing_lines(struct view *view);

// The parts "functions-N": all about the functions from number N to the next part's.
void report_put_functions(struct view *view);
// The parts "source-FILE-PIECE".
void report_put_sources(struct view *view);

enum { REPORT_PIECE_LINES = 2048 };
