// How x86-64's linkers lead a branch to its target.
#include "binary/arch.h"

#include "base/text.h"

#include <elf.h>

// A branch ends in its displacement, which counts from that end.
size_t branch_relocation_distance(struct branch branch) {
    return branch.size > sizeof(int32_t) ? sizeof(int32_t) : 0;
}

uint64_t branch_relocation_bias(struct branch branch) {
    return branch_relocation_distance(branch);
}

enum relocation_role relocation_role_of(uint32_t type) {
    switch (type) {
    case R_X86_64_PLT32:
    case R_X86_64_PC32:
        return RELOCATION_BRANCH;
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
        return RELOCATION_TO_SLOT;
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_GLOB_DAT:
        return RELOCATION_SLOT_OF_SYMBOL;
    case R_X86_64_RELATIVE:
        return RELOCATION_SLOT_OF_ADDRESS;
    case R_X86_64_IRELATIVE:
        return RELOCATION_SLOT_OF_IFUNC;
    default:
        return RELOCATION_OTHER;
    }
}

// jmp *slot(%rip), perhaps after an endbr64 and with a bnd prefix.
bool plt_entry_slot(struct slice code, uint64_t address, uint64_t *slot) {
    size_t at = code.length >= 4 && memcmp(code.bytes, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += at < code.length && code.bytes[at] == '\xf2';
    if (code.length < at + 6 || memcmp(code.bytes + at, "\xff\x25", 2) != 0)
        return false;
    int32_t displacement = 0;
    memcpy(&displacement, code.bytes + at + 2, sizeof displacement);
    *slot = address + at + 6 + (uint64_t)displacement;
    return true;
}

// Retpolines jump through a register by changing their return address.
bool is_jump_thunk(const char *symbol) {
    return starts_with(symbol, "__x86_indirect_thunk") || starts_with(symbol, "__llvm_retpoline");
}
