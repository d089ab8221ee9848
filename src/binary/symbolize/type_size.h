#pragma once

#include "binary/symbolize/entries.h"

// The size of the entry's type. False when it has none, or the debug info does not say.
bool entry_type_size(struct bridge_die entry, unsigned pointer_bytes, uint64_t *bytes);
