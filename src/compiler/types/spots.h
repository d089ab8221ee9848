// A spot is a place in a type: where an address may be said to point.
#pragma once

#include "compiler/types/data_types.h"

enum { MOST_STRIDES = 4 };

// What is added to a pointer: a constant, and any multiple of each stride.
struct displacement {
    int64_t constant;
    uint64_t strides[MOST_STRIDES];
    uint32_t stride_count;
    bool is_folded; // the constant may have a part of an index in it, as that of a[i - 1] has
    bool is_lost;
};

void displacement_add_stride(struct displacement *displacement, uint64_t stride);

struct spot {
    const struct data_type *type; // never an array; NULL for no spot
    uint64_t offset;
    bool is_indexed; // it is somewhere in the array member that has the offset
    bool is_named;   // the code names the member, and not just its bytes
    bool steps;      // it is in some element of an array of the type
    // A constant leads out of the type. That may be to the next of an array, or to other data.
    bool is_outside;
};

// Where the displacement leads from the start of a type, which may be NULL.
struct spot spot_in(const struct data_type *type, struct displacement displacement);

// Moves to the member or element that the spot is in. False in a union, a scalar or padding.
bool spot_descend(struct spot *spot);

enum { PASSES_ARRAY = 1 << 0, PASSES_UNION = 1 << 1 };

// A spot as one in a type further in, and what lies between the two.
struct inner_spot {
    struct spot spot;
    unsigned passes;
};

// The spot itself counts too. The result has no type if the spot is in no such.
struct inner_spot spot_within(struct spot outer, const struct data_type *inner);
bool spot_is_within_ir(const struct data_types *types, struct spot outer, LLVMTypeRef inner);

// Whether two spots of one type differ at most in the indexes of arrays.
bool spots_match(struct spot a, struct spot b);
// What a pointer that starts at the spot is declared to point to, or NULL.
const struct data_type *spot_pointee(struct data_types *types, struct spot spot);
