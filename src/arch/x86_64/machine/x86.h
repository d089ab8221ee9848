// The instruction sets of x86, with 64 and 32 bits.
#pragma once

#include "machine/decoder.h"

extern const struct instruction_set x86_64_instructions, x86_32_instructions;

// clang-format off
enum { AX, CX, DX, BX, SP, BP, SI, DI, R8, R9, R10, R11, R12, R13, R14, R15 };

enum operation {
    OTHER,
    // These have a size and a form.
    MOV, MOVZX, MOVSX, CMOV, LEA, ADD, SUB, AND, OR, XOR, SHL, SHR, SAR, INC, DEC, CMP, TEST,
    XCHG, PUSH, POP, CALL, JMP,
    // These go by how their names start.
    BRANCH, OTHER_BRANCH, RETURN, RETURN_POPPING, LEAVE, ENTER, PUSH_OTHER, POP_OTHER, EXTEND_AX,
    STRING, SYSTEM_CALL, NOTHING, PAUSE, TRAP, NOT_FOLLOWED,
};
// clang-format on

// The operands, from the result on: a register, memory, an immediate or the accumulator.
enum form { NO_FORM, R, M, I, RR, RM, RI, MR, MI, AI, AR, R1, RELATIVE };

// How a rule is packed.
#define RULE(operation, form, bytes, source_bytes)                                                 \
    ((uint32_t)(operation) | (uint32_t)(form) << 8 | (uint32_t)(bytes) << 16 |                     \
     (uint32_t)(source_bytes) << 24)

uint32_t x86_classify(const struct bridge_opcode *opcode);
bool x86_decode(struct decoding *decoding);
