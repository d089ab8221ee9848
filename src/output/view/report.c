// One HTML file: the page that web/ builds, with the profile's parts in it.
#include "output/view/report.h"

#include "output/view/memory.h"

enum { LISTED_ROWS = 200 };

extern const char report_page[];
static const char parts_marker[] = "<!--parts-->";

static void put_object(struct view *view, struct report_parts *parts, const char *name, void (*print)(struct view *view),
                       const struct sort_key *keys) {
    SCOPED_FREE char *json = NULL;
    size_t length = 0;
    FILE *page = view->stream;
    FILE *part = open_memstream(&json, &length);
    if (!part) {
        db_fail(view->db, error_no_memory());
        return;
    }
    view->stream = part;
    view->order = keys ? keys->order : "1";
    view->json_open = false;
    fputs("{", part);
    print(view);
    fputs("}", part);
    view->stream = page;
    bool failed = ferror(part);
    if (fclose(part) != 0 || failed)
        db_fail(view->db, error_no_memory());
    else
        db_fail(view->db, report_parts_put(parts, name, json, length));
}

static void put_parts(struct view *view, struct report_parts *parts) {
    figures_keep(view->profile, "location_instructions");
    figures_keep_by_id(view->profile, "function_instructions");
    figures_keep(view->profile, "call_totals");
    // A crash keeps all of its frames, whatever the limit on lists.
    uint64_t rows = view->options.top ? view->options.top : LISTED_ROWS;
    view->options.top = 0;
    put_object(view, parts, "crash", backtrace_json_crash, NULL);
    // These are the JSON views themselves, so the page cannot disagree with them. Of the stack's it
    // needs only the peaks.
    view->options.top = 1;
    put_object(view, parts, "stack", stack_view.json, stack_view.keys);
    view->options.top = rows;
    put_object(view, parts, "calls", calls_view.json, calls_view.keys);
    put_object(view, parts, "memory", memory_view.json, memory_view.keys);
    put_object(view, parts, "passes", passes_view.json, passes_view.keys);
    put_object(view, parts, "index", report_index, NULL);
    put_object(view, parts, "metrics", report_metrics, NULL);
    put_object(view, parts, "misses", report_missing_lines, NULL);
    put_object(view, parts, "layouts", report_layouts, NULL);
    put_object(view, parts, "samples", report_samples, NULL);
    put_object(view, parts, "contexts", report_contexts, NULL);
    report_put_functions(view, parts);
    report_put_sources(view, parts);
}

static void print_page(struct view *view) {
    const char *marker = strstr(report_page, parts_marker);
    fwrite(report_page, 1, (size_t)(marker - report_page), view->stream);
    struct report_parts *parts = NULL;
    db_fail(view->db, report_parts_open(view->stream, &parts));
    if (!parts)
        return;
    put_parts(view, parts);
    db_fail(view->db, report_parts_close(parts));
    if (!view->db->error)
        fputs(marker + strlen(parts_marker), view->stream);
}

static llscope_error *check_options(const struct view *view) {
    if (view->options.filter || view->options.by)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "a report is of the whole profile");
    return NULL;
}

const struct view_kind report_view = {print_page, .check = check_options};
