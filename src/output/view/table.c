// Aligned tables for a terminal.
#include "output/view/view.h"

#include "base/utf8.h"

enum {
    GUTTER = 2,
    NARROWEST = 10,
    NARROWEST_LEGIBLE = 24,
    NARROWEST_SOURCE = 36, // beside its row
    WIDEST_PADDING = 60,   // with no width to fit, a longer cell pushes the rest of its row along
};

struct column {
    char kind;
    size_t full_width, bare_width; // the second is without folders
    size_t width;
    bool is_optional;
    bool is_used;  // by some row, unless it is optional and has no room
    bool is_below; // each cell has a line of its own, below its row
};

struct table {
    ARRAY(struct column) columns;
    struct text cells; // row by row, headings first, each ended by NUL
    uint64_t rows, more;
};

static void table_free(struct table *table) {
    array_free(&table->columns);
    text_free(&table->cells);
}

static bool is_flexible(const struct column *column) {
    return strchr("~-&^=", column->kind);
}

static bool may_have_paths(const struct column *column) {
    return strchr("~-", column->kind);
}

static bool is_beside(const struct column *column) {
    return column->is_used && !column->is_below;
}

static void end_cell(struct table *table, struct column *column, size_t start) {
    text_append(&table->cells, "", 1);
    const char *cell = table->cells.failed ? "" : table->cells.bytes + start;
    size_t width = utf8_width(cell);
    size_t bare_width = may_have_paths(column) ? width_without_folders(cell) : width;
    column->full_width = MAX_OF(column->full_width, width);
    column->bare_width = MAX_OF(column->bare_width, bare_width);
}

static void add_label(struct view *view, struct text *cells, const char *name) {
    SCOPED_TEXT struct text label = {0};
    view_append_label(view, &label, name);
    append_shown(cells, text_string(&label));
    cells->failed |= label.failed;
}

static void add_cell(struct view *view, struct table *table, sqlite3_stmt *row, int at) {
    struct text *cells = &table->cells;
    struct column *column = &table->columns.items[at];
    size_t start = cells->length;
    int type = sqlite3_column_type(row, at);
    if (type == SQLITE_NULL)
        text_add(cells, strchr("#$@", column->kind) ? "?" : "");
    else if (column->kind == '&')
        add_label(view, cells, db_column_text(row, at));
    else if (column->kind == '=')
        text_append_safe(cells, db_column_text(row, at));
    else if (type == SQLITE_TEXT || !strchr("#$@%", column->kind))
        append_shown(cells, db_column_text(row, at));
    else if (column->kind == '#')
        format_count(cells, sqlite3_column_int64(row, at));
    else if (column->kind == '$')
        format_size(cells, db_column(row, at));
    else if (column->kind == '@')
        format_time(cells, db_column(row, at));
    else
        text_printf(cells, "%.1f%%", 100 * sqlite3_column_double(row, at));
    column->is_used |= cells->length > start;
    end_cell(table, column, start);
}

static llscope_error *read_rows(struct view *view, sqlite3_stmt *row, uint64_t limit,
                                struct table *table) {
    bool is_counted = false;
    for (int i = 0; i < sqlite3_column_count(row) && !is_counted; i++) {
        const char *name = sqlite3_column_name(row, i);
        if (!name)
            return error_no_memory();
        if ((is_counted = equal(name, "+")))
            continue;
        size_t start = table->cells.length;
        bool is_optional = name[strlen(name) - 1] == '?';
        TRY(PUSH(table->columns, {name[0], .is_optional = is_optional}));
        text_append(&table->cells, name + 1, strlen(name + 1) - is_optional);
        end_cell(table, &LAST(table->columns), start);
    }
    const int count = (int)table->columns.count;
    while (db_next_row(view->db, row)) {
        bool shown = table->rows < limit;
        for (int i = 0; shown && i < count; i++)
            add_cell(view, table, row, i);
        *(shown ? &table->rows : &table->more) += 1;
        if (is_counted)
            table->more = db_column(row, count) - table->rows;
    }
    return text_check(&table->cells);
}

static size_t total_width(const struct table *table) {
    size_t total = TEXT_INDENT;
    FOR_EACH (column, table->columns)
        total += is_beside(column) ? column->width + GUTTER : 0;
    return total - GUTTER;
}

// What gives way when a table is too wide, in this order.
enum step { FOLDERS, END_OF_SOURCE, LONG_TEXT, ANY_TEXT };

