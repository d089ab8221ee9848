// What a linked file asks of the loader.
#pragma once

#include "machine/code_file.h"

// The string of the next entry with this tag, such as DT_NEEDED, or NULL. `*position` starts at 0.
const char *dynamic_next_string(const struct code_file *file, int64_t tag, uint32_t *position);
// Whether all its imports are bound before it runs.
bool dynamic_binds_now(const struct code_file *file);
// Whether its own definitions come before those of the program.
bool dynamic_prefers_itself(const struct code_file *file);
