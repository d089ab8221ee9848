// A run that reaches a target outside a closed set shows that the set is wrong. The set then gains
// the target and becomes open, and every view has a note of it.
#pragma once

#include "profile/db.h"

// Returns whether there was such a set, in which case bounds must be computed again.
bool contradictions_open(struct db *db);
// The same, for a profile whose bounds are written already. It computes them again.
void contradictions_withdraw_bounds(struct db *db);
// For an older profile, whose file stays as it is. Temporary tables hide those that change.
void contradictions_open_in_old(struct db *db);
