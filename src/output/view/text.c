// Headings, paragraphs and lines for a terminal.
#include "output/view/view.h"

#include "base/utf8.h"

enum { DEEPEST_INDENT = 32, NARROWEST_FITTED = 40, WIDEST_FITTED = 200 };

void text_put(const struct view *view, enum tone tone, const char *safe) {
    static const char *const codes[] = {
        [TONE_DIM] = "\033[2m", [TONE_BOLD] = "\033[1m", [TONE_FIGURE] = "\033[36m"};
    bool styled = view->options.color && tone != TONE_PLAIN;
    if (styled)
        fprintf(view->stream, "%s%s\033[0m", codes[tone], safe);
    else
        fputs(safe, view->stream);
}

void text_heading(struct view *view, const char *title) {
    fputs(view->printed ? "\n" : "", view->stream);
    view->printed = true;
    SCOPED_TEXT struct text safe = {0};
    append_shown(&safe, title);
    text_put(view, TONE_BOLD, text_string(&safe));
    fputs("\n", view->stream);
}

void text_indented(struct view *view, size_t indent, const char *words) {
    SCOPED_TEXT struct text safe = {0};
    append_shown(&safe, words);
    db_fail(view->db, text_check(&safe));
    size_t column = 0;
    char *rest = safe.length ? safe.bytes : NULL;
    for (const char *word; (word = strsep(&rest, " "));) {
        bool wraps =
            column && view->options.width && column + 1 + utf8_width(word) > view->options.width;
        size_t spaces = wraps ? indent + TEXT_INDENT : column ? 1 : indent;
        column = (wraps ? 0 : column) + spaces + utf8_width(word);
        fprintf(view->stream, "%s%*s%s", wraps ? "\n" : "", (int)spaces, "", word);
    }
    fputs("\n", view->stream);
    view->printed = true;
}

void text_paragraph(struct view *view, const char *words) {
    text_indented(view, TEXT_INDENT, words);
}

void text_line(struct view *view, const char *margin, size_t margin_width, enum tone tone,
               const char *body) {
    SCOPED_TEXT struct text safe = {0};
    append_shown(&safe, body);
    db_fail(view->db, text_check(&safe));
    fprintf(view->stream, "%*s", (int)(margin_width - MIN_OF(utf8_width(margin), margin_width)),
            "");
    text_put(view, TONE_FIGURE, margin);
    fputs("  ", view->stream);
    text_put(view, tone, text_string(&safe));
    fputs("\n", view->stream);
    view->printed = true;
}

void text_fitted_line(struct view *view, const char *margin, size_t margin_width, enum tone tone,
                      const char *body, enum shortening way) {
    size_t width = view->options.width ? view->options.width
                   : way == KEEP_START ? WIDEST_FITTED
                                       : SIZE_MAX;
    size_t taken = margin_width + TEXT_INDENT;
    SCOPED_TEXT struct text shown = {0};
    SCOPED_TEXT struct text fitted = {0};
    append_shown(&shown, body);
    append_shortened(&fitted, text_string(&shown), MAX_OF(width, taken + NARROWEST_FITTED) - taken,
                     way);
    text_line(view, margin, margin_width, tone, text_string(&fitted));
}

void text_more_rows(struct view *view, uint64_t count) {
    char words[80];
    snprintf(words, sizeof words, "… and %lu more (--top N, --filter REGEX)", count);
    if (count)
        text_line(view, "", 0, TONE_DIM, words);
}

void text_closing(struct view *view, const char *words) {
    fputs(view->printed ? "\n" : "", view->stream);
    text_paragraph(view, words);
}

void text_not_run(struct view *view) {
    text_closing(view, view_can_run(view)
                           ? "Nothing was run, so there are no counts: `llscope run` makes them."
                           : "There are no counts, since llscope cannot run code for this target.");
}

void text_append_indent(struct text *text, uint64_t level) {
    text_printf(text, "%*s", (int)MIN_OF(level, DEEPEST_INDENT) * TEXT_INDENT, "");
    if (level > DEEPEST_INDENT)
        text_printf(text, "[%lu] ", level);
}

void text_lines(struct view *view, const char *sql) {
    sqlite3_stmt *row = view_query(view, sql);
    while (db_next_row(view->db, row))
        if (!db_column_is_null(row, 0))
            text_paragraph(view, db_column_text(row, 0));
    sqlite3_finalize(row);
}

void text_notes(struct view *view, const char *topic) {
    bool first = true;
    DB_FOR (row, view->db,
            "SELECT text FROM notes WHERE topic IN ('all', coalesce(?1, topic)) UNION ALL"
            " SELECT 'The frames and compile times of JIT code are instrumented: they are those of"
            " the code with its probes. Without calls, blocks and memory it has none.'"
            " WHERE coalesce(?1, 'stack') IN ('stack', 'passes')"
            " AND EXISTS (SELECT 1 FROM modules WHERE instrumented AND id IN"
            "  (SELECT module FROM pass_modules UNION"
            "   SELECT module FROM functions JOIN frames ON function = id))",
            TEXT(topic)) {
        if (first)
            text_heading(view, "Notes");
        first = false;
        text_paragraph(view, db_column_text(row, 0));
    }
}
