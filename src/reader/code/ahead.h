// Walks a JIT's code while the program runs, to leave less for the end.
#pragma once

#include "machine/decoder.h"

struct code_input;
struct image;
struct recording;

// A zeroed one is empty.
struct walks_ahead {
    ARRAY(const struct image *) waiting;
    struct map inputs; // by a unit, or by an object that has none
    struct decoders decoders;
};

// Walks one of the objects that wait. False when there is none.
bool ahead_walk_one(const struct recording *recording);
// The caller owns the input. NULL when there is none.
struct code_input *ahead_take(struct walks_ahead *ahead, const void *unit_or_image);
// For an object without a unit that is about to be freed.
void ahead_forget(struct walks_ahead *ahead, const struct image *image);
void ahead_free(struct walks_ahead *ahead);
