// The calls and jumps of x86-64.
#pragma once

#include <llvm-c/DisassemblerTypes.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum branch_operand {
    BRANCH_NONE,   // the instruction is no call or jump
    BRANCH_DIRECT, // to `displacement` past its end
    BRANCH_SLOT,   // through a pointer that lies `displacement` past its end
    BRANCH_TABLE,  // through an array of pointers, at the address `displacement`
    BRANCH_MEMORY, // through any other pointer in memory
    BRANCH_REGISTER,
};

struct branch {
    size_t size; // 0 when the bytes are no instruction
    enum branch_operand operand;
    bool call;
    int64_t displacement;
};

// NULL when out of memory. Free it with LLVMDisasmDispose.
LLVMDisasmContextRef branch_decoder_create(void);
struct branch branch_decode(LLVMDisasmContextRef decoder, const unsigned char *code, size_t room);
