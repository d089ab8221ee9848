#include "jit/arch.h"

#include "arch/aarch64/instructions.h"

#include <elf.h>

static uint32_t instruction(uint64_t address, size_t index) {
    return instruction_at((const void *)address, SIZE_MAX, index);
}

// RuntimeDyld sends a call that may be far through a stub, which is a movz and three movk that fill
// x16 from its high end, and a jump.
static uint64_t past_stub(uint64_t target) {
    enum { PARTS = 4 };
    uint64_t address = 0;
    for (uint32_t i = 0; i < PARTS; i++) {
        uint32_t word = instruction(target, i);
        if ((word & 0xffe0001f) != ((i ? 0xf2800010 : 0xd2800010) | (PARTS - 1 - i) << 21))
            return target;
        address = address << 16 | (word >> 5 & 0xffff);
    }
    return instruction(target, PARTS) == INSTRUCTION_BR(16) ? address : target;
}

uint64_t arch_relocated_symbol(uint32_t type, uint64_t place, uint64_t addend) {
    uint64_t word = 0;
    switch (type) {
    case R_AARCH64_ABS64:
        memcpy(&word, (const void *)place, sizeof word);
        return word - addend;
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
        word = (uint64_t)signed_field(instruction(place, 0), 0, 26) * INSTRUCTION_BYTES;
        return past_stub(place + word) - addend;
    default:
        return 0;
    }
}
