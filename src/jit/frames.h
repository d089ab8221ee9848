// Offers a host the frame of each function that it has compiled.
#pragma once

#include "jit/jit.h"

// The error says which function the host refused.
llscope_error *jit_offer_frames(const struct jit_state *state, const struct unit *unit,
                                llscope_error **refusal);
