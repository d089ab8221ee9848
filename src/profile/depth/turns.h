// What one more turn of each recursion adds.
#pragma once

#include "profile/depth/depth.h"

// Node n's calls are those from starts[n] up to starts[n + 1], and each node has its group.
llscope_error *turns_measure(struct depth_graph *graph, const uint32_t *starts);
