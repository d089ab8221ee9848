// Which parts of the bytes that an instruction moves the program means. A bit-field is moved with
// its neighbours, and a vectorised loop may load members that it then drops.
#pragma once

#include "compiler/describe/ir.h"

// Bits of an integer of up to 64, or of each lane of a vector of them, from the lowest.
struct used_bits {
    uint64_t used;
    uint64_t rewritten; // of a load: those that a store changes, which puts the others back
};

// For a load or a store. What is not understood is used.
struct used_bits find_used_bits(LLVMValueRef instruction);
// A bit for each of the first 64 lanes of a loaded vector.
uint64_t find_used_lanes(LLVMValueRef load);
