// Remarks as they travel from the optimiser to the describer, in a piece of baggage. Its bytes are
// the number of remarks in 32 bits, the remarks, and the text of their names. Its references are
// their files.
#pragma once

#include "base/names.h"
#include "compiler/describe/baggage.h"

struct heard_place {
    uint32_t file; // 1 + the index of a reference, or 0
    uint32_t line, column;
};

// Equal remarks have equal bytes, but for the count.
struct heard_remark {
    uint64_t loop, latch; // keys from loop_keys.h, or 0
    name_id pass, name, message, function, callee;
    name_id scope, home; // the function's name in debug info, and the folder of its compile
    struct heard_place place, user_place;
    uint32_t kind;
    uint32_t needs_latch; // its loop was split, and nothing else leads to the parts
    uint32_t count;
};
