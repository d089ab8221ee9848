// The structs that name code and objects for a host. Each is made once and kept with the session.
// All of this needs the session's lock, and gives NULL when out of memory.
#pragma once

#include "llscope/live.h"
#include "reader/recording.h"

// A zeroed one is empty.
struct places {
    struct map sites, objects, bodies;
    struct edge_table edge_ids;
    ARRAY(const llscope_edge *) edges;
    ARRAY(void *) owned;
};

void places_free(struct places *places);

const llscope_place *places_site(struct places *places, const struct unit *unit, uint32_t row);
const llscope_origin *places_object(struct places *places, const struct recording *recording,
                                    const struct object_table *table, uint32_t object);
const llscope_edge *places_edge(struct places *places, struct recording *recording,
                                struct traced_edge edge);

// A function's row in a unit that has its body. The unit is NULL for code without recording.
struct callee {
    const struct unit *unit;
    uint32_t row;
    const char *symbol;
};

struct callee places_callee(struct recording *recording, struct traced_edge edge);
