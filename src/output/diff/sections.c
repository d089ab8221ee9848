// What is compared.
#include "output/diff/diff.h"

#include "output/view/memory.h"
#include "profile/pass_query.h"

#define OF_FUNCTIONS(value, exact, from)                                                           \
    "SELECT f.key, f.symbol, f.name, f.file, f.line, " value " AS value, " exact " AS exact, NULL" \
    " FROM functions f " from " AND matches(f.name, f.symbol, f.file)"
// Where a function `lacks` probes, only what others counted is known of it.
#define COUNTED_IN(rows, lacks)                                                                    \
    OF_FUNCTIONS("iif(" lacks ", amount, coalesce(amount, 0))", "NOT " lacks,                      \
                 "LEFT JOIN (" rows ") x ON x.function = f.id WHERE (f.module OR amount)")
#define AT_SITES(amount, table)                                                                    \
    COUNTED_IN("SELECT function, " amount " AS amount FROM " table                                 \
               " JOIN sites ON id = site GROUP BY 1",                                              \
               LACKS_ACCESSES)

#define FRAMES OF_FUNCTIONS("frame_bytes", "NOT dynamic", "JOIN frames ON function = id")
#define DEPTHS                                                                                     \
    OF_FUNCTIONS("iif(frame_bytes ISNULL, NULL, known_bytes)", "worst_bytes NOTNULL",              \
                 "JOIN frames r ON r.function = id JOIN bounds b ON b.function = id")
#define CALLS                                                                                      \
    COUNTED_IN("SELECT callee AS function, sum(count) AS amount FROM call_counts GROUP BY 1",      \
               "iif(f.module, " LACKS_CALLS ", " CALLS_PARTIAL ")")
#define INSTRUCTIONS                                                                               \
    COUNTED_IN("SELECT function, instructions AS amount FROM " EXECUTED, LACKS_BLOCKS)
#define FUNCTION_MISSES AT_SITES(MISSES, "touches")

// Edits move lines, so what one function allocates is one object here.
#define OF_OBJECTS(value, exact, from)                                                             \
    "SELECT label || coalesce(' (' || file || ')', ''), label, label, file, min(line),"            \
    " coalesce(sum(" value "), 0) AS value, " exact " AS exact, NULL FROM (SELECT *, kind ||"      \
    "  coalesce(' ' || name, '') || coalesce(' in ' || function_name, '') AS label"                \
    "  FROM objects) o " from " AND matches(name, function_name, file) GROUP BY label, file"
#define OBJECT_MISSES                                                                              \
    OF_OBJECTS("misses", "NOT " MEMORY_PARTIAL,                                                    \
               "LEFT JOIN (SELECT object, " MISSES " AS misses FROM touches GROUP BY 1)"           \
               " ON object = id WHERE 1")
#define ALLOCATED OF_OBJECTS("bytes", "1", "WHERE kind IN ('heap', 'mmap', 'pool')")

// A sample counts for its innermost frame, as in the view. A function without any has 0.
#define CPU_TIME                                                                                   \
    "SELECT id, min(symbol), min(name), min(file), min(line), sum(ns) AS value, 1 AS exact,"       \
    " sampling_spread(sum(ns), sum(count)), sum(count) AS count FROM"                              \
    " (SELECT coalesce(key, label) AS id, coalesce(symbol, label) AS symbol, label AS name, file," \
    "   NULL AS line, cpu_ns AS ns, count FROM samples JOIN sample_stacks n ON n.id = "            \
    "sample_stack"                                                                                 \
    "   JOIN (SELECT *, " FRAME_LABEL " AS label FROM trace_frames WHERE trace ISNULL)"            \
    "   ON position = frame"                                                                       \
    "  UNION ALL SELECT key, symbol, name, file, line, 0, 0 FROM functions WHERE module)"          \
    " WHERE matches(name, symbol, file) GROUP BY id"

#define SPREAD "iif(count(spread_ns) = count(*), sum(spread_ns), NULL)"
#define PASSES                                                                                     \
    "SELECT phase || ':' || name, name, name, NULL, NULL, sum(self_ns), 1, " SPREAD                \
    " FROM passes WHERE matches(name) GROUP BY name, phase"
