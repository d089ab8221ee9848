// What the formats share. Like views, they read only the profile.
#pragma once

#include "llscope/exchange.h"
#include "output/view/contexts.h"

// In order of preference. Those from instructions to allocated are counted at places in the code.
enum metric {
    METRIC_CPU,
    METRIC_INSTRUCTIONS,
    METRIC_CALLS,
    METRIC_MISSES,
    METRIC_READS,
    METRIC_WRITES,
    METRIC_ALLOCATIONS,
    METRIC_ALLOCATED,
    METRIC_COMPILE,
    METRIC_COUNT,
};

enum {
    ALL_METRICS = (1 << METRIC_COUNT) - 1,
    COUNTED_METRICS = ALL_METRICS & ~(1 << METRIC_CPU | 1 << METRIC_COMPILE),
};

struct metric_kind {
    const char *name, *unit;
    uint32_t collector;
    const char *topic; // of the notes about it
    const char *costs; // a query for function, location and amount
    enum cost cost;    // of a context
};

extern const struct metric_kind metric_kinds[METRIC_COUNT];

#define FOR_METRICS(metric, set)                                                                   \
    for (unsigned metric = 0; metric < METRIC_COUNT; metric++)                                     \
        if ((set) >> metric & 1)

struct exporter {
    struct view view;
    llscope_export_options options;
    unsigned metrics;   // the set to write
    enum metric first;  // of that set
    struct names notes; // printable, each on one line
};

#define FOR_NAMES(string, names)                                                                   \
    for (const char *string = text_string(&(names).text) + ((names).text.length != 0);             \
         string < text_string(&(names).text) + (names).text.length; string += strlen(string) + 1)

// Says what is estimated or left out: to the user, and in the file where its format has comments.
__attribute__((format(printf, 2, 3))) void export_note(struct exporter *exporter,
                                                       const char *format, ...);
// Passes on the profile's notes about a view.
void export_notes_on(struct exporter *exporter, const char *topic);
void export_note_misses(struct exporter *exporter);
// For an export by type. The error is for a profile from before there were types.
llscope_error *export_note_untyped(struct exporter *exporter);
// Writes and clears the text.
llscope_error *export_flush(struct exporter *exporter, struct text *text);

// In metrics.c. Whether sums of the metric lack a part of the run.
bool export_is_partial(struct exporter *exporter, enum metric metric);
void export_note_partial(struct exporter *exporter, enum metric metric);
// Whether the function was built without the metric's probes.
bool export_lacks(struct exporter *exporter, enum metric metric, uint32_t function);
// The error for a profile without the metric. `what` and `suffix` together name what it lacks.
llscope_error *export_lacks_figures(const char *what, const char *suffix, enum metric metric);
// Chooses from the set that the format can hold: the one asked for, all, or the first.
llscope_error *export_choose_metrics(struct exporter *exporter, unsigned possible, bool several);

llscope_error *export_pprof(struct exporter *exporter);
llscope_error *export_callgrind(struct exporter *exporter);
llscope_error *export_chrome(struct exporter *exporter);
llscope_error *export_folded(struct exporter *exporter);
llscope_error *export_dot(struct exporter *exporter);
llscope_error *export_csv(struct exporter *exporter);
llscope_error *export_sample_profile(struct exporter *exporter);
