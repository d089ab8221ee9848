// The locations that a function's blocks use, with those that they were inlined at.
#pragma once

#include "output/view/view.h"

struct report_location {
    name_id name, file; // in `fields`; 0 where there is no such row
    uint32_t line, inlined_at;
    bool has_line, has_system, system, is_used;
};

// A function that was inlined into another, with the first of its lines that has code there.
struct inlined_copy {
    uint32_t holder, line;
    name_id name, file;
};

struct used_locations {
    ARRAY(struct report_location) all; // by id
    struct names fields;               // as JSON
    index_array used;
    ARRAY(struct inlined_copy) copies;
    struct map last_copies; // by name, to 1 + an index
};

// The caller frees them, also after an error.
llscope_error *used_locations_load(struct used_locations *locations, struct view *view);
// Takes the JSON array that a block has.
llscope_error *used_locations_add(struct used_locations *locations, const char *ids);
// Appends those that have been added as JSON objects, and starts afresh.
llscope_error *used_locations_take(struct used_locations *locations, uint64_t function,
                                   struct text *json);
// Appends a JSON object of the copies in all the functions that have been taken.
void used_locations_append_inlined(const struct used_locations *locations, struct text *json);
void used_locations_free(struct used_locations *locations);
