// Takes the remarks from a module's baggage into its unit.
#pragma once

#include "compiler/describe/describe.h"

// The module's functions must have been described.
llscope_error *describe_remarks(struct description *description, bool with_regions);
