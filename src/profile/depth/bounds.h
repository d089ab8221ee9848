// Worst-case depth, computed from a profile's tables so that any profile takes new assumptions.
#pragma once

#include "profile/db.h"
#include "profile/depth/assumptions.h"
#include "profile/depth/depth.h"

// Fills the tables of bounds.sql. `assumptions` may be NULL.
void bounds_compute(struct db *db, const llscope_assumptions *assumptions);
// The same, in temporary tables that hide the stored ones.
void bounds_replace(struct db *db, const llscope_assumptions *assumptions);

extern const char *const gap_kind_names[GAP_KINDS];
