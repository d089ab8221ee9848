// The effects of the instructions that compute in registers.
#include "arch/arm/machine/arm.h"

static struct operand unknown(struct arm_instruction *arm) {
    ADD_EFFECT(arm->decoding, EFFECT_FORGET, SECOND_SCRATCH);
    return of_register(SECOND_SCRATCH);
}

struct operand arm_shifted(struct arm_instruction *arm, uint8_t reg, enum arm_shift shift,
                           unsigned amount) {
    if (shift == ARM_LSL && !amount)
        return arm_read(arm, reg);
    // An amount of 0 stands for 32, or for a rotation through the carry.
    if (shift == ARM_ROR || amount == 0 || amount > 31 || reg == ARM_PC)
        return unknown(arm);
    if (shift == ARM_LSL)
        return (struct operand){.reg = reg, .shift = (uint8_t)amount};
    ADD_EFFECT(arm->decoding, EFFECT_SHIFT_RIGHT, SECOND_SCRATCH, .is_signed = shift == ARM_ASR,
               .a = of_register(reg), .b = of_number(amount));
    return of_register(SECOND_SCRATCH);
}

static struct operand immediate(struct arm_instruction *arm, unsigned operand) {
    uint32_t value = (uint32_t)decoding_immediate(arm->decoding, operand);
    if (!arm->thumb) {
        unsigned rotation = 2 * arm_field(arm, 8, 4);
        value = arm_field(arm, 0, 8);
        value = rotation ? value >> rotation | value << (32 - rotation) : value;
    }
    return arm_immediate(arm, (int32_t)(arm->details & ARM_IN_WORDS ? value * 4 : value));
}

// The last source, which takes up the operands from `first` on.
static struct operand flexible_operand(struct arm_instruction *arm, unsigned first) {
    // LLVM's numbers for the kinds of shift.
    static const enum arm_shift shifts[8] = {ARM_LSL, ARM_ASR, ARM_LSL, ARM_LSR,
                                             ARM_ROR, ARM_ROR, ARM_ROR, ARM_ROR};
    struct decoding *decoding = arm->decoding;
    switch (arm_sources_end(decoding) - first) {
    case 0:
        return of_number(0);
    case 1:
        return decoding->raw.operands[first].is_register ? arm_operand(arm, first)
                                                         : immediate(arm, first);
    case 2: {
        unsigned shift = (unsigned)decoding_immediate(decoding, first + 1);
        return arm_shifted(arm, decoding_register(decoding, first), shifts[shift & 7], shift >> 3);
    }
    default:
        return unknown(arm);
    }
}

static struct operand inverted(struct arm_instruction *arm, struct operand operand) {
    if (operand.reg == NO_REGISTER && !operand.placed)
        return of_number(~operand.number);
    ADD_EFFECT(arm->decoding, EFFECT_SUBTRACT, SECOND_SCRATCH, .a = of_number(-1), .b = operand);
    return of_register(SECOND_SCRATCH);
}

static bool sets_flags(const struct decoding *decoding) {
    const struct bridge_opcode *opcode = decoding->opcode;
    return opcode->optional_result >= 0
               ? decoding_immediate(decoding, (unsigned)opcode->optional_result) != 0
               : opcode->implicit_result_count != 0;
}

static void add_result(struct arm_instruction *arm, uint8_t kind, struct operand a,
                       struct operand b) {
    struct decoding *decoding = arm->decoding;
    uint8_t result = decoding_register(decoding, 0);
    bool flags = sets_flags(decoding);
    if (flags && result == ARM_PC) {
        arm->rule = ARM_EXCEPTION_RETURN;
        arm_control(arm);
        return;
    }
    if (flags && kind == EFFECT_SUBTRACT)
        ADD_EFFECT(decoding, EFFECT_COMPARE, NO_REGISTER, .a = a, .b = b);
    ADD_EFFECT(decoding, kind, result, .a = a, .b = b);
    if (flags && kind != EFFECT_SUBTRACT)
        ADD_EFFECT(decoding, EFFECT_TEST_ZERO, NO_REGISTER, .a = of_register(result),
                   .b = of_number(0));
}

static void add_move(struct arm_instruction *arm, struct operand source) {
    add_result(arm, EFFECT_MOVE, source, of_number(0));
}

