// What the parts of the decoder for Arm and Thumb share.
//
// LLVM tells which instruction it is, and its registers. Where LLVM's operands vary from opcode to
// opcode and the encoding does not, as for Arm's addressing modes, the encoding is read instead.
#pragma once

#include "machine/decoder.h"

// The program counter has a number only until an instruction's effects are complete.
enum { ARM_IP = 12, ARM_SP, ARM_LR, ARM_PC };

enum arm_rule {
    ARM_OTHER,     // LLVM's tables describe it
    ARM_REGISTERS, // so do they here, though they claim a store or a call

    ARM_MOVE,
    ARM_MOVE_NOT,
    ARM_SHIFT_LEFT,
    ARM_SHIFT_RIGHT,
    ARM_SHIFT_SIGNED,
    ARM_ADD,
    ARM_SUBTRACT,
    ARM_REVERSE_SUBTRACT,
    ARM_AND,
    ARM_AND_NOT,
    ARM_OR,
    ARM_OR_NOT,
    ARM_COMPARE,
    ARM_COMPARE_NEGATED,
    ARM_TEST,
    ARM_MOVE_LOW,
    ARM_MOVE_HIGH,
    ARM_ADDRESS,
    ARM_CLEAR_FIELD,
    ARM_EXTRACT_FIELD,
    ARM_EXTEND,
    ARM_SELECT,
    ARM_CLEAR_REGISTERS,

    ARM_SINGLE, // a load or store of one register, or of a pair
    ARM_MULTIPLE,
    ARM_ORDERED, // exclusive, acquiring, releasing or swapping
    ARM_COPROCESSOR_MEMORY,
    ARM_FLOAT_MEMORY,
    ARM_FLOAT_MULTIPLE,
    ARM_LAZY_STATE,
    ARM_NEON_MEMORY,
    ARM_VECTOR_MEMORY, // MVE's, and those of the FPU's system registers

    ARM_BRANCH,
    ARM_BRANCH_IF_ZERO,
    ARM_BRANCH_IF_NOT_ZERO,
    ARM_BRANCH_TO_REGISTER,
    ARM_BRANCH_BY_TABLE,
    ARM_RETURN,
    ARM_CALL,
    ARM_CALL_OTHER_MODE,
    ARM_CALL_REGISTER,
    ARM_CALL_NON_SECURE,
    ARM_LOOP_START,
    ARM_LOOP_END,
    ARM_LOOP_FOREVER,
    ARM_HINT,
    ARM_SUPERVISOR_CALL,
    ARM_TRAP,
    ARM_EXCEPTION_RETURN,
    ARM_CHANGE_MODE,
    ARM_READ_SPECIAL,
    ARM_WRITE_SPECIAL,
    ARM_COPROCESSOR,
};

// A rule is one of the above, with these details.
enum {
    ARM_RULE_MASK = 0xFF,
    ARM_STORES = 1 << 8,
    ARM_SIGNED = 1 << 9,
    ARM_PRE_INDEXED = 1 << 10,
    ARM_POST_INDEXED = 1 << 11,
    ARM_IN_WORDS = 1 << 12, // its immediate counts words
    ARM_DESCENDS = 1 << 13,
    ARM_STEPS_FIRST = 1 << 14,
    ARM_BANKED = 1 << 15, // it reaches User mode's registers, or returns from an exception
    ARM_BYTES_SHIFT = 16, // to the size of its access
};

struct arm_instruction {
    struct decoding *decoding;
    enum arm_rule rule;
    uint32_t details;
    uint32_t bits; // Thumb's first halfword is the higher one
    uint8_t bytes; // from the details
    bool thumb;
    bool relocated; // its fixup, if it has one, has been applied
};

struct arm_attributes {
    uint64_t architecture, profile;
    bool has_fpu;
};

struct arm_attributes arm_read_attributes(const struct code_file *file);
uint32_t arm_classify(const struct bridge_opcode *opcode);
struct fixup_kind arm_fixup_kind(uint32_t type);
// Whether the file's build attributes say that it is for an A or R profile, or an older core.
uint32_t arm_read_variant(const struct code_file *file);
extern const struct exception_model cortex_m_exceptions;

// The immediate as it is once linked. It is `placed` if a fixup has changed it.
struct operand arm_immediate(struct arm_instruction *arm, int64_t encoded);
// The address at an offset from the program counter, which is first aligned to a word if `aligned`.
struct operand arm_relative(struct arm_instruction *arm, int64_t offset, bool aligned);

void arm_compute(struct arm_instruction *arm);
void arm_access(struct arm_instruction *arm);
void arm_control(struct arm_instruction *arm);

enum arm_shift { ARM_LSL, ARM_LSR, ARM_ASR, ARM_ROR };

// It may use the second scratch register.
struct operand arm_shifted(struct arm_instruction *arm, uint8_t reg, enum arm_shift shift,
                           unsigned amount);

static inline uint32_t arm_field(const struct arm_instruction *arm, unsigned lowest,
                                 unsigned width) {
    return arm->bits >> lowest & ((1U << width) - 1);
}

static inline uint64_t arm_program_counter(const struct arm_instruction *arm) {
    return arm->decoding->address + (arm->thumb ? 4 : 8);
}

static inline struct operand arm_read(const struct arm_instruction *arm, uint8_t reg) {
    return reg == ARM_PC ? of_address(arm_program_counter(arm)) : of_register(reg);
}

static inline struct operand arm_operand(const struct arm_instruction *arm, unsigned operand) {
    return arm_read(arm, decoding_register(arm->decoding, operand));
}

// Where the operands that it reads end.
static inline unsigned arm_sources_end(const struct decoding *decoding) {
    int predicate = decoding->opcode->predicate_operand;
    return predicate < 0 ? decoding->raw.operand_count : (unsigned)predicate;
}

// LLVM writes an offset of minus zero as the lowest number.
static inline int64_t arm_offset(const struct decoding *decoding, unsigned operand) {
    int32_t offset = (int32_t)decoding_immediate(decoding, operand);
    return offset == INT32_MIN ? 0 : offset;
}

static inline uint8_t arm_condition(unsigned code) {
    static const uint8_t even[] = {IF_EQUAL, IF_ABOVE_OR_EQUAL,   IF_NEGATIVE, IF_OVERFLOW,
                                   IF_ABOVE, IF_GREATER_OR_EQUAL, IF_GREATER};
    return code < 14 ? even[code / 2] ^ (code & 1) : ALWAYS;
}
