// One HTML file: the page that web/ builds, with the profile's parts in it.
#include "output/view/report.h"

#include "output/view/memory.h"
#include "output/view/remarks.h"

#include <zstd.h>

enum { LISTED_ROWS = 200, COMPRESSION_LEVEL = 6 };

// Empty in a build without the report.
extern const char report_page[];
static const char parts_marker[] = "<!--parts-->";

static void append_base64(struct text *text, const unsigned char *bytes, size_t length) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        size_t count = MIN_OF(length - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        char group[] = "====";
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        text_append(text, group, 4);
    }
}

static void pack_part(void *user, struct piece *part) {
    (void)user;
    size_t room = ZSTD_compressBound(part->plain.length);
    SCOPED_FREE unsigned char *packed = malloc(room);
    size_t size = packed ? ZSTD_compress(packed, room, text_string(&part->plain),
                                         part->plain.length, COMPRESSION_LEVEL)
                         : 0;
    if (!packed || ZSTD_isError(size))
        part->packed.failed = true;
    else
        append_base64(&part->packed, packed, size);
    text_add(&part->packed, "</script>\n");
}

void report_put(struct view *view, struct packer *parts, const char *name, struct text *json) {
    char tag[96];
    snprintf(tag, sizeof tag, "<script type=\"application/zstd\" id=\"part-%s\">", name);
    if (!view->db->error)
        db_fail(view->db, packer_add(parts, json, tag));
    text_clear(json);
}

// The JSON views have names in full, so a part also has the labels of those that differ.
static const char labels_sql[] =
    "SELECT json_group_object(value, label(value)) FROM (SELECT DISTINCT value FROM json_tree(?)"
    " WHERE type = 'text' AND (key IN ('function', 'name', 'id', 'type') OR path GLOB "
    "'*.wrappers'))"
    " WHERE label(value) != value";

static void add_labels(struct view *view, struct text *object) {
    SCOPED_TEXT struct text labels = {0};
    DB_FOR (row, view->db, labels_sql, TEXT(view_sql(view, object)))
        text_append_json_text(&labels, db_column_text(row, 0));
    text_cut(object, object->length - 1);
    text_printf(object, ",\"labels\":%s}", text_string(&labels));
}

// `keys` are those of the JSON view that the part is from, if any.
static void put_object(struct view *view, struct packer *parts, const char *name,
                       void (*print)(struct view *view), const struct sort_key *keys) {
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
    SCOPED_TEXT struct text copy = {0};
    if (fclose(part) != 0 || failed)
        db_fail(view->db, error_no_memory());
    else
        text_append(&copy, json, length);
    if (keys && !view->db->error)
        add_labels(view, &copy);
    report_put(view, parts, name, &copy);
}

static void put_overviews(struct view *view, struct packer *parts) {
    // A crash keeps all of its frames, whatever the limit on lists.
    uint64_t rows = view->options.top ? view->options.top : LISTED_ROWS;
    view->options.top = 0;
    put_object(view, parts, "crash", backtrace_json_crash, &(struct sort_key){.order = "1"});
    // These are the JSON views themselves, so the page cannot disagree with them. Of the stack's it
    // needs only the peaks and the tasks.
    view->options.top = 1;
    put_object(view, parts, "stack", stack_view.json, stack_view.keys);
    view->options.top = rows;
    put_object(view, parts, "memory", memory_view.json, memory_view.keys);
    put_object(view, parts, "passes", passes_view.json, passes_view.keys);
    put_object(view, parts, "remarks", remarks_json_for_report, NULL);
    put_object(view, parts, "index", report_index, NULL);
    put_object(view, parts, "metrics", report_metrics, NULL);
    put_object(view, parts, "calls", report_calls, NULL);
    put_object(view, parts, "targets", report_target_lists, NULL);
    put_object(view, parts, "paths", report_allocation_paths, NULL);
    put_object(view, parts, "misses", report_missing_lines, NULL);
    put_object(view, parts, "layouts", report_layouts, NULL);
    put_object(view, parts, "samples", report_samples, NULL);
    put_object(view, parts, "contexts", report_contexts, NULL);
}

static void keep_figures(struct view *view) {
    figures_keep(view->profile, "location_instructions");
    figures_keep_by_id(view->profile, "function_instructions");
}

static void print_parts(FILE *stream, const struct piece *first, const struct piece *end) {
    for (const struct piece *part = first; part != end; part = part->next)
        fwrite(part->packed.bytes, 1, part->packed.length, stream);
}

// The parts that end the page are made first. They are nearly all of its bytes, and are compressed
// while the others are worked out.
static void print_page(struct view *view) {
    SCOPED(packer_free) struct packer parts = {pack_part};
    memory_keep_sites(view);
    report_put_functions(view, &parts);
    report_put_sources(view, &parts);
    const struct piece *last_of_bulk = parts.last;
    keep_figures(view);
    put_overviews(view, &parts);
    db_fail(view->db, packer_finish(&parts));
    if (view->db->error)
        return;
    const struct piece *overviews = last_of_bulk ? last_of_bulk->next : parts.first;
    const char *marker = strstr(report_page, parts_marker);
    fwrite(report_page, 1, (size_t)(marker - report_page), view->stream);
    print_parts(view->stream, overviews, NULL);
    print_parts(view->stream, parts.first, overviews);
    fputs(marker + strlen(parts_marker), view->stream);
}

static llscope_error *check_report(const struct view *view) {
    if (!report_page[0])
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "this llscope was built without the report. To get it, install Node.js 18 "
                         "or later with npm, and build llscope again with `make REPORT=ON`");
    if (view->options.filter || view->options.by)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "a report is of the whole profile");
    return NULL;
}

const struct view_kind report_view = {print_page, .check = check_report};
