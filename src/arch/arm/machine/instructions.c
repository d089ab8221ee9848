// Arm and Thumb, little-endian, in all three profiles.
#include "arch/arm/machine/arm.h"

#include <elf.h>

// Armv8 dropped some of Armv7's instructions.
enum { THUMB_M, THUMB_V8, THUMB_V7, ARM_V8, ARM_V7 };

static bool read_instruction(struct decoding *decoding, bool thumb) {
    if (!thumb)
        return decoding_read(decoding, ARM_V8) || decoding_read(decoding, ARM_V7);
    bool classic = decoding->file->variant;
    return (!classic && decoding_read(decoding, THUMB_M)) || decoding_read(decoding, THUMB_V8) ||
           decoding_read(decoding, THUMB_V7) || (classic && decoding_read(decoding, THUMB_M));
}

static uint32_t halfword(const struct decoding *decoding, size_t offset) {
    uint16_t value = 0;
    if (offset + sizeof value <= decoding->bytes.length)
        memcpy(&value, decoding->bytes.bytes + offset, sizeof value);
    return value;
}

// LLVM never sees an IT. Each of its disassemblers would keep a state of its own, and a block may
// need more than one of them.
static bool start_block(struct decoding *decoding) {
    uint32_t bits = halfword(decoding, 0);
    if (bits >> 8 != 0xBF || !(bits & 0xF))
        return false;
    decoding->instruction.size = 2;
    decoding->instruction.governed = (uint8_t)(4 - __builtin_ctz(bits));
    decoding->decoders->governing = (struct governing){decoding->code_address + 2, bits & 0xFF};
    return true;
}

// The state is the processor's own: a condition, then a bit for each further instruction, then a 1.
static void continue_block(struct decoding *decoding, struct governing block) {
    if (!block.state || block.code_address != decoding->code_address)
        return;
    decoding->instruction.condition = arm_condition(block.state >> 4);
    if (block.state & 7)
        decoding->decoders->governing =
            (struct governing){block.code_address + decoding->raw.size,
                               (block.state & 0xE0) | (block.state << 1 & 0x1F)};
    // Here the short instructions leave the flags alone.
    if (decoding->raw.size == 2 && decoding->opcode->optional_result >= 0)
        decoding->raw.operands[decoding->opcode->optional_result].value = 0;
}

static bool is_changed_by_linker(const struct decoding *decoding) {
    for (uint32_t at = 0; at < decoding->fixup_count; at++)
        if (decoding->fixups[at].kind.role != FIXUP_NONE)
            return true;
    return false;
}

// What the instruction writes stays the same, but no value or address can be trusted.
static void forget_values(struct decoding *decoding) {
    for (unsigned at = 0; at < decoding->instruction.effect_count; at++) {
        struct effect *effect = &decoding->effects[at];
        if (effect->kind == EFFECT_STORE)
            *effect = (struct effect){EFFECT_STORE, NO_REGISTER, .a = of_register(effect->a.reg),
                                      .b = of_number(0)};
        else if (effect->kind == EFFECT_COMPARE || effect->kind == EFFECT_TEST_ZERO ||
                 (effect->kind == EFFECT_LOAD && effect->reg == NO_REGISTER))
            effect->kind = EFFECT_FORGET_FLAGS;
        else if (effect->kind <= EFFECT_LOAD)
            effect->kind = EFFECT_FORGET;
        else if (effect->kind == EFFECT_JUMP || effect->kind == EFFECT_CALL)
            *effect = (struct effect){EFFECT_GAP, .a = of_number(CODE_BRANCH)};
    }
}

// What any other instruction does by writing it is unpredictable.
static bool may_write_program_counter(const struct arm_instruction *arm) {
    if (arm->rule < ARM_COMPARE)
        return !arm->thumb || arm->decoding->raw.size == 2;
    return (arm->rule == ARM_SINGLE && arm->bytes == 4) || arm->rule == ARM_MULTIPLE ||
           arm->rule == ARM_BRANCH_BY_TABLE;
}

