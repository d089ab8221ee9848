// What the trace view's choosing and printing share.
#pragma once

#include "output/view/fold.h"
#include "output/view/trace_names.h"

struct trace_printer {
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
void trace_print_json(struct trace_printer *printer, const struct event *event, uint64_t next);
void trace_print_heading(struct trace_printer *printer);
// What a folder calls for each row. `user` is a trace_printer.
void trace_print_row(void *user, const struct fold_row *row);
