#include "output/view/unrecorded_time.h"

#define TIMES                                                                                      \
    " FROM (SELECT " FACT("cpu_ns") " AS whole, " FACT(                                            \
        "unrecorded_cpu_ns") " AS part,"                                                           \
                             " " FACT("unrecorded_place") " AS place)"

// Less than 40 ms is too few samples to tell.
#define IS_MUCH "part >= whole / 5 AND part >= 40000000"

void unrecorded_time_print(struct view *view) {
    text_lines(view,
               "SELECT 'About ' || (100 * part / whole) || '% of the CPU time was in code whose"
               " accesses are not recorded' || coalesce(', most of it in ' || place, '') ||"
               " '. Recording slows the other code, so that share is a lower bound.'" TIMES
               " WHERE " IS_MUCH);
}

void unrecorded_time_json(struct view *view) {
    json_fields(view, "SELECT whole AS cpu_ns, part AS unrecorded_cpu_ns,"
                      " place AS unrecorded_place" TIMES);
}
