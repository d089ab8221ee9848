// What the user of `llscope cc` has chosen to record.
#pragma once

#include "format/unit/unit.h"

// COLLECTS_ flags, from the plugin's request.
uint32_t choice_of_collectors(const char *request);
// Marks the functions that are not to record, and notes the allocators.
llscope_error *choose_functions(struct unit *unit);
