// Turns bytes into effects: the part that all instruction sets share.
#pragma once

#include "machine/code_file.h"

// What an instruction such as IT leaves for the next one to be decoded.
struct governing {
    uint64_t code_address;
    uint32_t state;
};

// Holds the disassemblers, which are slow to make. A zeroed one is ready. One thread uses it.
struct decoders {
    ARRAY(struct disassembler *) made;
    struct governing governing;
};

void decoders_free(struct decoders *decoders);

// One instruction on its way.
struct decoding {
    struct decoders *decoders;
    const struct code_file *file;
    uint64_t code_address, address;
    const struct code_section *section;
    struct slice bytes; // to the end of the section

    // A set may give this, up to 4, where the first bytes tell it and the operands do not depend on
    // the address. The encoding is then remembered.
    uint8_t expected_size;

    // decoding_read sets these.
    struct disassembler *disassembler;
    struct bridge_instruction raw;
    const struct bridge_opcode *opcode;
    uint32_t rule;
    const struct fixup *fixups; // those within the instruction, by address
    uint32_t fixup_count;

    struct instruction instruction;
    struct effect effects[MOST_EFFECTS];
    llscope_error *error;
};

// Bytes that are no instruction yield a gap and a stop.
llscope_error *decode_instruction(struct decoders *decoders, const struct code_file *file,
                                  uint64_t code_address, struct decoding *decoding);

// The rest is for instruction sets.

// `choice` is an index in the set's disassemblers. False when it does not know the bytes.
bool decoding_read(struct decoding *decoding, unsigned choice);

// The set's number for the register in an operand. NO_REGISTER for an immediate, and for a register
// that is not numbered, such as a zero register or a vector.
uint8_t decoding_register(const struct decoding *decoding, unsigned operand);
// LLVM's name for it, or "".
const char *decoding_register_name(const struct decoding *decoding, unsigned operand);
// A bit for each numbered register that the operand overlaps.
uint32_t decoding_registers(const struct decoding *decoding, unsigned operand);

static inline int64_t decoding_immediate(const struct decoding *decoding, unsigned operand) {
    return operand < decoding->raw.operand_count ? decoding->raw.operands[operand].value : 0;
}

// A result for NO_REGISTER is dropped.
void decoding_add(struct decoding *decoding, struct effect effect);
#define ADD_EFFECT(decoding, ...) decoding_add((decoding), (struct effect){__VA_ARGS__})
void decoding_add_gap(struct decoding *decoding, enum code_gap gap);

// Forgets the registers and flags that LLVM's tables say the instruction writes.
void decoding_forget_results(struct decoding *decoding);
// For an opcode that the set has no rule for. A store may go through any of its registers, its
// results are forgotten, and a transfer of control is a gap.
void decoding_describe(struct decoding *decoding);

static inline struct operand of_register(uint8_t reg) {
    return (struct operand){.reg = reg};
}

static inline struct operand of_sum(uint8_t reg, int64_t number) {
    return (struct operand){number, reg};
}

static inline struct operand of_number(int64_t number) {
    return (struct operand){number, NO_REGISTER};
}

static inline struct operand of_address(uint64_t address) {
    return (struct operand){(int64_t)address, NO_REGISTER, .placed = true};
}
