// One event as JSON, or one row of the tree as text.
#include "output/view/trace.h"

enum { MARGIN_WIDTH = 22, TIME_WIDTH = 10 };

static const char *const event_names[] = {[TRACED_CALL] = "call",   [TRACED_RETURN] = "return",
                                          [TRACED_READ] = "read",   [TRACED_WRITE] = "write",
                                          [TRACED_ALLOC] = "alloc", [TRACED_FREE] = "free"};

static uint64_t nanoseconds(const struct trace_printer *printer, uint64_t ticks) {
    return (uint64_t)((unsigned __int128)ticks * printer->tick_femtoseconds / 1000000);
}

static const char *words_of(const struct trace_printer *printer, name_id words) {
    return names_get(&printer->names.words, words);
}

// printf would take most of the time here.
static inline void add_digits(struct text *text, const char *lead, uint64_t number, unsigned base) {
    char digits[24];
    char *start = digits + sizeof digits;
    do
        *--start = "0123456789abcdef"[number % base];
    while (number /= base);
    text_add(text, lead);
    text_append(text, start, (size_t)(digits + sizeof digits - start));
}

static void add_number(struct text *text, const char *lead, uint64_t number) {
    add_digits(text, lead, number, 10);
}

static void add_or_null(struct text *text, const char *lead, bool known, uint64_t number) {
    if (known) {
        add_number(text, lead, number);
    } else {
        text_add(text, lead);
        text_add(text, "null");
    }
}

static bool wants_body(struct trace_printer *printer, uint32_t function) {
    if (!printer->view->options.bodies || !function || map_get(&printer->entered, function))
        return false;
    db_fail(printer->view->db, map_put(&printer->entered, function, true));
    return true;
}

static void add_call_json(struct trace_printer *printer, const struct event *event) {
    struct text *line = &printer->line;
    struct trace_name edge = trace_name_of_edge(&printer->names, event->edge, 0);
    text_add(line, words_of(printer, edge.words));
    add_number(line, ", \"depth\": ", event->depth);
    add_number(line, ", \"time_ns\": ", nanoseconds(printer, event->ticks));
    if (event->kind == TRACED_CALL)
        text_add(line, event->flags & TRACED_TAIL ? ", \"tail\": true" : ", \"tail\": false");
    text_add(line, event->flags & TRACED_RESUMED ? ", \"resumed\": true" : "");
    text_add(line, event->flags & TRACED_FILLED ? ", \"filled\": true" : "");
    SCOPED_TEXT struct text body = {0};
    if (event->kind == TRACED_CALL && wants_body(printer, edge.function) &&
        listing_append(printer->view, edge.function, &body)) {
        text_add(line, ", \"body\": ");
        text_append_json(line, text_string(&body));
        line->failed |= body.failed;
    }
}

static void add_memory_json(struct trace_printer *printer, const struct event *event,
                            uint64_t next) {
    struct text *line = &printer->line;
    add_digits(line, ", \"address\": \"0x", event->address, 16);
    add_number(line, "\", \"size\": ", event->size);
    text_add(line, words_of(printer, trace_name_of_object(&printer->names, event->object).words));
    add_or_null(line, ", \"offset\": ", event->object, event->offset);
    text_add(line, words_of(printer, trace_name_of_site(&printer->names, event->site).words));
    add_or_null(line, ", \"next\": ", next, next);
    if (printer->has_calls)
        add_number(line, ", \"depth\": ", event->depth);
}

void trace_print_json(struct trace_printer *printer, const struct event *event, uint64_t next) {
    struct text *line = &printer->line;
    text_clear(line);
    add_number(line, "{\"seq\": ", event->seq);
    add_number(line, ", \"thread\": ", printer->thread);
    text_add(line, ", \"event\": \"");
    text_add(line, event_names[event->kind]);
    text_add(line, "\"");
    if (event->kind <= TRACED_RETURN)
        add_call_json(printer, event);
    else
        add_memory_json(printer, event, next);
    text_add(line, "}\n");
    db_fail(printer->view->db, text_check(line));
    if (!printer->view->db->error)
        fwrite(line->bytes, 1, line->length, printer->view->stream);
    printer->lines_left--;
}

