#include "output/view/unrecorded_time.h"

#define WHOLE FACT("cpu_ns")
#define PART FACT("unrecorded_cpu_ns")
#define PLACE FACT("unrecorded_place")

#define SENTENCE                                                                                   \
    "(SELECT 'About ' || (100 * " PART " / " WHOLE ") || '% of the CPU time was in code whose"     \
    " accesses are not recorded' || coalesce(', most of it in ' || " PLACE ", '') ||"              \
    " '. Recording slows the other code, so that share is a lower bound.'"                         \
    " FROM unrecorded_time WHERE is_much)"

void unrecorded_time_print(struct view *view) {
    text_lines(view, "SELECT " SENTENCE " AS words WHERE words NOTNULL");
}

void unrecorded_time_json(struct view *view) {
    json_fields(view, "SELECT " WHOLE " AS cpu_ns, " PART " AS unrecorded_cpu_ns,"
                      " " PLACE " AS unrecorded_place, " SENTENCE " AS unrecorded_text");
}