// Turns a write to the program counter into a jump, after all that else the instruction does.
static void add_jump_for_result(const struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    struct effect *write = NULL;
    bool understood = may_write_program_counter(arm);
    for (unsigned at = 0; at < decoding->instruction.effect_count; at++) {
        struct effect *effect = &decoding->effects[at];
        if (effect->kind > EFFECT_LOAD || effect->reg != ARM_PC) {
            understood &= !write || effect->b.reg != SECOND_SCRATCH;
            continue;
        }
        understood &= !write && effect->kind != EFFECT_FORGET;
        write = effect;
        write->reg = SECOND_SCRATCH;
    }
    if (write && understood) {
        ADD_EFFECT(decoding, EFFECT_JUMP, NO_REGISTER,
                   .keeps_mode = arm->thumb && write->kind != EFFECT_LOAD,
                   .direct = write->direct && write->b.reg == NO_REGISTER,
                   .a = of_register(SECOND_SCRATCH), .b = of_number(0));
    } else if (write) {
        decoding_add_gap(decoding, CODE_BRANCH);
        ADD_EFFECT(decoding, EFFECT_STOP);
    }
}

static bool decode(struct decoding *decoding) {
    bool thumb = decoding->code_address & 1;
    struct governing block = decoding->decoders->governing;
    decoding->decoders->governing.state = 0;
    if (thumb && start_block(decoding))
        return true;
    enum { FIRST_LONG = 0xE800 };
    decoding->expected_size = thumb && halfword(decoding, 0) < FIRST_LONG ? 2 : 4;
    if ((!thumb && decoding->address % 4) || !read_instruction(decoding, thumb))
        return false;
    uint32_t first = halfword(decoding, 0), second = halfword(decoding, 2);
    struct arm_instruction arm = {decoding,
                                  decoding->rule & ARM_RULE_MASK,
                                  decoding->rule,
                                  !thumb                    ? second << 16 | first
                                  : decoding->raw.size == 4 ? first << 16 | second
                                                            : first,
                                  (uint8_t)(decoding->rule >> ARM_BYTES_SHIFT),
                                  thumb};
    if (thumb)
        continue_block(decoding, block);
    else
        decoding->instruction.condition = arm_condition(arm_field(&arm, 28, 4));
    // Before there was a NOP, these moves served as one.
    enum { THUMB_IDLE_MOVE = 0x46C0, ARM_IDLE_MOVE = 0x01A00000 };
    if (thumb ? arm.bits == THUMB_IDLE_MOVE : arm_field(&arm, 0, 28) == ARM_IDLE_MOVE)
        decoding->instruction.is_padding = true;
    else if (arm.rule >= ARM_BRANCH)
        arm_control(&arm);
    else if (arm.rule >= ARM_SINGLE)
        arm_access(&arm);
    else if (arm.rule >= ARM_MOVE)
        arm_compute(&arm);
    else if (arm.rule == ARM_REGISTERS)
        decoding_forget_results(decoding);
    else
        decoding_describe(decoding);
    if (!arm.relocated && is_changed_by_linker(decoding))
        forget_values(decoding);
    add_jump_for_result(&arm);
    return true;
}

#define V8_FEATURES "+neon,+crypto,+fullfp16,+fp16fml,+dotprod,+bf16,+i8mm,+sb"
#define V7_FEATURES "+neon,+vfp4,+mp,+virtualization,+trustzone"

const struct instruction_set arm_instructions = {
    .machine = EM_ARM,
    .word_bytes = 4,
    .mode_mask = 1,
    .stack_alignment = 8,
    .multiarch = "arm-linux-gnueabihf",
    .registers = "R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 R10 R11 R12 SP LR PC",
    .flags = "CPSR",
    .stack_pointer = ARM_SP,
    .frame_pointer = 11,
    .result = 0,
    .link = ARM_LR,
    .preserved = 0x0FF0 | 1U << ARM_SP,
    .argument_count = 4,
    .arguments = {0, 1, 2, 3},
    .parts = "__gnu_thumb1_case_ _call_via_ _interwork_call_via_ __llvm_slsblr_thunk_",
    .disassemblers =
        {
            [THUMB_M] = {"thumbv8.1m.main-none-eabi", NULL,
                         "+mve.fp,+fp-armv8,+pacbti,+lob,+8msecext,+dsp,+ras"},
            [THUMB_V8] = {"thumbv8.6a-none-eabi", NULL, V8_FEATURES},
            [THUMB_V7] = {"thumbv7a-none-eabi", NULL, V7_FEATURES},
            [ARM_V8] = {"armv8.6a-none-eabi", NULL, V8_FEATURES},
            [ARM_V7] = {"armv7a-none-eabi", NULL, V7_FEATURES},
        },
    .read_variant = arm_read_variant,
    .exceptions = &cortex_m_exceptions,
    .decode = decode,
    .classify = arm_classify,
    .fixup_kind = arm_fixup_kind,
};
