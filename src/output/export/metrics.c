// The figures that an export can be weighed by.
#include "output/export/export.h"

#define AT_SITES(amount, rows)                                                                     \
    "SELECT s.function, location, sum(" amount ") FROM " rows " JOIN sites s ON s.id = site"       \
    " WHERE " amount " GROUP BY 1, 2"

const struct metric_kind metric_kinds[METRIC_COUNT] = {
    [METRIC_CPU] = {"cpu", "nanoseconds", LLSCOPE_COLLECT_SAMPLES, "backtrace"},
    [METRIC_INSTRUCTIONS] = {"instructions", "count", LLSCOPE_COLLECT_BLOCKS, "calls",
                             "SELECT function, location, instructions FROM location_instructions",
                             COST_INSTRUCTIONS},
    [METRIC_CALLS] = {"calls", "count", LLSCOPE_COLLECT_CALLS, "calls",
                      "SELECT function, NULL, calls FROM function_calls", COST_CALLS},
    [METRIC_MISSES] = {"misses", "count", LLSCOPE_COLLECT_MEMORY, "memory",
                       AT_SITES("misses", "touch_rows"), COST_MISSES},
    [METRIC_READS] = {"reads", "count", LLSCOPE_COLLECT_MEMORY, "memory",
                      AT_SITES("reads", "access_rows"), COST_READS},
    [METRIC_WRITES] = {"writes", "count", LLSCOPE_COLLECT_MEMORY, "memory",
                       AT_SITES("writes", "access_rows"), COST_WRITES},
    [METRIC_ALLOCATIONS] = {"allocations", "count", LLSCOPE_COLLECT_MEMORY, "memory",
                            "SELECT function, location, allocations FROM location_allocations",
                            COST_ALLOCATIONS},
    [METRIC_ALLOCATED] = {"allocated", "bytes", LLSCOPE_COLLECT_MEMORY, "memory",
                          "SELECT function, location, bytes FROM location_allocations",
                          COST_ALLOCATED},
    [METRIC_COMPILE] = {"compile", "nanoseconds", LLSCOPE_COLLECT_PASSES, "passes"},
};

static const struct collector *collector_of(enum metric metric) {
    return collector_with_flag(metric_kinds[metric].collector);
}

// Allocations are seen wherever they are made.
static bool needs_probes(enum metric metric) {
    return metric != METRIC_ALLOCATIONS && metric != METRIC_ALLOCATED;
}

llscope_error *export_lacks_figures(const char *what, const char *suffix, enum metric metric) {
    const struct collector *collector = collector_of(metric);
    if (!collector->option)
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "the profile has no %s%s: `llscope %s -o PATH` collects them", what,
                         suffix, collector->name);
    return error_new(LLSCOPE_ERROR_NOT_FOUND, "the profile has no %s%s: %s=%s collects them", what,
                     suffix, collector->option, collector->name);
}

static llscope_error *find_metric(const char *name, unsigned possible, unsigned *set) {
    SCOPED_TEXT struct text known = {0};
    FOR_METRICS (metric, possible) {
        *set = 1U << metric;
        if (equal(name, metric_kinds[metric].name))
            return NULL;
        text_printf(&known, "%s%s", known.length ? ", " : "", metric_kinds[metric].name);
    }
    return error_new(LLSCOPE_ERROR_ARGUMENT, "'%s' is not a metric of this format, which has %s",
                     name, text_string(&known));
}

bool export_is_partial(struct exporter *exporter, enum metric metric) {
    struct db *db = exporter->view.db;
    if (needs_probes(metric))
        return figures_are_partial(db, metric_kinds[metric].collector);
    return DB_NUMBER(db, "SELECT ? IN lossy_collectors", TEXT(collector_of(metric)->name));
}

void export_note_partial(struct exporter *exporter, enum metric metric) {
    if (export_is_partial(exporter, metric))
        export_note(exporter, "Sums of %s are lower bounds: part of the program was not measured.",
                    metric_kinds[metric].name);
}

bool export_lacks(struct exporter *exporter, enum metric metric, uint32_t function) {
    return needs_probes(metric) &&
           DB_NUMBER(exporter->view.db,
                     "SELECT 1 FROM missing_probes WHERE collector = ? AND function = ?",
                     TEXT(collector_of(metric)->name), INT(function));
}

static void note_caveats(struct exporter *exporter) {
    FOR_METRICS (metric, exporter->metrics) {
        export_note_partial(exporter, metric);
        export_notes_on(exporter, metric_kinds[metric].topic);
    }
    if (exporter->metrics & 1 << METRIC_MISSES)
        export_note_misses(exporter);
}

llscope_error *export_choose_metrics(struct exporter *exporter, unsigned possible, bool several) {
    unsigned wanted = possible;
    if (exporter->options.metric)
        TRY(find_metric(exporter->options.metric, possible, &wanted));
    unsigned present = 0;
    FOR_METRICS (metric, wanted)
        present |= (unsigned)view_has(&exporter->view, metric_kinds[metric].collector) << metric;
    if (!present) {
        enum metric lacking =
            wanted & 1 << METRIC_CALLS ? METRIC_CALLS : (enum metric)__builtin_ctz(wanted);
        return export_lacks_figures(metric_kinds[lacking].name, " figures", lacking);
    }
    exporter->first = (enum metric)__builtin_ctz(present);
    exporter->metrics = 1U << exporter->first;
    // Compile time has stacks of another kind, so it does not join the run's figures.
    exporter->metrics |= several ? present & ~(1U << METRIC_COMPILE) : 0;
    note_caveats(exporter);
    return NULL;
}
