#include "jit/arch.h"

#include "binary/arch.h"

#include <elf.h>
#include <string.h>

static uint64_t word_at(uint64_t address) {
    uint64_t word = 0;
    memcpy(&word, (const void *)address, sizeof word);
    return word;
}

static uint64_t relative_target(uint64_t place, uint64_t addend) {
    int32_t distance = 0;
    memcpy(&distance, (const void *)place, sizeof distance);
    return place + (uint64_t)distance - addend;
}

// RuntimeDyld sends every such call of another object through a jump of its own.
static uint64_t past_jump(uint64_t jump) {
    enum { JUMP_BYTES = 6 };
    uint64_t slot = 0;
    return plt_entry_slot((struct slice){(const char *)jump, JUMP_BYTES}, jump, &slot)
               ? word_at(slot)
               : 0;
}

uint64_t arch_relocated_symbol(uint32_t type, uint64_t place, uint64_t addend) {
    switch (type) {
    case R_X86_64_64:
        return word_at(place) - addend;
    case R_X86_64_PLT32:
        return past_jump(relative_target(place, addend));
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
        return word_at(relative_target(place, addend));
    default:
        return 0;
    }
}
