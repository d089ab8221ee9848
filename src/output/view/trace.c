// The recorded events in order: which of them the user asked for.
#include "output/view/trace.h"

#include "profile/event_reader.h"
#include "profile/next_use.h"

enum { HELD_ROWS = 1 << 15, SHADOW_BYTES = 256 << 20 };

// One thread's walk.
struct walk {
    struct trace_printer *printer;
    struct event_reader reader;
    struct next_uses next_uses;
    struct folder folder;
    bool started;
    bool inside;            // a call of the function that the user starts from
    uint32_t base_depth;    // that call's
    ARRAY(bool) tail_calls; // for each open call, whether it is one
};

static void walk_free(struct walk *walk) {
    event_reader_free(&walk->reader);
    next_uses_free(&walk->next_uses);
    folder_free(&walk->folder);
    array_free(&walk->tail_calls);
}

static void printer_free(struct trace_printer *printer) {
    trace_names_free(&printer->names);
    map_free(&printer->entered);
    text_free(&printer->line);
    text_free(&printer->margin);
}

static bool picks_memory(const llscope_view_options *options) {
    return options->object || options->range_end;
}

static bool is_wanted_call(struct walk *walk, const struct event *event) {
    const struct view *view = walk->printer->view;
    struct trace_name edge = trace_name_of_edge(&walk->printer->names, event->edge, 0);
    if (view->from && !walk->inside) {
        if (event->kind != TRACED_CALL || edge.function != view->from)
            return false;
        walk->inside = true;
        walk->base_depth = event->depth;
    } else if (event->kind == TRACED_RETURN && event->depth == walk->base_depth) {
        walk->inside = false;
    }
    return edge.wanted && !picks_memory(&view->options) &&
           (!view->options.depth || event->depth - walk->base_depth < view->options.depth);
}

static bool is_wanted_access(struct walk *walk, const struct event *event) {
    const struct view *view = walk->printer->view;
    const llscope_view_options *options = &view->options;
    struct trace_names *names = &walk->printer->names;
    if ((view->from && !walk->inside) ||
        (options->depth && event->depth - walk->base_depth > options->depth))
        return false;
    if (options->range_end && (event->address >= options->range_end ||
                               event->address + MAX_OF(event->size, 1) <= options->range_start))
        return false;
    return (!options->object || trace_name_of_object(names, event->object).wanted) &&
           trace_name_of_site(names, event->site).wanted;
}

// A tail call's return is always filled in, which is no news to the user.
static llscope_error *follow_tail_calls(struct walk *walk, const struct event *event,
                                        bool *abandoned) {
    if (event->kind == TRACED_CALL)
        return PUSH(walk->tail_calls, event->flags & TRACED_TAIL);
    bool tail = walk->tail_calls.count && walk->tail_calls.items[--walk->tail_calls.count];
    *abandoned = (event->flags & TRACED_FILLED) && !tail;
    return NULL;
}

static llscope_error *take(struct walk *walk, const struct event *event) {
    struct trace_printer *printer = walk->printer;
    struct view *view = printer->view;
    bool is_call = event->kind <= TRACED_RETURN;
    bool abandoned = false;
    if (is_call)
        TRY(follow_tail_calls(walk, event, &abandoned));
    if (!(is_call ? is_wanted_call : is_wanted_access)(walk, event))
        return NULL;
    uint64_t next = 0;
    if (!is_call && !walk->next_uses.passes)
        TRY(next_uses_compute(&walk->next_uses, view->db, printer->thread, SHADOW_BYTES));
    if (!is_call)
        TRY(next_uses_get(&walk->next_uses, event->seq, &next));
    if (view->options.json) {
        trace_print_json(printer, event, next);
        return NULL;
    }
    if (!walk->started)
        trace_print_heading(printer);
    walk->started = true;
    if (!is_call)
        return fold_access(&walk->folder, event, next);
    if (event->kind == TRACED_RETURN)
        return fold_return(&walk->folder, event, abandoned);
    return fold_call(&walk->folder, event,
                     trace_name_of_edge(&printer->names, event->edge, event->flags).words);
}

