// The effects of branches, calls, exceptions and the special registers.
#include "arch/arm/machine/arm.h"

// A linker takes the mode from a function's symbol. For any other target the instruction sets it.
static struct operand branch_target(struct arm_instruction *arm, bool to_thumb) {
    struct decoding *decoding = arm->decoding;
    unsigned at = 0;
    if (decoding->opcode->predicate_operand == 0)
        at = 2;
    while (at + 1 < decoding->raw.operand_count && decoding->raw.operands[at].is_register)
        at++;
    struct operand target = arm_relative(arm, (int32_t)decoding_immediate(decoding, at), !to_thumb);
    uint64_t address = (uint64_t)target.number;
    if (to_thumb && decoding->fixup_count) {
        const struct code_symbol *function = code_function_at(decoding->file, address);
        if (code_import_at(decoding->file, address) || (function && function->kind != SYMBOL_LABEL))
            return target;
    }
    target.number |= to_thumb;
    return target;
}

static void add_branch(struct arm_instruction *arm) {
    struct operand target = branch_target(arm, arm->thumb);
    ADD_EFFECT(arm->decoding, EFFECT_JUMP, NO_REGISTER, .direct = true, .a = target,
               .b = of_number(0));
}

// The effects so far happen whether it is taken or not.
static void add_branch_if(struct arm_instruction *arm, uint8_t condition) {
    struct instruction *instruction = &arm->decoding->instruction;
    instruction->unconditional = instruction->effect_count;
    instruction->condition = condition;
    add_branch(arm);
}

static void add_jump(struct decoding *decoding, struct operand target) {
    ADD_EFFECT(decoding, EFFECT_JUMP, NO_REGISTER, .direct = target.placed, .a = target,
               .b = of_number(0));
}

static void branch_by_table(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    struct operand index =
        arm_shifted(arm, decoding_register(decoding, 1), ARM_LSL, arm->bytes - 1);
    ADD_EFFECT(decoding, EFFECT_LOAD, SCRATCH, arm->bytes, .a = arm_operand(arm, 0), .b = index);
    ADD_EFFECT(decoding, EFFECT_ADD, ARM_PC, .a = of_address(arm_program_counter(arm)),
               .b = {.reg = SCRATCH, .shift = 1});
}

// libgcc's helpers for a switch in Thumb's first version return through the table that follows the
// call. Where they are not yet linked, that has to be known of them.
static bool call_switch_helper(struct arm_instruction *arm, struct operand target) {
    static const char prefix[] = "__gnu_thumb1_case_";
    struct decoding *decoding = arm->decoding;
    const struct code_import *import = code_import_at(decoding->file, (uint64_t)target.number);
    const char *form =
        import && starts_with(import->name, prefix) ? import->name + strlen(prefix) : "";
    if (!is_one_of(form, "sqi uqi shi uhi si"))
        return false;
    uint8_t shift = form[1] == 'q' ? 0 : form[1] == 'h' ? 1 : 2;
    uint64_t table = shift == 2 ? (arm_program_counter(arm) + 2) & ~3ULL : arm_program_counter(arm);
    ADD_EFFECT(decoding, EFFECT_LOAD, NO_REGISTER, 4, .a = of_sum(ARM_SP, shift ? -8 : -4),
               .b = of_number(0));
    ADD_EFFECT(decoding, EFFECT_LOAD, SCRATCH, (uint8_t)(1 << shift), form[0] == 's',
               .a = of_address(table), .b = {.reg = 0, .shift = shift});
    ADD_EFFECT(decoding, EFFECT_FORGET, ARM_LR);
    ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
    ADD_EFFECT(decoding, EFFECT_JUMP, NO_REGISTER, .keeps_mode = true,
               .a = {(int64_t)table, SCRATCH, shift < 2, .placed = true}, .b = of_number(0));
    return true;
}

static void call(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    // The processor keeps the return address and a part of the status on the secure stack.
    enum { NON_SECURE_CALL_BYTES = 8 };
    bool direct = arm->rule == ARM_CALL || arm->rule == ARM_CALL_OTHER_MODE;
    struct operand target = direct ? branch_target(arm, arm->thumb == (arm->rule == ARM_CALL))
                                   : arm_operand(arm, arm->thumb ? 2 : 0);
    if (direct && decoding->fixup_count && call_switch_helper(arm, target))
        return;
    ADD_EFFECT(decoding, EFFECT_CALL, ARM_LR, .direct = direct, .a = target,
               .b = of_number(arm->rule == ARM_CALL_NON_SECURE ? NON_SECURE_CALL_BYTES : 0));
}

// Cortex-M's numbers for its special registers.
enum { MAIN_STACK = 8, PROCESS_STACK = 9, CONTROL = 20 };

