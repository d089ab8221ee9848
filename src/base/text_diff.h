#pragma once

#include "base/text.h"

// Appends the unified diff of two texts, which is nothing if they are equal. It runs `diff`.
llscope_error *text_append_diff(struct text *diff, const char *before, const char *after);
