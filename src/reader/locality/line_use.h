// How much of each line that a site loads is used before the line leaves the cache, for every size
// of cache at once.
//
// A touch whose distance is in bin b loads its line into each cache of 2^k lines with k < b. That
// begins a stay, which remembers the touch's actor and the parts of the line that have been used
// since. So a line has a stack of stays, with the latest and lowest bin on top. Each is for the
// sizes from the bin above it to before its own. A new stay ends those that have no higher bin.
//
// A part that is used for the first time in a stay is added to the tally at the stay's bin, and
// taken off at the bin above it. Summing the bins over k then gives the figure for 2^k lines, as it
// does for misses, and nothing is left to do when a line leaves or the run ends.
//
// This costs several times as much as a distance. So once a run is long, only one line in
// USE_SAMPLE is watched. Those are tallied apart from the start, and the rest is then dropped.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "reader/locality/reuse.h"

enum { USE_SAMPLE = 64, SHORT_RUN_TOUCHES = 1 << 20, RECENT_LINES = 64 };
// In the history of a tally's cell, over a bin or a stride.
#define OF_USE_SAMPLE (1ULL << 63)
// Added to a stride, in parts of a line. A touch that follows no stride has this alone.
#define NO_STRIDE (1ULL << 62)

struct stay {
    uint64_t actor, used;
    uint32_t bin, below;
};

// A zeroed one is empty.
struct line_use {
    struct map tops; // by 1 + a line
    struct recent_line {
        uint64_t line, used; // by its top stay
    } recent[RECENT_LINES];
    ARRAY(struct stay) stays;
    uint32_t unused; // a list of stays
    uint32_t loads;
    bool is_sampling;
};

struct results;

// For up to TOUCHES_AT_ONCE, whose distances are known. False when memory has run out.
bool line_use_take(struct line_use *use, const struct touch_run *run, const struct results *results,
                   bool portable);
void line_use_free(struct line_use *use);
