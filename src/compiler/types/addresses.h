// What an address may be said to point to. Each pointer on the way from its base gives a spot: by
// the type in an address computation, by the variables that hold it, or by where it came from.
#pragma once

#include "bridge/debug_types.h"
#include "compiler/types/spots.h"

enum { MOST_SPOTS = 24 };

// Those nearest to the address come first.
struct spots {
    struct spot items[MOST_SPOTS];
    uint32_t count;
};

#define FOR_SPOTS(one, spots)                                                                      \
    for (const struct spot *one = (spots)->items; one < (spots)->items + (spots)->count; one++)

// A value points `offset` bytes into a type, from the instruction `place` on.
struct declaration {
    const struct data_type *type;
    int64_t offset;
    LLVMValueRef place; // NULL: everywhere
    uint32_t earlier;   // 1 + the index of the value's last before this
};

// Zero it, then set `types`.
struct addresses {
    struct data_types *types;
    LLVMValueRef function;
    bridge_dominators *dominators;
    ARRAY(struct declaration) declarations;
    struct map declared, pointees; // by value
};

void addresses_free(struct addresses *addresses);
// For an address as the instruction `user` has it. It is quickest function by function.
void addresses_find_spots(struct addresses *addresses, LLVMValueRef address, LLVMValueRef user,
                          struct spots *spots);
// The largest number that an integer is plainly a multiple of.
uint64_t known_divisor(LLVMValueRef number);
