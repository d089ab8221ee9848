// Firmware: what interrupts and context switches add to the stack of each task and handler.
#pragma once

#include "profile/depth/roots.h"

// Fills `tasks` from `bounds`.
llscope_error *tasks_write(struct db *db, const struct matched_assumptions *matched,
                           const struct roots *roots);
