// Firmware: what interrupts add to the stack of each task and handler.
#pragma once

#include "profile/depth/assume.h"

// Fills `tasks` from `bounds`.
void tasks_compute(struct db *db, struct matched_assumptions *matched);
