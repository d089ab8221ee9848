// A label is a brief name, with as much more as it takes to tell it from all others of a set, as
// in `concat<…, char const*>`.
#pragma once

#include "base/array.h"
#include "base/names.h"

// A zeroed one is empty.
struct labels {
    struct names names, texts;
    struct map by_name; // to an id of `texts`
};

llscope_error *labels_add(struct labels *labels, const char *name);
// The labels do not depend on the order of adding.
llscope_error *labels_settle(struct labels *labels);
// NULL for a name that was not added before settling.
const char *labels_get(const struct labels *labels, const char *name);
void labels_free(struct labels *labels);
