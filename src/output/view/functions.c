// The SQL functions that views use, and the formats of numbers.
#include "output/view/remarks.h"

#include "base/file.h"
#include "format/reuse_bins.h"
#include "profile/depth/assumptions.h"
#include "profile/memory_query.h"

void format_count(struct text *text, int64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%ld", count);
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            text_add(text, ",");
        text_append(text, &digits[i], 1);
    }
}

void format_size(struct text *text, uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    unsigned unit = (63U - (unsigned)__builtin_clzll(bytes | 1)) / 10;
    bool whole = bytes % (1ULL << 10 * unit) == 0;
    text_printf(text, "%.*f %s", !whole, (double)bytes / (double)(1ULL << 10 * unit), units[unit]);
}

void format_time(struct text *text, uint64_t nanoseconds) {
    if (nanoseconds >= 1000000000)
        text_printf(text, "%.2f s", (double)nanoseconds / 1e9);
    else if (nanoseconds >= 1000000)
        text_printf(text, "%.1f ms", (double)nanoseconds / 1e6);
    else if (nanoseconds >= 1000)
        text_printf(text, "%.*f µs", nanoseconds < 100000, (double)nanoseconds / 1e3);
    else
        text_printf(text, "%lu ns", nanoseconds);
}

static void give(sqlite3_context *context, struct text *text) {
    if (text->failed)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text64(context, text_string(text), text->length, SQLITE_TRANSIENT,
                              SQLITE_UTF8);
    text_free(text);
}

static void sql_matches(sqlite3_context *context, int count, sqlite3_value **values) {
    const struct view *view = sqlite3_user_data(context);
    bool found = !view->has_filter;
    for (int i = 0; i < count && !found; i++) {
        const char *text = (const char *)sqlite3_value_text(values[i]);
        found = text && regexec(&view->filter, text, 0, NULL, 0) == 0;
    }
    sqlite3_result_int(context, found);
}

static void sql_reason(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *pass = (const char *)sqlite3_value_text(values[0]);
    const char *message = (const char *)sqlite3_value_text(values[1]);
    struct text text = {0};
    remarks_append_reason(&text, pass ? pass : "", message ? message : "");
    give(context, &text);
}

// show(KIND, NUMBER), with a kind as in a table's column.
static void sql_show(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const unsigned char *kind = sqlite3_value_text(values[0]);
    int64_t number = sqlite3_value_int64(values[1]);
    struct text text = {0};
    if (!kind || sqlite3_value_type(values[1]) == SQLITE_NULL)
        return;
    if (*kind == '$')
        format_size(&text, (uint64_t)number);
    else if (*kind == '@')
        format_time(&text, (uint64_t)number);
    else
        format_count(&text, number);
    give(context, &text);
}

// counted(NUMBER, NOUN): "1 call", "2,000 calls".
static void sql_counted(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    int64_t number = sqlite3_value_int64(values[0]);
    const char *noun = (const char *)sqlite3_value_text(values[1]);
    struct text text = {0};
    format_count(&text, number);
    text_printf(&text, " %s%s", noun ? noun : "", number == 1 ? "" : "s");
    give(context, &text);
}

static void sql_brief(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *name = (const char *)sqlite3_value_text(values[0]);
    struct text text = {0};
    if (!name)
        return;
    append_brief_name(&text, name);
    give(context, &text);
}

static void sql_label(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *name = (const char *)sqlite3_value_text(values[0]);
    struct text text = {0};
    if (!name)
        return;
    view_append_label(sqlite3_user_data(context), &text, name);
    give(context, &text);
}

// last_part(PATH): what follows its last slash.
static void sql_last_part(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *path = (const char *)sqlite3_value_text(values[0]);
    if (path)
        sqlite3_result_text(context, path_last_part(path), -1, SQLITE_TRANSIENT);
}

