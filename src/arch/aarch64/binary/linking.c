// How AArch64's linkers lead a branch to its target.
#include "binary/arch.h"

#include "arch/aarch64/instructions.h"
#include "base/text.h"

#include <elf.h>

// A relocation names the whole instruction, and counts from its start.
size_t branch_relocation_distance(struct branch branch) {
    return branch.size;
}

uint64_t branch_relocation_bias(struct branch branch) {
    (void)branch;
    return 0;
}

enum relocation_role relocation_role_of(uint32_t type) {
    switch (type) {
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
    case R_AARCH64_CONDBR19:
    case R_AARCH64_TSTBR14:
        return RELOCATION_BRANCH;
    case R_AARCH64_JUMP_SLOT:
    case R_AARCH64_GLOB_DAT:
        return RELOCATION_SLOT_OF_SYMBOL;
    case R_AARCH64_RELATIVE:
        return RELOCATION_SLOT_OF_ADDRESS;
    case R_AARCH64_IRELATIVE:
        return RELOCATION_SLOT_OF_IFUNC;
    default:
        return RELOCATION_OTHER;
    }
}

bool plt_entry_slot(struct slice code, uint64_t address, uint64_t *slot) {
    return jumps_through_slot(code.bytes, code.length, address, slot);
}

// The linkers' thunks for calls that are too far, and those of -mharden-sls.
bool is_jump_thunk(const char *symbol) {
    return starts_with(symbol, "__AArch64") || starts_with(symbol, "__llvm_slsblr_thunk") ||
           starts_with(symbol, "__call_indirect_x") ||
           (starts_with(symbol, "__") && equal(strrchr(symbol, '_'), "_veneer"));
}
