// Each function's time in each pass. There are hundreds of rows for a function, and SQLite would
// take several times as long to sort them as to read them.
#pragma once

#include "output/view/view.h"

struct report_pass {
    uint32_t kind, previous; // 1 + the index of the function's row before it, or 0
    uint64_t ns, runs;
};

struct report_passes {
    ARRAY(struct report_pass) rows;
    struct map last_rows; // by function, as `previous`
    ARRAY(struct report_pass)
    by_kind; // of one function, where `previous` says whether there is any
};

// The caller frees them, also after an error.
llscope_error *report_passes_load(struct report_passes *passes, struct view *view);
// Appends the function's as JSON objects, in order of their kinds.
void report_passes_append(struct report_passes *passes, uint64_t function, struct text *json);
void report_passes_free(struct report_passes *passes);
