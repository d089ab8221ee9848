// How much of the run the figures of memory do not cover.
#pragma once

#include "output/view/view.h"

// Prints nothing unless it is much.
void unrecorded_time_print(struct view *view);
void unrecorded_time_json(struct view *view);
