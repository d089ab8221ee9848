// Worst-case stack depth over a call graph, in linear time and without recursion.
#pragma once

#include "base/array.h"

enum gap_kind { GAP_RECURSION, GAP_DYNAMIC, GAP_INDIRECT, GAP_EXTERNAL, GAP_ASM, GAP_KINDS };

// Something that leaves a bound unproven, or an assumption that stands in for the proof.
struct gap {
    enum gap_kind kind;
    uint32_t node;                     // where it is
    uint32_t subject;                  // gaps with the same subject are listed once
    uint32_t assumption;               // 0 while the gap is open
    uint32_t function, site, location; // for the caller's use
};

struct depth_call {
    uint32_t caller, callee;
    uint64_t depth; // of the caller's frame during the call
    bool tail;
    uint32_t site, location; // for the caller's use
};

struct depth_node {
    uint64_t frame_bytes;
    uint32_t recursion_limit;      // assumed: at most this many calls of it are nested; 0 for none
    uint32_t recursion_assumption; // what says so

    // Results.
    uint64_t known_bytes;
    uint32_t next;  // on the deepest path; 0 at its end
    uint32_t group; // nodes that reach each other
};

struct depth_group {
    index_array open, assumed; // the gaps that it reaches, nearest first
    bool cut;                  // more are open than are listed
};

// Node 0 is none. Computing sorts the calls and adds the gaps for recursion.
struct depth_graph {
    ARRAY(struct depth_node) nodes;
    ARRAY(struct depth_call) calls;
    ARRAY(struct gap) gaps;
    ARRAY(struct depth_group) groups;
};

llscope_error *depth_compute(struct depth_graph *graph);
void depth_graph_free(struct depth_graph *graph);
