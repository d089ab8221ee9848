// Aligned tables and paragraphs for a terminal.
#include "output/view/view.h"

#include "base/utf8.h"

enum {
    MAX_COLUMNS = 16,
    INDENT = 2,
    GUTTER = 2,
    NARROWEST = 10,
    WIDEST_PADDING = 60, // with no width to fit, a longer cell pushes the rest of its row along
    DEEPEST_INDENT = 32,
};

static const char bold[] = "\033[1m", dim[] = "\033[2m", cyan[] = "\033[36m", plain[] = "\033[0m";

static void style(const struct view *view, const char *code) {
    if (view->options.color)
        fputs(code, view->stream);
}

// A path keeps its end, IR its start, and anything else both.
static void shorten(struct text *out, const char *string, size_t width, char kind) {
    size_t total = utf8_width(string);
    size_t seen = 0;
    size_t head = kind == '^' || strchr(string, '%') ? width - 1
                  : strchr(string, '/')              ? 0
                                                     : width / 3;
    while (*string) {
        size_t before = seen;
        struct character character = utf8_first(string);
        seen += character_width(character);
        if (total <= width || seen <= head || total - before < width - head)
            text_append(out, string, character.length);
        else if (before <= head)
            text_add(out, "…");
        string += character.length;
    }
}

struct table {
    int column_count;
    char kinds[MAX_COLUMNS];
    size_t widths[MAX_COLUMNS];
    struct text cells; // row by row, headings first, each ended by NUL
    uint64_t rows, more;
};

static bool is_flexible(char kind) {
    return kind == '~' || kind == '-' || kind == '&' || kind == '^';
}

static void end_cell(struct table *table, int column, size_t start) {
    text_append(&table->cells, "", 1);
    if (!table->cells.failed)
        table->widths[column] =
            MAX_OF(table->widths[column], utf8_width(table->cells.bytes + start));
}

static void add_name(struct text *cells, const char *name) {
    SCOPED_TEXT struct text brief = {0};
    append_brief_name(&brief, name);
    text_append_safe(cells, text_string(&brief));
    cells->failed |= brief.failed;
}

static void add_cell(struct table *table, sqlite3_stmt *row, int column) {
    struct text *cells = &table->cells;
    char kind = table->kinds[column];
    size_t start = cells->length;
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_NULL)
        text_add(cells, strchr("#$@", kind) ? "?" : "");
    else if (kind == '&')
        add_name(cells, db_column_text(row, column));
    else if (type == SQLITE_TEXT || !strchr("#$@%", kind))
        text_append_safe(cells, db_column_text(row, column));
    else if (kind == '#')
        format_count(cells, sqlite3_column_int64(row, column));
    else if (kind == '$')
        format_size(cells, db_column(row, column));
    else if (kind == '@')
        format_time(cells, db_column(row, column));
    else
        text_printf(cells, "%.1f%%", 100 * sqlite3_column_double(row, column));
    end_cell(table, column, start);
}

static void read_table(struct view *view, const char *sql, uint64_t limit, struct table *table) {
    sqlite3_stmt *row = view_query(view, sql);
    table->column_count = MIN_OF(sqlite3_column_count(row), MAX_COLUMNS);
    const char *last = table->column_count ? sqlite3_column_name(row, table->column_count - 1) : "";
    bool is_counted = last && equal(last, "+");
    table->column_count -= is_counted;
    table->cells.failed |= !last;
    for (int i = 0; i < table->column_count; i++) {
        const char *name = sqlite3_column_name(row, i);
        size_t start = table->cells.length;
        table->cells.failed |= !name;
        table->kinds[i] = (name ? name : "<")[0];
        text_add(&table->cells, name ? name + 1 : "");
        end_cell(table, i, start);
    }
    while (db_next_row(view->db, row)) {
        bool shown = table->rows < limit;
        for (int i = 0; shown && i < table->column_count; i++)
            add_cell(table, row, i);
        *(shown ? &table->rows : &table->more) += 1;
        if (is_counted)
            table->more = db_column(row, table->column_count) - table->rows;
    }
    sqlite3_finalize(row);
    db_fail(view->db, text_check(&table->cells));
}

