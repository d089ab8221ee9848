// The text of a unit's files, by the line numbers that debug info uses.
#pragma once

#include "format/unit/unit.h"

// Fills the unit's sources. Reading them now, and not when the profile is written, keeps edits made
// during the run out of it.
llscope_error *source_text_keep(struct unit *unit, bool has_own_source);