static llscope_error *print_thread(struct trace_printer *printer) {
    SCOPED(walk_free)
    struct walk walk = {printer,
                        {printer->view->db, printer->thread},
                        .folder = {trace_print_row, printer, HELD_ROWS}};
    const struct event *event = NULL;
    while (printer->lines_left && (event = event_reader_next(&walk.reader))) {
        TRY(take(&walk, event));
        if (event->seq % BLOCK_EVENTS == 0 && ferror(printer->view->stream))
            printer->lines_left = 0;
    }
    fold_flush(&walk.folder);
    return NULL;
}

static llscope_error *lacks(const char *what, uint32_t trace) {
    const struct collector *kind = collector_with_flag(trace);
    return error_new(LLSCOPE_ERROR_ARGUMENT,
                     "%s a trace of %s, which this profile lacks; `llscope run %s=%s` makes one",
                     what, kind->name, kind->option, kind->name);
}

static llscope_error *check_request(struct trace_printer *printer) {
    struct view *view = printer->view;
    const llscope_view_options *options = &view->options;
    if (!printer->has_calls && !printer->has_memory)
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "this profile has no trace; make one with `llscope run --trace=calls` or "
                         "--trace=memory");
    if (!printer->has_calls && (view->from || options->depth || options->bodies))
        return lacks("--from, --depth and --bodies need", COLLECT_CALL_TRACE);
    if (!printer->has_memory && picks_memory(options))
        return lacks("--object and --range need", COLLECT_MEMORY_TRACE);
    if (options->one_thread && !DB_NUMBER(view->db,
                                          "SELECT 1 FROM threads WHERE id = ?1 UNION ALL"
                                          " SELECT 1 FROM event_blocks WHERE thread = ?1",
                                          INT(options->thread)))
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "there is no thread %u; the last is %ld",
                         options->thread, DB_NUMBER(view->db, "SELECT max(id) FROM threads"));
    return trace_names_check_object(&printer->names);
}

// This comes first, since few read a trace to its end. JSON has no room for notes.
static void print_warnings(struct view *view) {
    SCOPED_TEXT struct text words = {0};
    DB_FOR (row, view->db,
            "SELECT text FROM notes WHERE topic IN ('all', 'trace') OR (topic = 'memory' AND ?1)"
            " UNION ALL SELECT 'Because the trace was cut, an access with no next may have had one"
            " after the end.' WHERE ?1 AND ?2",
            INT(view_has(view, COLLECT_MEMORY_TRACE)), INT(view_fact(view, "trace_cut"))) {
        text_clear(&words);
        text_append_safe(&words, db_column_text(row, 0));
        db_fail(view->db, text_check(&words));
        if (!view->options.json)
            text_paragraph(view, db_column_text(row, 0));
        else if (view->options.warnings)
            fprintf(view->options.warnings, "llscope: %s\n", text_string(&words));
    }
}

static llscope_error *print_threads(struct view *view) {
    const llscope_view_options *options = &view->options;
    SCOPED(printer_free)
    struct trace_printer printer = {view,
                                    {view},
                                    .has_calls = view_has(view, COLLECT_CALL_TRACE),
                                    .has_memory = view_has(view, COLLECT_MEMORY_TRACE),
                                    .tick_femtoseconds =
                                        view_number_fact(view, "tick_femtoseconds"),
                                    .lines_left = options->top ? options->top : UINT64_MAX};
    TRY(check_request(&printer));
    print_warnings(view);
    uint64_t lines = printer.lines_left;
    SCOPED_ARRAY index_array threads = {0};
    DB_FOR (
        row, view->db,
        "SELECT DISTINCT thread FROM event_blocks WHERE thread = coalesce(?, thread) ORDER BY 1",
        INT_IF(options->one_thread, options->thread))
        TRY(PUSH(threads, (uint32_t)db_column(row, 0)));
    FOR_EACH (thread, threads) {
        printer.thread = *thread;
        TRY(print_thread(&printer));
    }
    if (options->json || view->db->error)
        return NULL;
    if (printer.lines_left == lines)
        text_paragraph(view, "No events to show.");
    else if (printer.lines_left && view_fact(view, "trace_cut"))
        text_paragraph(view, "The trace was cut here; the run went on.");
    return NULL;
}

static void print_trace(struct view *view) {
    db_fail(view->db, print_threads(view));
}

const struct view_kind trace_view = {print_trace, print_trace, .json_lines = true};
