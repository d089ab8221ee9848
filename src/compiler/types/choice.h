// Which of the spots that an access may have it does have. Where they disagree, and the source does
// not settle it, it has none.
#pragma once

#include "compiler/types/addresses.h"
#include "compiler/types/source_accesses.h"

struct typed_access {
    LLVMValueRef instruction, address;
    LLVMTypeRef value; // NULL for a copy or a call
    uint64_t bytes;    // of one lane where lanes are masked; 0 for a length that is not a constant
};

// Before the optimiser has run.
struct spot choose_in_source(const struct typed_access *access, const struct spots *spots);
// After it.
struct spot choose_spot(const struct typed_access *access, const struct spots *spots,
                        const struct origins *origins);
