// One HTML file: the page that web/ builds, with the profile's parts in it.
#include "output/view/report.h"

#include "output/view/memory.h"

#include <zstd.h>

enum { LISTED_ROWS = 200, COMPRESSION_LEVEL = 6 };

extern const char report_page[];
static const char parts_marker[] = "<!--parts-->";

static void put_base64(FILE *stream, const unsigned char *bytes, size_t length) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < length; at += 3) {
        size_t count = MIN_OF(length - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        char group[] = "====";
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        fwrite(group, 1, 4, stream);
    }
}

void report_put(struct view *view, const char *name, const char *json, size_t length) {
    size_t room = ZSTD_compressBound(length);
    SCOPED_FREE unsigned char *packed = malloc(room);
    size_t size = packed ? ZSTD_compress(packed, room, json, length, COMPRESSION_LEVEL) : 0;
    if (!packed || ZSTD_isError(size))
        db_fail(view->db, error_no_memory());
    if (view->db->error)
        return;
    fprintf(view->stream, "<script type=\"application/zstd\" id=\"part-%s\">", name);
    put_base64(view->stream, packed, size);
    fputs("</script>\n", view->stream);
}

static void put_object(struct view *view, const char *name, void (*print)(struct view *view),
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
        report_put(view, name, json, length);
}

static void print_page(struct view *view) {
    const char *marker = strstr(report_page, parts_marker);
    fwrite(report_page, 1, (size_t)(marker - report_page), view->stream);
    // A crash keeps all of its frames, whatever the limit on lists.
    uint64_t rows = view->options.top ? view->options.top : LISTED_ROWS;
    view->options.top = 0;
    put_object(view, "crash", backtrace_json_crash, NULL);
    // These are the JSON views themselves, so the page cannot disagree with them. Of the stack's it
    // needs only the peaks.
    view->options.top = 1;
    put_object(view, "stack", stack_view.json, stack_view.keys);
    view->options.top = rows;
    put_object(view, "calls", calls_view.json, calls_view.keys);
    put_object(view, "memory", memory_view.json, memory_view.keys);
    put_object(view, "passes", passes_view.json, passes_view.keys);
    put_object(view, "index", report_index, NULL);
    put_object(view, "metrics", report_metrics, NULL);
    put_object(view, "misses", report_missing_lines, NULL);
    put_object(view, "layouts", report_layouts, NULL);
    put_object(view, "samples", report_samples, NULL);
    put_object(view, "contexts", report_contexts, NULL);
    report_put_functions(view);
    report_put_sources(view);
    if (!view->db->error)
        fputs(marker + strlen(parts_marker), view->stream);
}

static llscope_error *check_options(const struct view *view) {
    if (view->options.filter || view->options.by)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "a report is of the whole profile");
    return NULL;
}

const struct view_kind report_view = {print_page, .check = check_options};
