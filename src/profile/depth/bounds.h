// Worst-case depth, computed from a profile's tables so that any profile takes new assumptions.
#pragma once

#include "profile/db.h"
#include "profile/depth/assumptions.h"
#include "profile/depth/depth.h"

// Fills the tables of bounds.sql. `assumptions` may be NULL.
void bounds_compute(struct db *db, const llscope_assumptions *assumptions);

// What is assumed of one function or site: 1 + an index in the assumptions, or 0.
struct assumed {
    uint32_t by_kind[ASSUME_TARGETS];
};

// The assumptions, matched with a profile's functions and sites.
struct matched_assumptions {
    const llscope_assumptions *source;
    ARRAY(struct assumed) functions;
    struct map sites;
    ARRAY(index_array) targets; // for each assumption: its functions
    ARRAY(bool) used;
    uint32_t any_external;
};

llscope_error *assumptions_match(struct db *db, const llscope_assumptions *assumptions,
                                 uint32_t function_count, struct matched_assumptions *matched);
void matched_assumptions_free(struct matched_assumptions *matched);

// Fills `tasks` from `bounds`.
void tasks_compute(struct db *db, struct matched_assumptions *matched);

extern const char *const gap_kind_names[GAP_KINDS];