// Profiles of earlier formats have no sums for their functions.
#define COMPILED                                                                                   \
    "SELECT key, symbol, x.name, m.name, NULL, sum(coalesce(self_ns, paired)) AS value, 1,"        \
    " " SPREAD " AS spread_ns FROM pass_functions x JOIN modules m ON m.id = module"               \
    " LEFT JOIN (SELECT pass_function, sum(self_ns) AS paired FROM pass_pairs"                     \
    "  WHERE (SELECT self_ns ISNULL FROM pass_functions) GROUP BY 1) ON pass_function = x.id"      \
    " WHERE matches(x.name, symbol, m.name) GROUP BY key"

const struct section diff_sections[] = {
    {"frames", "Frames, in bytes", "function", '#', "frames", FRAMES},
    {"depths", "Worst-case depth, in bytes", "function", '#', "frames", DEPTHS},
    {"calls", "Calls", "function", '#', "calls", CALLS},
    {"instructions", "IR instructions executed", "function", '#', "blocks", INSTRUCTIONS},
    {"misses", "Misses by function", "function", '#', "memory", FUNCTION_MISSES},
    {"objects", "Misses by object", "object", '#', "memory", OBJECT_MISSES},
    {"allocated", "Bytes allocated", "object", '#', "memory", ALLOCATED},
    {"cpu", "CPU time by function", "function", '@', "samples", CPU_TIME},
    {"passes", "Compile time by pass", "pass", '@', "passes", PASSES},
    {"compiled", "Compile time by function", "function", '@', "passes", COMPILED},
    {0},
};

#define NAMELESS "SELECT NULL, NULL, NULL, NULL, NULL, "
#define SUM_OF(rows)                                                                               \
    NAMELESS "iif(count(*), sum(value), 0), coalesce(min(exact), 1), NULL FROM (" rows ")"
#define LARGEST_OF(rows) NAMELESS "max(value), min(exact AND value NOTNULL), NULL FROM (" rows ")"

// Under a filter, it is that of the functions that match.
#define COMPILE_TIME                                                                               \
    NAMELESS "sum(wall_ns), count(wall_ns) = count(*), " SPREAD " FROM " TIMED_MODULES             \
             " HAVING count(*) AND matches() UNION ALL " NAMELESS "sum(value), 1, " SPREAD         \
             " FROM (" COMPILED ") WHERE NOT matches() HAVING count(*)"

// The whole is read from a clock, and so is right to within a sample for each thread.
#define TOTAL_CPU_TIME                                                                             \
    NAMELESS "coalesce(sum(cpu_ns), 0), count(*) > 0, sum(cpu_ns) / sum(count) * count(DISTINCT "  \
             "thread)"                                                                             \
             " FROM samples HAVING matches() UNION ALL " NAMELESS "coalesce(sum(value), 0), 1,"    \
             " sampling_spread(sum(value), sum(count)) FROM (" CPU_TIME ") WHERE NOT matches()"    \
             " HAVING NOT matches()"

const struct section diff_totals[] = {
    {"frame", "largest frame, in bytes", NULL, '#', "frames", LARGEST_OF(FRAMES)},
    {"depth", "deepest stack, in bytes", NULL, '#', "frames", LARGEST_OF(DEPTHS)},
    {"calls", "calls", NULL, '#', "calls", SUM_OF(CALLS)},
    {"instructions", "IR instructions executed", NULL, '#', "blocks", SUM_OF(INSTRUCTIONS)},
    {"accesses", "accesses", NULL, '#', "memory", SUM_OF(AT_SITES("sum(count)", "accesses"))},
    {"misses", "misses", NULL, '#', "memory", SUM_OF(FUNCTION_MISSES)},
    {"allocated", "bytes allocated", NULL, '#', "memory", SUM_OF(ALLOCATED)},
    {"cpu", "CPU time", NULL, '@', "samples", TOTAL_CPU_TIME},
    {"compile", "compile time", NULL, '@', "passes", COMPILE_TIME},
    {0},
};
