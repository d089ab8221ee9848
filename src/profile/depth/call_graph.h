// A profile's tables under some assumptions, as a graph whose depths are computed.
//
// Its first nodes are the profile's functions. After them comes a node for each indirect call,
// and one for each list of targets that very many share. That keeps the graph as small as the
// tables.
#pragma once

#include "profile/depth/assume.h"
#include "profile/depth/depth.h"
#include "profile/depth/shipped.h"

struct function_facts {
    bool own; // as IS_OWN says
    bool prebuilt;
    bool has_frame;
    bool stood_in; // an `external` line takes the place of its code
    bool dynamic, growth_explained;
    bool unbounded; // its frame has no proven size
    unsigned gap_kinds;
    uint64_t growth;
};

struct graph_callback {
    uint32_t caller, callee, function;
};

struct target_list {
    index_array all, others; // the second are those that its nodes do not call
    uint64_t calls;          // that its sites have stood for so far
    uint32_t nodes[2];       // for plain calls and for tail calls, or 0
};

struct call_graph {
    struct db *db;
    struct matched_assumptions matched;
    struct shipped shipped;
    struct depth_graph depths;
    uint32_t function_count;
    ARRAY(struct function_facts) facts;
    ARRAY(struct graph_callback) callbacks; // in order
    ARRAY(struct target_list) lists;
    struct map list_numbers; // from an id to 1 + an index in those
    struct names words;      // of gaps
};

llscope_error *call_graph_compute(struct call_graph *graph, const llscope_assumptions *assumptions);
void call_graph_free(struct call_graph *graph);

// The text of the assumption or premise that closes the gap, or "".
const char *call_graph_closed_by(const struct call_graph *graph, const struct gap *gap);