static void compute_from_two(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    unsigned first = decoding->opcode->result_count;
    struct operand a = arm_operand(arm, first), b = flexible_operand(arm, first + 1);
    // With a plain immediate, this is an ADR.
    if (a.placed && arm_field(arm, 25, 1) && !b.placed && !sets_flags(decoding) &&
        !decoding->raw.operands[first + 1].is_register &&
        (arm->rule == ARM_ADD || arm->rule == ARM_SUBTRACT)) {
        add_move(arm, arm_relative(arm, arm->rule == ARM_ADD ? b.number : -b.number, true));
        return;
    }
    switch (arm->rule) {
    case ARM_ADD:
        add_result(arm, EFFECT_ADD, a, b);
        break;
    case ARM_SUBTRACT:
        add_result(arm, EFFECT_SUBTRACT, a, b);
        break;
    case ARM_REVERSE_SUBTRACT:
        add_result(arm, EFFECT_SUBTRACT, b, a);
        break;
    case ARM_AND:
    case ARM_AND_NOT:
        add_result(arm, EFFECT_AND, a, arm->rule == ARM_AND ? b : inverted(arm, b));
        break;
    case ARM_OR:
    case ARM_OR_NOT:
        add_result(arm, EFFECT_OR, a, arm->rule == ARM_OR ? b : inverted(arm, b));
        break;
    case ARM_COMPARE:
        ADD_EFFECT(decoding, EFFECT_COMPARE, NO_REGISTER, .a = a, .b = b);
        break;
    case ARM_COMPARE_NEGATED:
        // For these two numbers, a sum and a difference set the carry or the overflow differently.
        if (b.number == 0 || b.number == INT32_MIN)
            ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
        else
            ADD_EFFECT(decoding, EFFECT_COMPARE, NO_REGISTER, .a = a, .b = of_number(-b.number));
        break;
    default:
        ADD_EFFECT(decoding, EFFECT_AND, SCRATCH, .a = a, .b = b);
        ADD_EFFECT(decoding, EFFECT_TEST_ZERO, NO_REGISTER, .a = of_register(SCRATCH),
                   .b = of_number(0));
    }
}

static void move_half(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    uint8_t result = decoding_register(decoding, 0);
    struct operand half =
        arm_immediate(arm, decoding_immediate(decoding, arm_sources_end(decoding) - 1));
    if (arm->rule == ARM_MOVE_LOW) {
        add_move(arm, half);
        return;
    }
    half.number = (int32_t)((uint32_t)half.number << 16);
    ADD_EFFECT(decoding, EFFECT_AND, SCRATCH, .a = arm_read(arm, result), .b = of_number(0xFFFF));
    add_result(arm, EFFECT_ADD, of_register(SCRATCH), half);
}

static void clear_registers(struct decoding *decoding) {
    for (unsigned at = decoding->opcode->fixed_count - 1; at < decoding->raw.operand_count; at++)
        ADD_EFFECT(decoding, EFFECT_MOVE, decoding_register(decoding, at), .a = of_number(0),
                   .b = of_number(0));
    ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
}

static void extend(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    uint8_t source = decoding_register(decoding, 1);
    bool rotates = arm_sources_end(decoding) > 2 && decoding_immediate(decoding, 2);
    struct operand value = rotates || source == ARM_PC ? unknown(arm) : of_register(source);
    value.bytes = arm->bytes;
    value.is_signed = arm->details & ARM_SIGNED;
    add_move(arm, value);
}

void arm_compute(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    unsigned first = decoding->opcode->result_count;
    uint8_t source = decoding_register(decoding, first);
    unsigned amount = (unsigned)decoding_immediate(decoding, first + 1);
    switch (arm->rule) {
    case ARM_MOVE:
        add_move(arm, flexible_operand(arm, first));
        break;
    case ARM_MOVE_NOT:
        add_move(arm, inverted(arm, flexible_operand(arm, first)));
        break;
    case ARM_SHIFT_LEFT:
    case ARM_SHIFT_RIGHT:
    case ARM_SHIFT_SIGNED:
        add_move(arm, arm_shifted(arm, source, ARM_LSL + (arm->rule - ARM_SHIFT_LEFT), amount));
        break;
    case ARM_MOVE_LOW:
    case ARM_MOVE_HIGH:
        move_half(arm);
        break;
    case ARM_ADDRESS:
        add_move(arm, arm_relative(arm, arm_offset(decoding, 1) * (decoding->raw.size == 2 ? 4 : 1),
                                   true));
        break;
    case ARM_CLEAR_FIELD:
        add_result(arm, EFFECT_AND, arm_read(arm, source), of_number((int32_t)amount));
        break;
    case ARM_EXTRACT_FIELD: {
        unsigned width = (unsigned)decoding_immediate(decoding, first + 2) % 32 + 1;
        add_result(arm, EFFECT_AND, arm_shifted(arm, source, amount ? ARM_LSR : ARM_LSL, amount),
                   of_number((int32_t)(UINT32_MAX >> (32 - width))));
        break;
    }
    case ARM_EXTEND:
        extend(arm);
        break;
    case ARM_SELECT:
        add_result(arm, EFFECT_EITHER, arm_operand(arm, 1), arm_operand(arm, 2));
        break;
    case ARM_CLEAR_REGISTERS:
        clear_registers(decoding);
        break;
    default:
        compute_from_two(arm);
    }
}
