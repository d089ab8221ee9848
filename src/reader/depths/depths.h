// The worst-case depth of one function that is loaded, without a profile of the whole session.
//
// A bound must be the one that a profile would give, so the same code finds it. The function's unit
// and those that it is linked to form a *batch*, whose tables are written to a scratch database and
// then dropped. Each unit keeps the results for its functions. In later batches those stand in for
// it, so a question costs only as much as the code that nobody has asked about yet.
#pragma once

#include "profile/depth/assumptions.h"
#include "profile/profile.h"
#include "reader/linkage.h"

struct function_depth {
    bool has_frame;
    bool is_assumed; // it rests on an assumption or a premise
    uint32_t gaps;   // LLSCOPE_GAP_ flags
    uint32_t reason; // for one of them, an offset in the unit's reasons
    uint64_t frame_bytes, known_bytes;
};

// Its sentences follow the functions.
struct unit_depths {
    uint64_t revision;
    bool takes_addresses; // of functions, or some unit that it is linked to does
    const char *reasons;
    struct function_depth functions[]; // by row
};

// A zeroed one is empty.
struct depths {
    uint64_t revision; // results of any other are out of date
    llscope_assumptions assumptions;
    llscope_profile *scratch; // made for the first question
    struct decoders
        decoders; // lent to each batch, since making them takes longer than most batches
};

void depths_free(struct depths *depths);
// Copies those that are about functions.
llscope_error *depths_assume(struct depths *depths, const llscope_assumptions *assumptions);
// For a unit that has just been loaded: it may define a name that earlier results went without.
void depths_notice(struct depths *depths, const struct linkage *linkage,
                   const struct tracked_unit *tracked);
// Afterwards the unit's results are up to date.
llscope_error *depths_find(struct depths *depths, const struct linkage *linkage,
                           const struct recording *recording, struct tracked_unit *tracked);

static inline bool depths_are_known(const struct depths *depths,
                                    const struct tracked_unit *tracked) {
    return tracked->depths && tracked->depths->revision == depths->revision;
}