static size_t margin_width(const struct trace_printer *printer) {
    return MARGIN_WIDTH - (printer->has_calls ? 0 : TIME_WIDTH);
}

void trace_print_heading(struct trace_printer *printer) {
    DB_FOR (row, printer->view->db,
            "SELECT 'Thread ' || ?1 || coalesce((SELECT ' of process ' || process FROM threads"
            " WHERE id = ?1 AND process), '')",
            INT(printer->thread))
        text_heading(printer->view, db_column_text(row, 0));
    text_line(printer->view, printer->has_calls ? "seq  all time" : "seq", margin_width(printer),
              TONE_DIM, "event");
}

static void add_access_text(struct trace_printer *printer, const struct fold_row *row) {
    const struct event *event = &row->event;
    struct text *line = &printer->line;
    text_add(line, event_names[event->kind]);
    add_number(line, " ", event->size);
    add_digits(line, " B at 0x", event->address, 16);
    if (event->object) {
        text_add(line, "  ");
        text_add(line,
                 words_of(printer, trace_name_of_object(&printer->names, event->object).words));
    }
    if (event->object && event_is_access(event))
        add_number(line, "+", event->offset);
    if (event->site) {
        text_add(line, "  ");
        text_add(line, words_of(printer, trace_name_of_site(&printer->names, event->site).place));
    }
    if (row->next)
        add_number(line, "  next ", row->next);
    else if (event->kind != TRACED_FREE)
        text_add(line, "  no next");
}

static void add_call_text(struct trace_printer *printer, const struct fold_row *row) {
    struct text *line = &printer->line;
    text_add(line, row->kind == FOLD_CLOSED ? "end of " : "");
    if (row->count > 1) {
        format_count(line, (int64_t)row->count);
        text_add(line, " × ");
    }
    text_add(line, row->kind == FOLD_CYCLE ? "in turn:" : words_of(printer, row->label));
    text_add(line, row->abandoned ? "  (no return seen)" : "");
}

static void make_margin(struct trace_printer *printer, const struct fold_row *row) {
    text_clear(&printer->margin);
    add_number(&printer->margin, "", row->event.seq);
    if (!printer->has_calls)
        return;
    SCOPED_TEXT struct text time = {0};
    if (row->kind == FOLD_CALL || row->kind == FOLD_CLOSED)
        format_time(&time, nanoseconds(printer, row->ticks));
    int extra_bytes = strstr(text_string(&time), "µ") != NULL;
    text_printf(&printer->margin, "%*s", TIME_WIDTH + extra_bytes, text_string(&time));
}

void trace_print_row(void *user, const struct fold_row *row) {
    struct trace_printer *printer = user;
    struct view *view = printer->view;
    if (!printer->lines_left || view->db->error)
        return;
    printer->lines_left--;
    make_margin(printer, row);
    text_clear(&printer->line);
    text_append_indent(&printer->line, row->depth);
    size_t indent = printer->line.length;
    (row->kind == FOLD_ACCESS ? add_access_text : add_call_text)(printer, row);
    text_line(view, text_string(&printer->margin), margin_width(printer), TONE_PLAIN,
              text_string(&printer->line));
    db_fail(view->db, text_check(printer->margin.failed ? &printer->margin : &printer->line));
    if (!view->options.bodies || (row->kind != FOLD_CALL && row->kind != FOLD_OPENED))
        return;
    uint32_t function = trace_name_of_edge(&printer->names, row->event.edge, 0).function;
    if (wants_body(printer, function))
        listing_print_plain(view, function, margin_width(printer) + indent + 4);
}
