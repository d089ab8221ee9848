/* Profiles in other tools' formats, the difference of two, and the sum of many. */
#ifndef LLSCOPE_EXCHANGE_H
#define LLSCOPE_EXCHANGE_H

#include "llscope/profile.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum llscope_format {
    LLSCOPE_FORMAT_PPROF = 0,
    LLSCOPE_FORMAT_CALLGRIND = 1,
    LLSCOPE_FORMAT_CHROME = 2,
    LLSCOPE_FORMAT_FOLDED = 3,
    LLSCOPE_FORMAT_DOT = 4,
    LLSCOPE_FORMAT_CSV = 5,
    LLSCOPE_FORMAT_SAMPLE_PROFILE = 6 /* what clang takes as -fprofile-sample-use */
} llscope_format;

/* The format that `llscope export --format` calls `name`. Thread-safe. */
LLSCOPE_API llscope_error *llscope_format_find(const char *name, llscope_format *format);

/* An option that the format has no use for is an error. */
typedef struct llscope_export_options {
    size_t size;
    /* "cpu", "instructions", "calls", "misses", "reads", "writes", "allocations", "allocated" or
     * "compile". NULL: all that the format can hold, or else the first that the profile has. */
    const char *metric;
    /* CSV: "functions" (NULL), "edges", "sites", "objects", "types", "fields" or "passes". Folded:
     * "fields" */
    const char *table;
    const char *filter;   /* CSV and DOT: an extended regular expression for names and files */
    uint64_t top;         /* the most rows, DOT nodes or Chrome calls; 0: all, 30 and 200,000 */
    uint64_t cache_bytes; /* the cache whose misses count; 0: the recording machine's L1 */
    FILE *warnings;       /* told what is estimated or left out; may be NULL */
} llscope_export_options;

/* `options` may be NULL. After an error, `stream` may hold part of the export. */
LLSCOPE_API llscope_error *llscope_profile_export(llscope_profile *profile, llscope_format format,
                                                  const llscope_export_options *options,
                                                  FILE *stream);

/* Writes the file whole or not at all, and never over a profile. */
LLSCOPE_API llscope_error *llscope_profile_export_file(llscope_profile *profile,
                                                       llscope_format format,
                                                       const llscope_export_options *options,
                                                       const char *path);

/* How much a figure may grow. Frames and depths are held to it function by function, and the rest
 * by their totals. */
typedef struct llscope_threshold {
    size_t size;
    /* "frame", "depth", "known-depth", "calls", "instructions", "accesses", "misses", "allocated",
     * "compile" or "cpu" */
    const char *metric;
    double growth;     /* in bytes, nanoseconds or a count */
    uint32_t percent;  /* nonzero: `growth` is a percentage of the old figure */
    uint32_t reserved; /* zero */
} llscope_threshold;

typedef struct llscope_diff llscope_diff;

/* Compares two profiles, heeding the `filter` and `cache_bytes` of `options`, which may be NULL.
 * The caller owns `*diff`, which does not need the profiles afterwards. One thread uses it at a
 * time. */
LLSCOPE_API llscope_error *llscope_diff_create(llscope_profile *before, llscope_profile *after,
                                               const llscope_view_options *options,
                                               llscope_diff **diff);

/* Accepts NULL. */
LLSCOPE_API void llscope_diff_destroy(llscope_diff *diff);

/* Prints the changes, largest first, heeding `json`, `top`, `sort`, `color` and `width`. */
LLSCOPE_API llscope_error *llscope_diff_print(llscope_diff *diff,
                                              const llscope_view_options *options, FILE *stream);

/* Counts what exceeds the threshold or cannot be shown to keep to it, and explains the first few
 * on `stream`, which may be NULL. */
LLSCOPE_API llscope_error *llscope_diff_check(llscope_diff *diff,
                                              const llscope_threshold *threshold, FILE *stream,
                                              uint64_t *failures);

/* Sums saved profiles of one build, whose files are only read. Profiles of different builds, or
 * that collected different things, are LLSCOPE_ERROR_INPUT. The caller owns `*merged`. Needs a
 * temporary file. Thread-safe. */
LLSCOPE_API llscope_error *llscope_profile_merge(const char *const *paths, size_t count,
                                                 llscope_profile **merged);

#ifdef __cplusplus
}
#endif
#endif
