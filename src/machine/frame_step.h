// What an unwind table would say, for code that has none.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FP_IN_PLACE, FP_LOST = UINT16_MAX };

// How to find the caller from one instruction. Depths are as in procedure.h.
struct frame_step {
    uint64_t address;
    uint32_t sp_depth, fp_depth; // of what each pointer holds; 0 where that varies or is not known
    uint16_t saved_fp;           // the depth of the caller's frame pointer, or one of the above
    uint8_t size;                // of the instruction
};