static size_t narrowest(const struct column *column, enum step step) {
    if (step == FOLDERS)
        return column->bare_width;
    if (step == END_OF_SOURCE)
        return strchr("^=", column->kind) ? NARROWEST_SOURCE : column->width;
    return !is_flexible(column) ? column->width : step == LONG_TEXT ? NARROWEST_LEGIBLE : NARROWEST;
}

static bool narrow(struct table *table, size_t width, enum step step) {
    for (size_t total = total_width(table); total > width; total--) {
        struct column *widest = NULL;
        FOR_EACH (column, table->columns)
            if (is_beside(column) && column->width > narrowest(column, step) &&
                (!widest || column->width > widest->width))
                widest = column;
        if (!widest)
            return false;
        widest->width--;
    }
    return true;
}

static bool fit_legibly(struct table *table, size_t width) {
    FOR_EACH (column, table->columns) {
        column->width = width ? column->full_width : MIN_OF(column->full_width, WIDEST_PADDING);
        column->is_below = false;
    }
    if (!width || narrow(table, width, FOLDERS) || narrow(table, width, END_OF_SOURCE))
        return true;
    FOR_EACH (column, table->columns) {
        column->width = column->full_width;
        column->is_below = column->kind == '=';
    }
    return narrow(table, width, FOLDERS) || narrow(table, width, LONG_TEXT);
}

static void fit(struct table *table, size_t width) {
    while (!fit_legibly(table, width)) {
        struct column *last = NULL;
        FOR_EACH (column, table->columns)
            last = column->is_optional && column->is_used ? column : last;
        if (!last) {
            narrow(table, width, ANY_TEXT);
            return;
        }
        last->is_used = false;
    }
}

static void print_below(struct view *view, const struct table *table, const char *cell) {
    size_t indent = TEXT_INDENT + table->columns.items[0].width + GUTTER;
    SCOPED_TEXT struct text shown = {0};
    append_shortened(&shown, cell, MAX_OF(view->options.width, indent + NARROWEST) - indent,
                     KEEP_START);
    fprintf(view->stream, "\n%*s", (int)indent, "");
    text_put(view, TONE_DIM, text_string(&shown));
}

static const char *print_row(struct view *view, const struct table *table, const char *cell,
                             bool is_heading) {
    SCOPED_TEXT struct text shown = {0};
    size_t owed = TEXT_INDENT; // spaces, held back so that no line ends in them
    FOR_EACH (column, table->columns) {
        const char *whole = cell;
        cell += strlen(cell) + 1;
        if (column->is_below && !is_heading && *whole)
            print_below(view, table, whole);
        if (!is_beside(column))
            continue;
        enum shortening way = strchr("^=", column->kind) ? KEEP_START : KEEP_GIST;
        text_clear(&shown);
        append_shortened(&shown, whole,
                         view->options.width && is_flexible(column) ? column->width : SIZE_MAX,
                         way);
        size_t padding = column->width - MIN_OF(utf8_width(text_string(&shown)), column->width);
        bool right = strchr("#$@%>", column->kind);
        owed += right ? padding : 0;
        if (shown.length) {
            fprintf(view->stream, "%*s", (int)owed, "");
            text_put(view,
                     is_heading || column->kind == '-' ? TONE_DIM
                     : right                           ? TONE_FIGURE
                                                       : TONE_PLAIN,
                     shown.bytes);
            owed = 0;
        }
        owed += (right ? 0 : padding) + GUTTER;
    }
    fputs("\n", view->stream);
    return cell;
}

bool text_table_of(struct view *view, const char *title, uint64_t rows, const char *sql) {
    SCOPED(table_free) struct table table = {0};
    sqlite3_stmt *query = view_query(view, sql);
    db_fail(view->db, read_rows(view, query, rows, &table));
    sqlite3_finalize(query);
    if (!table.rows || view->db->error)
        return false;
    fit(&table, view->options.width);
    if (title)
        text_heading(view, title);
    const char *cell = table.cells.bytes;
    for (uint64_t row = 0; row <= table.rows; row++)
        cell = print_row(view, &table, cell, row == 0);
    text_more_rows(view, title ? table.more : 0);
    return true;
}

bool text_table(struct view *view, const char *title, const char *sql) {
    return text_table_of(view, title, view_rows(view), sql);
}
