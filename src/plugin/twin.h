// A forked copy of the compiler, which can neither write nor remove any of its files.
#pragma once

#include "format/unit/unit.h"

// In the twin this sets `*to_parent`. In the parent it waits for the twin's unit.
llscope_error *twin_start(int *to_parent, struct unit **unit);
// `unit` is NULL for a failure.
_Noreturn void twin_finish(int to_parent, const struct unit *unit);
