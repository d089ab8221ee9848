// Worst-case stack depth over a call graph, in linear time and without recursion.
#pragma once

#include "base/array.h"

// A premise is never open.
enum gap_kind {
    GAP_RECURSION,
    GAP_DYNAMIC,
    GAP_INDIRECT,
    GAP_EXTERNAL,
    GAP_ASM,
    GAP_PREMISE,
    GAP_KINDS
};

enum { MOST_LISTED_GAPS = 64, FEW_GAPS = 8 };

// Where in the code something is, for the caller's use.
struct depth_place {
    uint32_t site, location;
    uint64_t address;
    bool has_address;
};

// Something that leaves a bound unproven, or an assumption that stands in for the proof.
struct gap {
    enum gap_kind kind;
    uint32_t node;       // where it is
    uint32_t subject;    // gaps of one kind with the same subject are listed once
    uint32_t assumption; // 0 while the gap is open
    uint32_t function;   // the node that it is about
    struct depth_place place;
    uint32_t cause, words; // for the caller's use
};

struct depth_call {
    uint32_t caller, callee;
    uint64_t depth; // of the caller's frame during the call
    bool tail;
    bool direct;
    bool enters_library; // if the callee has more than a few gaps, it counts as an unseen one
    struct depth_place place;
};

struct depth_node {
    uint64_t frame_bytes;
    uint32_t recursion_limit;      // assumed: at most this many calls of it are nested; 0 for none
    uint32_t recursion_assumption; // what says so
    uint32_t part_of;              // the node whose frame it shares, and which alone calls it; or 0
    // Instead of that, many nodes call it, as a way to call all of its callees. It has no frame.
    bool is_list;

    // Results.
    uint64_t known_bytes;
    uint32_t next;  // on the deepest path; 0 at its end
    uint32_t group; // nodes that reach each other
    bool direct;    // so is every call on the deepest path, which meets no cycle
};

struct depth_group {
    index_array open, assumed; // the gaps that it reaches, nearest first
    bool cut;                  // more are open than are listed
    unsigned open_kinds;       // a bit for each
    uint64_t bytes_per_level;  // no way round it that repeats no node adds more
    bool recursive;
};

// Node 0 is none. Computing sorts the calls, and adds the gaps for recursion and for libraries.
struct depth_graph {
    ARRAY(struct depth_node) nodes;
    ARRAY(struct depth_call) calls;
    ARRAY(struct gap) gaps;
    ARRAY(struct depth_group) groups;
};

llscope_error *depth_compute(struct depth_graph *graph);
void depth_graph_free(struct depth_graph *graph);

static inline uint32_t depth_owner(const struct depth_graph *graph, uint32_t node) {
    return graph->nodes.items[node].part_of ? graph->nodes.items[node].part_of : node;
}

static inline uint64_t depth_sum(uint64_t a, uint64_t b) {
    return MIN_OF(a + b, (uint64_t)INT64_MAX);
}
