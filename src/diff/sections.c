// What is compared.
#include "diff/diff.h"

#include "profile/pass_query.h"
#include "view/memory.h"

#define OF_FUNCTIONS(value, exact, from)                                                           \
    "SELECT f.key, f.symbol, f.name, f.file, f.line, " value " AS value, " exact " AS exact, NULL" \
    " FROM functions f " from " AND matches(f.name, f.symbol, f.file)"
#define COUNTED_IN(rows)                                                                           \
    OF_FUNCTIONS("coalesce(amount, 0)", "1",                                                       \
                 "LEFT JOIN (" rows ") x ON x.function = f.id WHERE (f.module OR amount)")
#define AT_SITES(amount, table)                                                                    \
    COUNTED_IN("SELECT function, " amount " AS amount FROM " table                                 \
               " JOIN sites ON id = site GROUP BY 1")

#define FRAMES OF_FUNCTIONS("frame_bytes", "NOT dynamic", "JOIN frames ON function = id")
#define DEPTHS                                                                                     \
    OF_FUNCTIONS("iif(frame_bytes ISNULL, NULL, known_bytes)", "worst_bytes NOTNULL",              \
                 "JOIN frames r ON r.function = id JOIN bounds b ON b.function = id")
#define CALLS                                                                                      \
    COUNTED_IN("SELECT callee AS function, sum(count) AS amount FROM call_counts GROUP BY 1")
#define INSTRUCTIONS COUNTED_IN("SELECT function, instructions AS amount FROM " EXECUTED)
#define FUNCTION_MISSES AT_SITES(MISSES, "touches")

// Edits move lines, so what one function allocates is one object here.
#define OF_OBJECTS(value, from)                                                                    \
    "SELECT label || coalesce(' (' || file || ')', ''), label, label, file, min(line),"            \
    " coalesce(sum(" value "), 0) AS value, 1 AS exact, NULL FROM (SELECT *, kind ||"              \
    "  coalesce(' ' || name, '') || coalesce(' in ' || function_name, '') AS label"                \
    "  FROM objects) o " from " AND matches(name, function_name, file) GROUP BY label, file"
#define OBJECT_MISSES                                                                              \
    OF_OBJECTS("misses", "LEFT JOIN (SELECT object, " MISSES " AS misses FROM touches GROUP BY 1)" \
                         " ON object = id WHERE 1")
#define ALLOCATED OF_OBJECTS("bytes", "WHERE kind IN ('heap', 'mmap', 'pool')")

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
    {"passes", "Compile time by pass", "pass", '@', "passes", PASSES},
    {"compiled", "Compile time by function", "function", '@', "passes", COMPILED},
    {0},
};

#define NAMELESS "SELECT NULL, NULL, NULL, NULL, NULL, "
#define SUM_OF(rows) NAMELESS "coalesce(sum(value), 0), 1, NULL FROM (" rows ")"
#define LARGEST_OF(rows) NAMELESS "max(value), min(exact AND value NOTNULL), NULL FROM (" rows ")"

// Under a filter, it is that of the functions that match.
#define COMPILE_TIME                                                                               \
    NAMELESS "sum(wall_ns), count(wall_ns) = count(*), " SPREAD " FROM " TIMED_MODULES             \
             " HAVING count(*) AND matches() UNION ALL " NAMELESS "sum(value), 1, " SPREAD         \
             " FROM (" COMPILED ") WHERE NOT matches() HAVING count(*)"

const struct section diff_totals[] = {
    {"frame", "largest frame, in bytes", NULL, '#', "frames", LARGEST_OF(FRAMES)},
    {"depth", "deepest stack, in bytes", NULL, '#', "frames", LARGEST_OF(DEPTHS)},
    {"calls", "calls", NULL, '#', "calls", SUM_OF(CALLS)},
    {"instructions", "IR instructions executed", NULL, '#', "blocks", SUM_OF(INSTRUCTIONS)},
    {"accesses", "accesses", NULL, '#', "memory", SUM_OF(AT_SITES("sum(count)", "accesses"))},
    {"misses", "misses", NULL, '#', "memory", SUM_OF(FUNCTION_MISSES)},
    {"allocated", "bytes allocated", NULL, '#', "memory", SUM_OF(ALLOCATED)},
    {"compile", "compile time", NULL, '@', "passes", COMPILE_TIME},
    {0},
};
