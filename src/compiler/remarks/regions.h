// Finds the code that each remark is about, in the module as the optimiser has left it.
//
// A remark's region is its loop, or else its line. That is looked for in the remark's function and
// in the inlined copies of that. A caller's passes decide anew about what was inlined, so each copy
// belongs to the outermost function in which the same pass has remarked on the same place.
#pragma once

#include "compiler/describe/describe.h"

// What a remark has beside its row.
struct remark_origin {
    uint64_t loop, latch;
    name_id scope;  // the function's name in locations
    uint32_t piece; // of baggage; a later one is of a later run of the optimiser
    bool needs_latch;
};

typedef ARRAY(struct remark_origin) origin_list; // by row

llscope_error *regions_find(struct description *description, const origin_list *origins);
