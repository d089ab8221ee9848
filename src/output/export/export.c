// Choosing a format, and what its writer says beside the data.
#include "output/export/export.h"

#include "output/export/output.h"

#include <stdarg.h>

enum { TAKES_METRIC = 1, TAKES_TABLE = 2, TAKES_FILTER = 4, TAKES_TOP = 8, TAKES_CACHE = 16 };

static const struct format {
    const char *name;
    llscope_error *(*write)(struct exporter *exporter);
    unsigned takes;
} formats[] = {
    [LLSCOPE_FORMAT_PPROF] = {"pprof", export_pprof, TAKES_METRIC | TAKES_CACHE},
    [LLSCOPE_FORMAT_CALLGRIND] = {"callgrind", export_callgrind, TAKES_METRIC | TAKES_CACHE},
    [LLSCOPE_FORMAT_CHROME] = {"chrome", export_chrome, TAKES_TOP},
    [LLSCOPE_FORMAT_FOLDED] = {"folded", export_folded, TAKES_METRIC | TAKES_TABLE | TAKES_CACHE},
    [LLSCOPE_FORMAT_DOT] = {"dot", export_dot,
                            TAKES_METRIC | TAKES_FILTER | TAKES_TOP | TAKES_CACHE},
    [LLSCOPE_FORMAT_CSV] = {"csv", export_csv,
                            TAKES_TABLE | TAKES_FILTER | TAKES_TOP | TAKES_CACHE},
    [LLSCOPE_FORMAT_SAMPLE_PROFILE] = {"sample-profile", export_sample_profile},
};

llscope_error *llscope_format_find(const char *name, llscope_format *format) {
    REQUIRE(name && format);
    for (size_t i = 0; i < LENGTH(formats); i++) {
        if (equal(name, formats[i].name)) {
            *format = (llscope_format)i;
            return NULL;
        }
    }
    return error_new(
        LLSCOPE_ERROR_ARGUMENT,
        "'%s' is not one of pprof, callgrind, chrome, folded, dot, csv and sample-profile", name);
}

void export_note(struct exporter *exporter, const char *format, ...) {
    char *words = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&words, format, arguments);
    va_end(arguments);
    SCOPED_TEXT struct text safe = {.failed = length < 0};
    if (length >= 0) {
        text_append_safe(&safe, words);
        free(words);
    }
    names_intern(&exporter->notes, text_string(&safe));
    db_fail(exporter->view.db, text_check(safe.failed ? &safe : &exporter->notes.text));
}

void export_notes_on(struct exporter *exporter, const char *topic) {
    DB_FOR (row, exporter->view.db, "SELECT text FROM notes WHERE topic IN ('all', ?)", TEXT(topic))
        export_note(exporter, "%s", db_column_text(row, 0));
}

void export_note_misses(struct exporter *exporter) {
    const struct view *view = &exporter->view;
    SCOPED_TEXT struct text size = {0};
    format_size(&size, view->options.cache_bytes);
    export_note(exporter, "Misses are those of an LRU cache of %s.", text_string(&size));
    if (view->sample_lines > 1)
        export_note(exporter,
                    "Misses and objects' shares are estimated from one cache line in %lu.",
                    view->sample_lines);
}

llscope_error *export_note_untyped(struct exporter *exporter) {
    if (!view_has_types(&exporter->view))
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "the profile is from a release that recorded no types");
    int64_t untyped = DB_NUMBER(exporter->view.db, "SELECT accesses FROM untyped_totals");
    if (untyped)
        export_note(exporter, "%ld accesses have no type, and are left out.", untyped);
    return NULL;
}

llscope_error *export_flush(struct exporter *exporter, struct text *text) {
    TRY(text_check(text));
    if (fwrite(text_string(text), 1, text->length, exporter->view.stream) != text->length)
        return error_from_errno("cannot write the output");
    text_clear(text);
    return NULL;
}

static llscope_error *check_options(const llscope_export_options *options,
                                    const struct format *format) {
    const char *unused = options->metric && !(format->takes & TAKES_METRIC)       ? "metric"
                         : options->table && !(format->takes & TAKES_TABLE)       ? "table"
                         : options->filter && !(format->takes & TAKES_FILTER)     ? "filter"
                         : options->top && !(format->takes & TAKES_TOP)           ? "top"
                         : options->cache_bytes && !(format->takes & TAKES_CACHE) ? "cache"
                                                                                  : NULL;
    return unused ? error_new(LLSCOPE_ERROR_ARGUMENT, "the %s format has no use for --%s",
                              format->name, unused)
                  : NULL;
}

llscope_error *llscope_profile_export(llscope_profile *profile, llscope_format format,
                                      const llscope_export_options *options, FILE *stream) {
    REQUIRE(profile && stream && (size_t)format < LENGTH(formats));
    struct exporter exporter = {0};
    TRY(options_read(options, &exporter.options, sizeof exporter.options));
    TRY(check_options(&exporter.options, &formats[format]));
    llscope_view_options reading = {sizeof reading, exporter.options.filter,
                                    .cache_bytes = exporter.options.cache_bytes};
    llscope_error *error = view_open(&exporter.view, profile, &reading, stream);
    if (!error)
        db_fail(&profile->db, formats[format].write(&exporter));
    error_keep_first(&error, view_close(&exporter.view));
    FOR_NAMES (note, exporter.notes)
        if (!error && exporter.options.warnings)
            fprintf(exporter.options.warnings, "llscope: %s\n", note);
    names_free(&exporter.notes);
    return error;
}

llscope_error *llscope_profile_export_file(llscope_profile *profile, llscope_format format,
                                           const llscope_export_options *options,
                                           const char *path) {
    REQUIRE(profile && path);
    SCOPED(output_discard) struct output output = {0};
    TRY(error_about(path, output_open(&output, path)));
    llscope_error *error = llscope_profile_export(profile, format, options, output.stream);
    if (error)
        return ferror(output.stream) ? error_about(path, error) : error;
    return error_about(path, output_keep(&output));
}
