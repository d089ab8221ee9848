#include "output/view/function_metrics.h"

#include "format/collectors.h"

// Scripts may read the CSV by position, so new rows go at the end.
const struct function_metric function_metrics[] = {
    {"calls", "function_calls", LLSCOPE_COLLECT_CALLS, EVERYWHERE, '#', "Calls", "Calls",
     .has_share = true},
    {"instructions", "function_instructions", LLSCOPE_COLLECT_BLOCKS, EVERYWHERE & ~IN_TEXT, '#',
     "IR run", "IR instructions executed"},
    {"reads", "function_accesses", LLSCOPE_COLLECT_MEMORY, IN_CSV},
    {"writes", "function_accesses", LLSCOPE_COLLECT_MEMORY, IN_CSV},
    {"accesses", "function_accesses", LLSCOPE_COLLECT_MEMORY, IN_REPORT, '#', "Accesses"},
    {"misses", "function_touches", LLSCOPE_COLLECT_MEMORY, IN_CSV | IN_DIFF | IN_REPORT, '#',
     "Misses", "Misses by function", .of_cache = true},
    {"compile_ns", "function_compile_times", LLSCOPE_COLLECT_PASSES, IN_CSV | IN_REPORT, '@',
     "Compile time"},
    {"recorded", "function_calls", LLSCOPE_COLLECT_CALLS, IN_CSV},
    {"cpu_ns", "function_cpu_times", LLSCOPE_COLLECT_SAMPLES, IN_REPORT, '@', "CPU time"},
    {"total_instructions", "function_totals", LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_CONTEXTS,
     EVERYWHERE & ~IN_TEXT, '#', "IR with callees", "IR instructions executed, with callees"},
    {"total_misses", "function_totals", LLSCOPE_COLLECT_MEMORY | LLSCOPE_COLLECT_CONTEXTS,
     IN_JSON | IN_CSV | IN_DIFF, '#', "Misses with callees", "Misses by function, with callees",
     .of_cache = true},
    {0},
};

void function_metrics_append_columns(struct text *sql, unsigned outputs) {
    FOR_FUNCTION_METRICS (metric, outputs)
        text_printf(sql, ", %s.%s AS %s", metric->view, metric->key, metric->key);
}

static bool is_first_of_view(const struct function_metric *metric, unsigned outputs) {
    FOR_FUNCTION_METRICS (other, outputs)
        if (equal(other->view, metric->view))
            return other == metric;
    return false;
}

void function_metrics_append_joins(struct text *sql, unsigned outputs) {
    FOR_FUNCTION_METRICS (metric, outputs)
        if (is_first_of_view(metric, outputs))
            text_printf(sql, " LEFT JOIN %s ON %s.function = f.id", metric->view, metric->view);
}
