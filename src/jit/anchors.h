// Some linkers tell only where global symbols lie. An anchor is a global symbol at the start of a
// section, by which even such a linker tells where the section is.
#pragma once

#include "base/array.h"
#include "base/slice.h"
#include "base/text.h"

struct anchored_object {
    struct text bytes;
    ARRAY(const char *) names; // these lie in `bytes`
    index_array sections;      // of each anchor
};

// Copies an object that LLVM has just made, with an anchor in each section that will be loaded.
// `number` must differ from that of the linker's other objects. Free the copy even after an error.
llscope_error *anchors_add(struct slice object, uint64_t number, struct anchored_object *anchored);
void anchored_object_free(struct anchored_object *anchored);
