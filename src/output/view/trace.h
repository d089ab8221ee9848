// What the trace view's choosing and printing share.
#pragma once

#include "output/view/fold.h"
#include "output/view/trace_names.h"

struct tracer {
    struct view *view;
    struct trace_names names;
    uint32_t thread;
    bool has_calls, has_memory;
    uint64_t tick_femtoseconds;
    uint64_t lines_left;
    struct map entered; // the functions whose bodies have been printed
    struct text line, margin;
};

// `next` is 0 for none.
void trace_print_json(struct tracer *tracer, const struct event *event, uint64_t next);
void trace_print_heading(struct tracer *tracer);
// A folder's printer, for a tracer.
void trace_print_row(void *user, const struct fold_row *row);
