// The figures that an export can be weighed by.
#include "output/export/export.h"

#define AT_SITES(amount, table, condition)                                                         \
    "SELECT s.function, s.location, sum(" amount ") FROM " table " JOIN sites s ON s.id = site"    \
    " WHERE " condition " GROUP BY 1, 2"

// What a library allocated has no site, but names the user's function that called the library.
#define ALLOCATED(amount)                                                                          \
    "SELECT coalesce(s.function, (SELECT min(id) FROM functions WHERE name = o.function_name"      \
    "  AND module NOTNULL HAVING count(*) = 1)), s.location, sum(o." amount ")"                    \
    " FROM objects o LEFT JOIN sites s ON s.id = o.site"                                           \
    " WHERE o.kind IN ('heap', 'mmap', 'pool') GROUP BY 1, 2"

const struct metric_kind metric_kinds[METRIC_COUNT] = {
    [METRIC_CPU] = {"cpu", "nanoseconds", "samples", "--collect=samples"},
    [METRIC_INSTRUCTIONS] = {"instructions", "count", "blocks", "--collect=blocks",
                             "SELECT function, value, sum(count) FROM (SELECT function, block,"
                             "  sum(count) AS count FROM block_counts GROUP BY 1, 2)"
                             " JOIN blocks b USING (function, block), json_each(b.locations)"
                             " GROUP BY 1, 2"},
    [METRIC_CALLS] = {"calls", "count", "calls", "--collect=calls",
                      "SELECT callee, NULL, sum(count) FROM call_counts GROUP BY 1"},
    [METRIC_MISSES] = {"misses", "count", "memory", "--collect=memory",
                       AT_SITES("count", "touches", "bin >= :miss_bin")},
    [METRIC_READS] = {"reads", "count", "memory", "--collect=memory",
                      AT_SITES("count", "accesses", "kind = 'read'")},
    [METRIC_WRITES] = {"writes", "count", "memory", "--collect=memory",
                       AT_SITES("count", "accesses", "kind = 'write'")},
    [METRIC_ALLOCATIONS] = {"allocations", "count", "memory", "--collect=memory",
                            ALLOCATED("allocations")},
    [METRIC_ALLOCATED] = {"allocated", "bytes", "memory", "--collect=memory", ALLOCATED("bytes")},
    [METRIC_COMPILE] = {"compile", "nanoseconds", "passes", "`llscope passes -o PATH`"},
};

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
    // Allocations are seen wherever they are made.
    bool is_allocation = metric == METRIC_ALLOCATIONS || metric == METRIC_ALLOCATED;
    return DB_NUMBER(exporter->view.db,
                     "SELECT CASE ? WHEN 'samples' THEN " SAMPLES_PARTIAL
                     " WHEN 'calls' THEN " CALLS_PARTIAL " WHEN 'blocks' THEN " BLOCKS_PARTIAL
                     " WHEN 'memory' THEN iif(?, " HAS_LOSSES(
                         "memory") ", " MEMORY_PARTIAL ")"
                                   " ELSE (SELECT count(optimize_ns) BETWEEN 1 AND count(*) - 1 "
                                   "FROM modules) END",
                     TEXT(metric_kinds[metric].fact), INT(is_allocation));
}

void export_note_partial(struct exporter *exporter, enum metric metric) {
    if (export_is_partial(exporter, metric))
        export_note(exporter, "Sums of %s are lower bounds: part of the program was not measured.",
                    metric_kinds[metric].name);
}

bool export_lacks(struct exporter *exporter, enum metric metric, uint32_t function) {
    bool is_access = metric >= METRIC_MISSES && metric <= METRIC_WRITES;
    return DB_NUMBER(exporter->view.db,
                     "SELECT (? AND " LACKS_CALLS ") OR (? AND " LACKS_BLOCKS ")"
                     " OR (? AND " LACKS_ACCESSES ") FROM functions f WHERE id = ?",
                     INT(metric == METRIC_CALLS), INT(metric == METRIC_INSTRUCTIONS),
                     INT(is_access), INT(function));
}

static void note_caveats(struct exporter *exporter) {
    FOR_METRICS (metric, exporter->metrics) {
        export_note_partial(exporter, metric);
        const char *fact = metric_kinds[metric].fact;
        export_notes_on(exporter, metric == METRIC_CPU            ? "backtrace"
                                  : metric == METRIC_INSTRUCTIONS ? "calls"
                                                                  : fact);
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
        present |= (unsigned)view_fact(&exporter->view, metric_kinds[metric].fact) << metric;
    if (!present) {
        const struct metric_kind *lacking =
            &metric_kinds[exporter->options.metric ? __builtin_ctz(wanted) : METRIC_CALLS];
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "the profile has no %s figures: %s collects them",
                         lacking->name, lacking->source);
    }
    exporter->first = (enum metric)__builtin_ctz(present);
    exporter->metrics = 1U << exporter->first;
    // Compile time has stacks of another kind, so it does not join the run's figures.
    exporter->metrics |= several ? present & ~(1U << METRIC_COMPILE) : 0;
    note_caveats(exporter);
    return NULL;
}
