// What the user of `llscope cc` has chosen to record.
#pragma once

#include "format/unit/unit.h"

// Marks the functions that are not to record, and notes the allocators.
llscope_error *choose_functions(struct unit *unit);
