// A path of allocation in a line: the first frames from the line that wanted the memory outwards,
// and any others that tell it from the rest of its list.
#pragma once

#include "output/view/view.h"

struct labelled_path;

struct path_labels {
    ARRAY(struct labelled_path) paths;
    struct names texts;
};

// Each row of `sql` has a path's innermost frame, and the function and line of its object. The
// caller frees them, also after an error.
llscope_error *path_labels_load(struct path_labels *labels, struct view *view, const char *sql);
const char *path_labels_get(const struct path_labels *labels, uint64_t row);
void path_labels_free(struct path_labels *labels);
