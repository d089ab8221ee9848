// What llscope had to do without for a JIT's modules. The table has a fixed size and lies in the
// arena's header, so it still works when memory and the arena have run out.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum shortfall_kind {
    SHORTFALL_PROBES, // the module is known, and has no probes
    SHORTFALL_MODULE, // nothing is known of it
    SHORTFALL_PART,   // something failed once its code was generated
    SHORTFALL_KINDS,
};

enum { SHORTFALL_CAUSES = 6 };

struct shortfall {
    _Atomic uint64_t hash;
    _Atomic uint64_t count;
    char cause[240];
};

// The last cause of each kind is for those that found no room.
struct shortfalls {
    struct shortfall causes[SHORTFALL_KINDS][SHORTFALL_CAUSES];
};

void shortfalls_add(struct shortfalls *shortfalls, enum shortfall_kind kind, const char *cause);