static void read_special(struct arm_instruction *arm) {
    // The bit of CONTROL that selects the stack, and those of CPSR that hold the mode.
    enum { STACK_BIT = 2, MODE_BITS = 0x1F };
    unsigned special = arm->thumb ? arm_field(arm, 0, 8) : 0;
    bool has_mode = !special && (!arm->thumb || arm->decoding->file->variant) &&
                    !arm_field(arm, arm->thumb ? 20 : 22, 1);
    uint8_t kind = special == PROCESS_STACK         ? EFFECT_GET_PROCESS_STACK
                   : special == CONTROL || has_mode ? EFFECT_GET_STATUS
                                                    : EFFECT_FORGET;
    ADD_EFFECT(arm->decoding, kind, decoding_register(arm->decoding, 0),
               .a = of_number(has_mode ? MODE_BITS : STACK_BIT));
}

static void write_special(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    unsigned special = arm->thumb ? arm_field(arm, 0, 8) : 0;
    // In the other profiles, each mode has a stack pointer of its own.
    bool to_saved_status = arm_field(arm, arm->thumb ? 20 : 22, 1);
    bool sets_mode = !special && !to_saved_status && arm_field(arm, arm->thumb ? 8 : 16, 1);
    if (sets_mode || special == CONTROL)
        ADD_EFFECT(decoding, EFFECT_SET_STATUS, NO_REGISTER, .a = arm_operand(arm, 1));
    else if (special == PROCESS_STACK)
        decoding_add_gap(decoding, CODE_SETS_PROCESS_STACK);
    else if (special == MAIN_STACK)
        ADD_EFFECT(decoding, EFFECT_MOVE, ARM_SP, .a = arm_operand(arm, 1), .b = of_number(0));
    if (special < MAIN_STACK)
        ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
}

// A handler or a debugger may answer in any register that a callee need not keep.
static void supervisor_call(struct decoding *decoding) {
    static const uint8_t results[] = {0, 1, 2, 3, ARM_IP};
    for (size_t at = 0; at < LENGTH(results); at++)
        ADD_EFFECT(decoding, EFFECT_FORGET, results[at]);
    ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
    decoding->instruction.may_stop = true;
}

static void coprocessor(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    decoding_forget_results(decoding);
    bool may_be_custom = arm->thumb && arm_field(arm, 8, 4) < 8;
    if (may_be_custom || arm_field(arm, 12, 4) == ARM_PC)
        ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
    // The Custom Datapath Extension has these encodings too, with a result or a pair in one of
    // two fields.
    uint32_t results = may_be_custom ? 3U << arm_field(arm, 12, 4) | 3U << arm_field(arm, 0, 4) : 0;
    for (unsigned reg = 0; reg <= ARM_IP; reg++)
        if (results >> reg & 1)
            ADD_EFFECT(decoding, EFFECT_FORGET, (uint8_t)reg);
}

void arm_control(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    switch (arm->rule) {
    case ARM_BRANCH:
        if (arm->thumb && decoding_immediate(decoding, 1) < 14)
            decoding->instruction.condition =
                arm_condition((unsigned)decoding_immediate(decoding, 1));
        add_branch(arm);
        break;
    case ARM_LOOP_FOREVER:
        add_branch(arm);
        break;
    case ARM_BRANCH_IF_ZERO:
    case ARM_BRANCH_IF_NOT_ZERO:
        ADD_EFFECT(decoding, EFFECT_COMPARE, NO_REGISTER, .a = arm_operand(arm, 0),
                   .b = of_number(0));
        add_branch_if(arm, arm->rule == ARM_BRANCH_IF_ZERO ? IF_EQUAL : IF_NOT_EQUAL);
        break;
    case ARM_LOOP_START:
    case ARM_LOOP_END:
        ADD_EFFECT(decoding, EFFECT_FORGET, ARM_LR);
        add_branch_if(arm, IF_UNKNOWN);
        break;
    case ARM_BRANCH_TO_REGISTER:
        // BXAUT has its predicate first, and then the code that it checks.
        add_jump(decoding, arm_operand(arm, decoding->opcode->predicate_operand == 0 ? 3 : 0));
        break;
    case ARM_RETURN:
        add_jump(decoding, of_register(ARM_LR));
        break;
    case ARM_BRANCH_BY_TABLE:
        branch_by_table(arm);
        break;
    case ARM_HINT:
        decoding->instruction.is_padding = decoding_immediate(decoding, 0) == 0;
        // Only the M profile's disassembler knows the hints that sign the return address.
        if (arm->thumb && (decoding_immediate(decoding, 0) | 0x10) == 0x1D)
            ADD_EFFECT(decoding, EFFECT_FORGET, ARM_IP);
        break;
    case ARM_SUPERVISOR_CALL:
        supervisor_call(decoding);
        break;
    case ARM_TRAP:
    case ARM_EXCEPTION_RETURN:
        ADD_EFFECT(decoding, EFFECT_STOP);
        break;
    case ARM_CHANGE_MODE:
        decoding_add_gap(decoding, CODE_SETS_STACK);
        break;
    case ARM_READ_SPECIAL:
        read_special(arm);
        break;
    case ARM_WRITE_SPECIAL:
        write_special(arm);
        break;
    case ARM_COPROCESSOR:
        coprocessor(arm);
        break;
    default:
        call(arm);
    }
}
