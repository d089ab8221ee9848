// A copy of an object with only what is needed to follow its code.
#pragma once

#include "base/slice.h"
#include "base/text.h"

// Appends nothing for a file whose code could not be decoded anyway.
llscope_error *excerpt_append(struct text *excerpt, struct slice object);