// numbered(TEXT): a number below 2^32 that stands for the text, and is quicker to group by.
static void sql_numbered(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    struct view *view = sqlite3_user_data(context);
    const char *text = (const char *)sqlite3_value_text(values[0]);
    sqlite3_result_int64(context, text ? names_intern(&view->numbered, text) : 0);
    if (view->numbered.text.failed)
        sqlite3_result_error_nomem(context);
}

// assumed_word(TEXT), as a file of assumptions needs it written.
static void sql_assumed_word(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *word = (const char *)sqlite3_value_text(values[0]);
    struct text text = {0};
    if (!word)
        return;
    assumptions_append_word(&text, word);
    give(context, &text);
}

static void sql_source_line(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *file = (const char *)sqlite3_value_text(values[0]);
    uint64_t line = (uint64_t)sqlite3_value_int64(values[1]);
    if (file)
        sqlite3_result_text(context, view_source_line(sqlite3_user_data(context), file, line), -1,
                            SQLITE_TRANSIENT);
}

// byte_ranges(MASK): "0-7,16-23", from a mask with a bit for each 64th of a line.
static void sql_byte_ranges(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const struct view *view = sqlite3_user_data(context);
    uint64_t mask = (uint64_t)sqlite3_value_int64(values[0]);
    struct text text = {0};
    for (uint64_t start = 0, end = 0; start < 64; start = end + 1) {
        for (end = start; end < 64 && (mask >> end & 1);)
            end++;
        if (end > start)
            text_printf(&text, "%s%lu-%lu", text.length ? "," : "", start * view->line_bytes / 64,
                        (end * view->line_bytes - 1) / 64);
    }
    give(context, &text);
}

// sampling_spread(AMOUNT, SAMPLES): four standard deviations of an amount that was sampled.
static void sql_sampling_spread(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    int64_t samples = sqlite3_value_int64(values[1]);
    int64_t root = samples / 2 + 1;
    while (samples > 0 && root > samples / root)
        root = (root + samples / root) / 2;
    if (samples > 0)
        sqlite3_result_int64(context, sqlite3_value_int64(values[0]) / root * 4);
}

// bar(SHARE), for a share from 0 to 1.
static void sql_bar(sqlite3_context *context, int count, sqlite3_value **values) {
    static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    (void)count;
    double share = sqlite3_value_double(values[0]);
    int eighths = share > 0 && share <= 1 ? MAX_OF((int)(share * 30 * 8), 1) : 0;
    struct text text = {0};
    for (int i = 0; i < eighths / 8; i++)
        text_add(&text, "█");
    text_add(&text, parts[eighths % 8]);
    give(context, &text);
}

static void histogram_add(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    int64_t *bins = sqlite3_aggregate_context(context, BIN_COLD * sizeof *bins);
    int64_t bin = sqlite3_value_int64(values[0]);
    if (!bins)
        sqlite3_result_error_nomem(context);
    else if (bin >= 0 && bin < BIN_COLD)
        bins[bin] += sqlite3_value_int64(values[1]);
}

// histogram(BIN, COUNT): the bins as JSON, up to the last that is not empty. Those that sampling
// cannot tell apart are one.
static void histogram_finish(sqlite3_context *context) {
    const struct view *view = sqlite3_user_data(context);
    unsigned resolved = first_resolved_bin(view->sample_lines);
    const int64_t *bins = sqlite3_aggregate_context(context, 0);
    unsigned end = bins ? BIN_COLD : 0;
    while (end && !bins[end - 1])
        end--;
    struct text text = {0};
    text_add(&text, "[");
    for (unsigned bin = 0; bin < end; bin++) {
        unsigned first = bin;
        int64_t count = bins[bin];
        while (bin + 1 < resolved)
            count += bins[++bin];
        text_add(&text, first ? ",{\"min\":" : "{\"min\":");
        text_append_number(&text, (1ULL << first) / 2);
        text_add(&text, ",\"max\":");
        text_append_number(&text, (1ULL << bin) - 1);
        text_add(&text, ",\"count\":");
        json_append_integer(&text, count);
        text_add(&text, "}");
    }
    text_add(&text, "]");
    give(context, &text);
}

