// The encodings of the few instructions that llscope reads or writes by itself.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define INSTRUCTION_B 0x14000000U // with a distance in words, in 26 bits
#define INSTRUCTION_RET 0xd65f03c0U
#define INSTRUCTION_BR(n) (0xd61f0000U | (n) << 5)
#define INSTRUCTION_BLR(n) (0xd63f0000U | (n) << 5)

enum { INSTRUCTION_BYTES = 4 };

// 0, which is no instruction, past the end.
static inline uint32_t instruction_at(const void *code, size_t size, size_t index) {
    uint32_t word = 0;
    if (index < size / INSTRUCTION_BYTES)
        memcpy(&word, (const char *)code + index * INSTRUCTION_BYTES, sizeof word);
    return word;
}

static inline int64_t signed_field(uint32_t word, unsigned lowest, unsigned bits) {
    return (int32_t)(word << (32 - lowest - bits)) >> (32 - bits);
}

// nop, or a landing pad for indirect branches.
static inline bool is_idle(uint32_t word) {
    return word == 0xd503201f || (word & 0xffffff3f) == 0xd503241f;
}

static inline bool is_adrp(uint32_t word) {
    return (word & 0x9f000000) == 0x90000000;
}

// For an adrp at `address` and a 64-bit ldr through its register, sets the address that is loaded.
static inline bool loads_from_slot(uint32_t adrp, uint32_t load, uint64_t address, uint64_t *slot) {
    uint64_t pages = (uint64_t)signed_field(adrp, 5, 19) << 2 | (adrp >> 29 & 3);
    *slot = (address / 4096 + pages) * 4096 + (load >> 10 & 0xfffUL) * 8;
    return is_adrp(adrp) && (load & 0xffc003e0) == (0xf9400000 | (adrp & 31) << 5);
}

// Whether the code jumps through a slot, as an entry of a PLT and JITLink's stubs do:
// adrp x16; ldr x17 or x16; perhaps add x16, and an authentication; br.
static inline bool jumps_through_slot(const void *code, size_t size, uint64_t address,
                                      uint64_t *slot) {
    size_t at = is_idle(instruction_at(code, size, 0));
    uint32_t load = instruction_at(code, size, at + 1);
    if (!loads_from_slot(instruction_at(code, size, at), load, address + at * INSTRUCTION_BYTES,
                         slot))
        return false;
    at += 2;
    at += (instruction_at(code, size, at) & 0xffc003ff) == 0x91000210;
    at += (instruction_at(code, size, at) & ~0x40U) == 0xd503219f;
    return instruction_at(code, size, at) == INSTRUCTION_BR(load & 31);
}
