// The five answers on one screen.
#include "output/view/view.h"

static void print_summary(struct view *view) {
    view->default_rows = 3;
    stack_summary(view);
    calls_summary(view);
    memory_summary(view);
    passes_summary(view);
    backtrace_summary(view);
    text_notes(view, NULL);
}

const struct view_kind summary_view = {print_summary};
