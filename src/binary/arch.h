// What a processor must supply for following calls and jumps through machine code.
#pragma once

#include "base/slice.h"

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

// False when out of memory. Unless it is NULL, free the decoder with LLVMDisasmDispose.
bool branch_decoder_create(LLVMDisasmContextRef *decoder);
struct branch branch_decode(LLVMDisasmContextRef decoder, const unsigned char *code, size_t room);

// How far before the branch's end a relocation of its target would apply, or 0 if none can.
size_t branch_relocation_distance(struct branch branch);
// What to add to such a relocation's symbol and addend, to get the address that the branch goes to.
uint64_t branch_relocation_bias(struct branch branch);

enum relocation_role {
    RELOCATION_OTHER,
    // In an object's code.
    RELOCATION_BRANCH,  // the target of a direct call or jump
    RELOCATION_TO_SLOT, // the distance to its symbol's slot in the GOT
    // In a linked file's GOT.
    RELOCATION_SLOT_OF_SYMBOL,
    RELOCATION_SLOT_OF_ADDRESS, // in the same file
    RELOCATION_SLOT_OF_IFUNC,
};

enum relocation_role relocation_role_of(uint32_t type);

// For the code of an entry of a PLT at this address, sets that of its slot. False for other code.
bool plt_entry_slot(struct slice code, uint64_t address, uint64_t *slot);

// Whether a function with this symbol only jumps through a register, in a way that hides the jump.
bool is_jump_thunk(const char *symbol);