static void fit(struct table *table, size_t width) {
    size_t total = INDENT - GUTTER;
    for (int i = 0; i < table->column_count; i++) {
        if (!width)
            table->widths[i] = MIN_OF(table->widths[i], WIDEST_PADDING);
        total += table->widths[i] + GUTTER;
    }
    for (; width && total > width; total--) {
        size_t *widest = NULL;
        for (int i = 0; i < table->column_count; i++)
            if (is_flexible(table->kinds[i]) && table->widths[i] > (widest ? *widest : NARROWEST))
                widest = &table->widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

static const char *print_row(struct view *view, const struct table *table, const char *cell,
                             bool is_heading) {
    SCOPED_TEXT struct text shown = {0};
    size_t owed = INDENT; // spaces, held back so that no line ends in them
    for (int i = 0; i < table->column_count; i++, cell += strlen(cell) + 1) {
        char kind = table->kinds[i];
        text_clear(&shown);
        if (view->options.width && is_flexible(kind))
            shorten(&shown, cell, table->widths[i], kind);
        else
            text_add(&shown, cell);
        size_t padding =
            table->widths[i] - MIN_OF(utf8_width(text_string(&shown)), table->widths[i]);
        bool right = strchr("#$@%>", kind);
        owed += right ? padding : 0;
        if (shown.length) {
            bool styled = is_heading || kind == '-' || right;
            fprintf(view->stream, "%*s", (int)owed, "");
            style(view, !styled ? "" : is_heading || kind == '-' ? dim : cyan);
            fputs(shown.bytes, view->stream);
            style(view, styled ? plain : "");
            owed = 0;
        }
        owed += (right ? 0 : padding) + GUTTER;
    }
    fputs("\n", view->stream);
    db_fail(view->db, text_check(&shown));
    return cell;
}

void text_heading(struct view *view, const char *title) {
    fputs(view->printed ? "\n" : "", view->stream);
    view->printed = true;
    SCOPED_TEXT struct text safe = {0};
    text_append_safe(&safe, title);
    style(view, bold);
    fputs(text_string(&safe), view->stream);
    style(view, plain);
    fputs("\n", view->stream);
}

bool text_table_of(struct view *view, const char *title, uint64_t rows, const char *sql) {
    struct table table = {0};
    read_table(view, sql, rows, &table);
    if (table.rows && !view->db->error) {
        fit(&table, view->options.width);
        if (title)
            text_heading(view, title);
        const char *cell = table.cells.bytes;
        for (uint64_t row = 0; row <= table.rows; row++)
            cell = print_row(view, &table, cell, row == 0);
    }
    if (table.more && title) {
        style(view, dim);
        fprintf(view->stream, "  … and %lu more (--top N, --filter REGEX)", table.more);
        style(view, plain);
        fputs("\n", view->stream);
    }
    text_free(&table.cells);
    return table.rows;
}

bool text_table(struct view *view, const char *title, const char *sql) {
    return text_table_of(view, title, view->options.top ? view->options.top : view->default_rows,
                         sql);
}

void text_indented(struct view *view, size_t indent, const char *words) {
    SCOPED_TEXT struct text safe = {0};
    text_append_safe(&safe, words);
    db_fail(view->db, text_check(&safe));
    size_t column = 0;
    char *rest = safe.length ? safe.bytes : NULL;
    for (const char *word; (word = strsep(&rest, " "));) {
        bool wraps =
            column && view->options.width && column + 1 + utf8_width(word) > view->options.width;
        size_t spaces = wraps ? indent + INDENT : column ? 1 : indent;
        column = (wraps ? 0 : column) + spaces + utf8_width(word);
        fprintf(view->stream, "%s%*s%s", wraps ? "\n" : "", (int)spaces, "", word);
    }
    fputs("\n", view->stream);
    view->printed = true;
}

void text_paragraph(struct view *view, const char *words) {
    text_indented(view, INDENT, words);
}

void text_line(struct view *view, const char *margin, size_t margin_width, enum tone tone,
               const char *body) {
    SCOPED_TEXT struct text safe = {0};
    text_append_safe(&safe, body);
    db_fail(view->db, text_check(&safe));
    fprintf(view->stream, "%*s", (int)(margin_width - MIN_OF(utf8_width(margin), margin_width)),
            "");
    style(view, cyan);
    fputs(margin, view->stream);
    style(view, plain);
    style(view, tone == TONE_DIM ? dim : tone == TONE_BOLD ? bold : "");
    fputs("  ", view->stream);
    fputs(text_string(&safe), view->stream);
    style(view, tone == TONE_PLAIN ? "" : plain);
    fputs("\n", view->stream);
    view->printed = true;
}

void text_append_indent(struct text *text, uint64_t level) {
    text_printf(text, "%*s", (int)MIN_OF(level, DEEPEST_INDENT) * INDENT, "");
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
