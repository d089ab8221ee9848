// How a probe of a built unit begins.
#pragma once

// Loads the offset of the thread's state into a register, and leaves the probe if the gate is shut.
// The runtime stores the unit's bases before it opens a gate, and a probe loads them after.
// clang-format off
#define GATE(gate, into)                                                                           \
    "[built]            movq    " gate "(%rip), " into "\n"                                        \
    "[built]            testq   " into ", " into "\n"                                              \
    "[built]            jz      9f\n"
// clang-format on
