// How many instructions may have run between one probe of a call trace and the next.
#pragma once

#include "compiler/instrument/emit.h"
#include "format/arena/layout.h"

enum { ANY_TIME = CLOCK_BUDGET + 1 };

// `cost` is the part that is known now. `looped`, where it is not NULL, is the rest at run time.
struct probe {
    LLVMValueRef instruction;
    uint32_t cost;
    LLVMValueRef looped;
};

struct probes {
    ARRAY(struct probe) calls, returns;
};

// Finds a function's calls and returns, and makes its loops count their instructions in a register.
llscope_error *costs_find(struct emitter *emitter, LLVMValueRef function, struct probes *probes);

// For a call of a C library function that cannot wait, what it cost, built where the builder is,
// after the call. Otherwise NULL.
LLVMValueRef costs_of_library_call(struct emitter *emitter, LLVMValueRef call, const char *symbol);