static llscope_error *load_links(struct view *view) {
    TRY(EXTEND(view->links, (size_t)DB_NUMBER(view->db, "SELECT count(*) FROM functions") + 1));
    text_append(&view->path_names, "", 1);
    DB_FOR (row, view->db,
            "SELECT id, next, name, key FROM functions JOIN bounds ON function = id") {
        if (db_column(row, 0) >= view->links.count || db_column(row, 1) >= view->links.count)
            continue;
        struct path_link *link = &view->links.items[db_column(row, 0)];
        link->next = (uint32_t)db_column(row, 1);
        link->name = view->path_names.length;
        text_append(&view->path_names, db_column_text(row, 2), strlen(db_column_text(row, 2)) + 1);
        link->key = view->path_names.length;
        text_append(&view->path_names, db_column_text(row, 3), strlen(db_column_text(row, 3)) + 1);
    }
    return text_check(&view->path_names);
}

// deepest_path(FUNCTION, FORM, LIMIT). The forms are 'names' and 'ids' in JSON, 'text' with
// arrows, and 'cut' for whether the path is longer than the limit.
static void sql_deepest_path(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    struct view *view = sqlite3_user_data(context);
    if (!view->links.count)
        db_fail(view->db, load_links(view));
    const char *form = (const char *)sqlite3_value_text(values[1]);
    uint64_t at = (uint64_t)sqlite3_value_int64(values[0]);
    uint64_t limit = MIN_OF((uint64_t)sqlite3_value_int64(values[2]), view->links.count);
    if (view->db->error || !form || at >= view->links.count)
        return;
    bool plain = equal(form, "text");
    bool listed = !equal(form, "cut");
    struct text text = {0};
    text_add(&text, plain ? "" : "[");
    for (uint64_t length = 0; at && length < limit; length++, at = view->links.items[at].next) {
        const struct path_link *link = &view->links.items[at];
        const char *name = view->path_names.bytes + (form[0] == 'i' ? link->key : link->name);
        if (listed && length)
            text_add(&text, plain ? " → " : ",");
        if (listed && plain)
            view_append_label(view, &text, name);
        else if (listed)
            text_append_json(&text, name);
    }
    text_add(&text, !plain ? "]" : at ? " → …" : "");
    give(context, &text);
    if (!listed)
        sqlite3_result_int(context, at != 0);
}

void view_add_functions(struct view *view, bool add) {
    static const struct {
        const char *name;
        int arguments;
        void (*function)(sqlite3_context *, int, sqlite3_value **);
    } functions[] = {{"matches", -1, sql_matches},
                     {"show", 2, sql_show},
                     {"counted", 2, sql_counted},
                     {"sampling_spread", 2, sql_sampling_spread},
                     {"bar", 1, sql_bar},
                     {"brief", 1, sql_brief},
                     {"label", 1, sql_label},
                     {"last_part", 1, sql_last_part},
                     {"reason", 2, sql_reason},
                     {"numbered", 1, sql_numbered},
                     {"assumed_word", 1, sql_assumed_word},
                     {"deepest_path", 3, sql_deepest_path},
                     {"source_line", 2, sql_source_line},
                     {"byte_ranges", 1, sql_byte_ranges}};
    const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    sqlite3 *handle = view->db->handle;
    int code = sqlite3_create_function(handle, "histogram", 2, flags, view, NULL,
                                       add ? histogram_add : NULL, add ? histogram_finish : NULL);
    for (size_t i = 0; i < LENGTH(functions); i++)
        code |= sqlite3_create_function(handle, functions[i].name, functions[i].arguments, flags,
                                        view, add ? functions[i].function : NULL, NULL, NULL);
    if (add && code != SQLITE_OK)
        db_fail(view->db, error_no_memory());
}
