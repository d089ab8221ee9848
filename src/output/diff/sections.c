// What is compared.
#include "output/diff/diff.h"

#define FUNCTION_COLUMNS "SELECT key, symbol, name, file, line, "
#define MATCHES " matches(name, symbol, file)"
// A library's frames are compared only when a filter asks for them.
#define CHOSEN " iif(:filtered," MATCHES "," IS_OWN("functions") ")"

#define FRAMES                                                                                     \
    FUNCTION_COLUMNS "frame_bytes AS value, exact, NULL"                                           \
                     " FROM functions JOIN function_frames ON function = id WHERE" CHOSEN
#define DEPTHS                                                                                     \
    FUNCTION_COLUMNS "known_bytes AS value, exact, NULL, NOT (exact OR direct) AS doubtful"        \
                     " FROM functions JOIN function_depths ON function = id"                       \
                     " WHERE id IN (SELECT function FROM frames) AND" CHOSEN

// The functions that have code, and the external ones that something was counted of.
#define COUNTED(column, view)                                                                      \
    " FROM functions LEFT JOIN " view " ON function = id WHERE (module OR " column ") AND" MATCHES

// Edits move lines, so what one function allocates is one object here.
#define OF_OBJECTS(value, exact, join)                                                             \
    "SELECT label || coalesce(' (' || file || ')', ''), label, label, file, min(line),"            \
    " coalesce(sum(" value "), 0) AS value, " exact " AS exact, NULL FROM (SELECT *, kind ||"      \
    "  coalesce(' ' || name, '') || coalesce(' in ' || function_name, '') AS label FROM objects)"  \
    " JOIN " join " ON object = id WHERE matches(name, function_name, file) GROUP BY label, file"
#define OBJECT_MISSES OF_OBJECTS("misses", "NOT " MEMORY_PARTIAL, "object_touches")
#define ALLOCATED OF_OBJECTS("bytes", "1", "allocated_objects")

// Two profiles share no ids, so types are paired by name.
#define TYPE_MISSES                                                                                \
    "SELECT name, name, name, min(file), min(line), sum(misses) AS value, NOT " MEMORY_PARTIAL     \
    ", NULL FROM type_figures JOIN types ON id = type WHERE matches(name, file) GROUP BY name"
#define FIELD_MISSES                                                                               \
    "SELECT label, label, label, min(file), min(line), sum(misses) AS value, NOT " MEMORY_PARTIAL  \
    ", NULL FROM (SELECT t.name || '.' || f.name AS label, file, line, misses FROM fields f"       \
    "  JOIN field_figures ON field = f.id JOIN types t ON t.id = type)"                            \
    " WHERE matches(label, file) GROUP BY label"

// A function without any samples has 0.
#define CPU_TIME                                                                                   \
    "SELECT id, min(symbol), min(name), min(file), min(line), sum(ns) AS value, 1 AS exact,"       \
    " sampling_spread(sum(ns), sum(count)), sum(count) AS count FROM"                              \
    " (SELECT coalesce(key, label) AS id, coalesce(symbol, label) AS symbol, label AS name, file," \
    "   NULL AS line, cpu_ns AS ns, count"                                                         \
    "  FROM sampled_frames CROSS JOIN frame_samples USING (position)"                              \
    "  UNION ALL SELECT key, symbol, name, file, line, 0, 0 FROM functions WHERE module)"          \
    " WHERE" MATCHES " GROUP BY id"

#define PASSES                                                                                     \
    "SELECT phase || ':' || name, name, name, NULL, NULL, self_ns, 1, spread_ns FROM pass_times"   \
    " WHERE matches(name)"

// A filter may choose some of the modules that compiled a function.
#define SPREAD "iif(count(spread_ns) = count(*), sum(spread_ns), NULL)"
#define COMPILED                                                                                   \
    "SELECT key, symbol, c.name, m.name, NULL, sum(self_ns) AS value, 1, " SPREAD " AS spread_ns"  \
    " FROM function_compiles c JOIN modules m ON m.id = module"                                    \
    " WHERE matches(c.name, symbol, m.name) GROUP BY key"

static const struct section before_metrics[] = {
    {"frames", "Frames, in bytes", "function", '#', LLSCOPE_COLLECT_FRAMES, FRAMES},
    {"depths", "Worst-case depth, in bytes", "function", '#', LLSCOPE_COLLECT_FRAMES, DEPTHS},
};

