// LLVM's disassembler, with operands as numbers where the C API has only text.
#pragma once

#include "bridge/api.h"

typedef struct bridge_disassembler bridge_disassembler;

// NULL when this LLVM lacks the target.
BRIDGE_API bridge_disassembler *bridge_disassembler_create(const char *triple, const char *cpu,
                                                           const char *features);
BRIDGE_API void bridge_disassembler_destroy(bridge_disassembler *disassembler);

enum { BRIDGE_MOST_OPERANDS = 40 };

struct bridge_operand {
    int64_t value; // an immediate, or LLVM's number for a register, which is 0 for none
    bool is_register;
};

struct bridge_instruction {
    unsigned opcode, size, operand_count;
    struct bridge_operand operands[BRIDGE_MOST_OPERANDS];
};

// False when the bytes are no instruction.
BRIDGE_API bool bridge_disassemble(bridge_disassembler *disassembler, struct slice bytes,
                                   uint64_t address, struct bridge_instruction *instruction);

// What LLVM's tables say of an opcode. A position among the operands is -1 where there is none.
struct bridge_opcode {
    const char *name;
    unsigned result_count; // the first operands
    unsigned fixed_count;  // any further operands are a list
    bool list_is_results;
    int memory_operand, predicate_operand, optional_result;
    bool loads, stores, branches, calls, returns, traps;
    const uint16_t *implicit_results;
    unsigned implicit_result_count;
    uint64_t target_flags;
};

BRIDGE_API unsigned bridge_opcode_count(const bridge_disassembler *disassembler);
BRIDGE_API struct bridge_opcode bridge_opcode_describe(const bridge_disassembler *disassembler,
                                                       unsigned opcode);

BRIDGE_API unsigned bridge_register_count(const bridge_disassembler *disassembler);
BRIDGE_API const char *bridge_register_name(const bridge_disassembler *disassembler,
                                            unsigned number);
// Calls back for the register itself, and for each other that shares bits with it.
BRIDGE_API void bridge_register_aliases(const bridge_disassembler *disassembler, unsigned number,
                                        void (*callback)(void *, unsigned), void *user);
