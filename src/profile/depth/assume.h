// Assumptions, matched with a profile's functions and sites. One is known by 1 + its index.
#pragma once

#include "profile/db.h"
#include "profile/depth/assumptions.h"
#include "profile/depth/depth.h"

// What is assumed of one function. Its targets are those of its calls that have no site.
struct assumed {
    uint32_t by_kind[ASSUME_TARGETS + 1];
};

struct matched_assumptions {
    const llscope_assumptions *source;
    ARRAY(struct assumed) functions;
    struct map sites;
    struct map calls;           // by function and address
    ARRAY(index_array) targets; // for each assumption: its functions
    ARRAY(bool) used;
    uint32_t any_external;
    bool has_externals, firmware;
};

// The temporary ones that matching fills. It makes them itself if they are not there.
void assumptions_make_tables(struct db *db);
llscope_error *assumptions_match(struct db *db, const llscope_assumptions *assumptions,
                                 uint32_t function_count, struct matched_assumptions *matched);
void matched_assumptions_free(struct matched_assumptions *matched);

// The assumption that gives this indirect call's targets, or 0.
uint32_t assumed_targets(const struct matched_assumptions *matched, uint32_t function,
                         struct depth_place call);
