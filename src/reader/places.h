// The structs that name code and objects for a host. Each is made once and kept with the session.
// All of this needs the session's lock, and gives NULL when out of memory.
#pragma once

#include "llscope/live.h"
#include "reader/recording.h"

// A zeroed one is empty.
struct places {
    struct map sites, objects, bodies, edges;
    ARRAY(void *) owned;
    _Atomic uint32_t borrowers; // that use some without the lock
};

void places_free(struct places *places);
// For when a unit is dropped, since its numbers will be another's.
void places_forget(struct places *places);

// A function's row in a unit that has its body. The unit is NULL for code without recording.
struct callee {
    const struct unit *unit;
    uint32_t row;
    const char *symbol;
    bool is_sum; // of removed functions
};

struct callee places_callee(struct recording *recording, struct edge_meaning meaning,
                            uint64_t target, uint64_t as_of);
struct callee places_callee_at(struct recording *recording, uint64_t address, uint64_t as_of);

struct call_ends {
    const llscope_place *site; // NULL for an entry from outside
    struct callee callee;
    uint64_t target; // tells callees without a name apart
    bool indirect, is_from_sum;
};

const llscope_place *places_site(struct places *places, const struct unit *unit, uint32_t row);
// It stands for all the sites of a summed function.
const llscope_place *places_summed_site(struct places *places, const struct removed_sums *sums,
                                        uint32_t row);
const llscope_origin *places_object(struct places *places, const struct recording *recording,
                                    const struct object_table *table, uint32_t object);
const llscope_edge *places_edge_between(struct places *places, struct call_ends ends);
const llscope_edge *places_edge(struct places *places, struct recording *recording,
                                struct traced_edge edge);
