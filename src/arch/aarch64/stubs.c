#include "arch/stubs.h"

#include "arch/aarch64/instructions.h"

// Linkers and JITs make their stubs from the two registers that any call may change. A signal may
// come at any instruction of one, so this takes whatever sets only those and then jumps through
// one.
static bool is_jump_part(const uint8_t *code, size_t size) {
    for (size_t at = 0; at < size / INSTRUCTION_BYTES; at++) {
        uint32_t word = instruction_at(code, size, at);
        if (word == INSTRUCTION_BR(16) || word == INSTRUCTION_BR(17))
            return true;
        bool computes = (word & 0x1c000000) == 0x10000000; // adrp, add, movz and the like
        bool loads = (word & 0xffc00000) == 0xf9400000 || (word & 0xff000000) == 0x58000000;
        bool is_hint = (word & 0xfffff01f) == 0xd503201f;
        if (!is_hint && (!(computes || loads) || (word & 30) != 16))
            return false;
    }
    return false;
}

enum stub stub_of(const uint8_t *code, size_t size) {
    size_t at = is_idle(instruction_at(code, size, 0));
    uint32_t first = instruction_at(code, size, at);
    uint32_t second = instruction_at(code, size, at + 1);
    // mov x8, #SYS_rt_sigreturn; svc #0
    if (!at && first == 0xd2801168 && second == 0xd4000001)
        return STUB_SIGNAL_RETURN;
    // glibc's __startcontext: mov x0, x19; cbnz x0, setcontext; b exit
    if (first == 0xaa1303e0 && (second & 0xff00001f) == 0xb5000000 &&
        (instruction_at(code, size, at + 2) & 0xfc000000) == INSTRUCTION_B)
        return STUB_FIBER_RETURN;
    return is_jump_part(code, size) ? STUB_JUMP : STUB_NONE;
}
