// The units whose depths are found together, as a program of their own.
#pragma once

#include "profile/depth/call_graph.h"
#include "reader/depths/depths.h"
#include "reader/write/writer.h"

// A declaration in the batch, of a function whose results are known.
struct known_callee {
    uint32_t unit, row;
    const struct unit_depths *depths;
    uint32_t row_there;
};

struct unit_batch {
    struct depths *depths;
    const struct linkage *linkage;
    const struct recording *recording;
    bool is_whole; // no results stand in for units

    ARRAY(struct tracked_unit *) members;
    struct map numbers; // of the members, in the batch and from 1
    struct map bindings;
    ARRAY(struct known_callee) callees;
    bool takes_addresses;       // some member does
    bool others_take_addresses; // some unit that is linked to, and is no member
};

// In batch.c.
llscope_error *batch_gather(struct unit_batch *batch, struct tracked_unit *first);
void batch_free(struct unit_batch *batch);

// In results.c. Gives each member its results.
llscope_error *batch_keep_results(const struct unit_batch *batch, const struct writer *writer,
                                  const struct call_graph *graph);