static const struct section after_metrics[] = {
    {"objects", "Misses by object", "object", '#', LLSCOPE_COLLECT_MEMORY, OBJECT_MISSES,
     .of_cache = true},
    {"types", "Misses by type", "type", '#', LLSCOPE_COLLECT_MEMORY, TYPE_MISSES, .of_cache = true,
     .of_types = true},
    {"fields", "Misses by field", "field", '#', LLSCOPE_COLLECT_MEMORY, FIELD_MISSES,
     .of_cache = true, .of_types = true},
    {"allocated", "Bytes allocated", "object", '#', LLSCOPE_COLLECT_MEMORY, ALLOCATED},
    {"cpu", "CPU time by function", "function", '@', LLSCOPE_COLLECT_SAMPLES, CPU_TIME},
    {"passes", "Compile time by pass", "pass", '@', LLSCOPE_COLLECT_PASSES, PASSES},
    {"compiled", "Compile time by function", "function", '@', LLSCOPE_COLLECT_PASSES, COMPILED},
};

llscope_error *diff_list_sections(section_list *sections) {
    for (size_t i = 0; i < LENGTH(before_metrics); i++)
        TRY(PUSH(*sections, before_metrics[i]));
    FOR_FUNCTION_METRICS (metric, IN_DIFF)
        TRY(PUSH(*sections, {metric->key, metric->title, "function", metric->kind,
                             metric->collectors, NULL, metric, metric->of_cache}));
    for (size_t i = 0; i < LENGTH(after_metrics); i++)
        TRY(PUSH(*sections, after_metrics[i]));
    return NULL;
}

#define METRIC FUNCTION_COLUMNS "%1$s, exact AND %1$s NOTNULL, NULL" COUNTED("%1$s", "%2$s")

void diff_append_query(struct text *sql, const struct section *section) {
    if (section->metric)
        text_printf(sql, METRIC, section->metric->key, section->metric->view);
    else
        text_add(sql, section->sql);
}

#define NAMELESS "SELECT NULL, NULL, NULL, NULL, NULL, "
#define LARGEST NAMELESS "max(value), min(exact AND value NOTNULL), NULL"
#define SUM_OF(column) NAMELESS "iif(count(*), sum(" column "), 0), coalesce(min(exact), 1), NULL"
#define TOTAL_OF(column, view) SUM_OF(column) COUNTED(column, view)

// Under a filter, it is that of the functions that match.
#define COMPILE_TIME                                                                               \
    NAMELESS "wall_ns, NOT untimed_modules, iif(all_have_spreads, spread_ns, NULL)"                \
             " FROM compile_totals WHERE modules AND matches()"                                    \
             " UNION ALL " NAMELESS "sum(value), 1, " SPREAD " FROM (" COMPILED ")"                \
             " WHERE NOT matches() HAVING count(*)"

// The whole is read from a clock, and so is right to within a sample for each thread.
#define TOTAL_CPU_TIME                                                                             \
    NAMELESS "cpu_ns, threads > 0, cpu_ns / count * threads FROM sample_totals WHERE matches()"    \
             " UNION ALL " NAMELESS "coalesce(sum(value), 0), 1,"                                  \
             " sampling_spread(sum(value), sum(count)) FROM (" CPU_TIME ")"                        \
             " WHERE NOT matches() HAVING NOT matches()"

const struct section diff_totals[] = {
    {"frame", "largest frame, in bytes", NULL, '#', LLSCOPE_COLLECT_FRAMES,
     LARGEST " FROM (" FRAMES ")"},
    {"depth", "deepest stack, in bytes", NULL, '#', LLSCOPE_COLLECT_FRAMES,
     LARGEST ", max(doubtful) FROM (" DEPTHS ")"},
    {"calls", "calls", NULL, '#', LLSCOPE_COLLECT_CALLS, TOTAL_OF("calls", "function_calls")},
    {"instructions", "IR instructions executed", NULL, '#', LLSCOPE_COLLECT_BLOCKS,
     TOTAL_OF("instructions", "function_instructions")},
    {"accesses", "accesses", NULL, '#', LLSCOPE_COLLECT_MEMORY,
     TOTAL_OF("accesses", "function_accesses")},
    {"misses", "misses", NULL, '#', LLSCOPE_COLLECT_MEMORY, TOTAL_OF("misses", "function_touches"),
     .of_cache = true},
    {"allocated", "bytes allocated", NULL, '#', LLSCOPE_COLLECT_MEMORY,
     SUM_OF("value") " FROM (" ALLOCATED ")"},
    {"cpu", "CPU time", NULL, '@', LLSCOPE_COLLECT_SAMPLES, TOTAL_CPU_TIME},
    {"compile", "compile time", NULL, '@', LLSCOPE_COLLECT_PASSES, COMPILE_TIME},
    {0},
};
