// The effects of loads and stores.
#include "arch/arm/machine/arm.h"

struct addressing {
    uint8_t base;
    struct operand offset;
    bool offset_first, writes_back;
};

// Memory that is accessed as a run of equal pieces. A piece's register may be NO_REGISTER.
struct pieces {
    uint8_t registers[16];
    uint8_t count, bytes;
};

static struct pieces one_piece(unsigned bytes) {
    return (struct pieces){{NO_REGISTER}, 1, bytes <= UINT8_MAX ? (uint8_t)bytes : 0};
}

static void move_base(struct decoding *decoding, uint8_t base, struct operand step) {
    ADD_EFFECT(decoding, EFFECT_ADD, base, .a = of_register(base), .b = step);
}

// The pieces start at start + index. A load must not spoil its own address while pieces remain.
static void add_pieces(struct arm_instruction *arm, struct operand start, struct operand index,
                       const struct pieces *pieces) {
    for (unsigned at = 0; at < pieces->count; at++, start.number += pieces->bytes) {
        uint8_t reg = pieces->registers[at];
        bool stores = arm->details & ARM_STORES;
        ADD_EFFECT(arm->decoding, stores ? EFFECT_STORE : EFFECT_LOAD,
                   stores && reg == ARM_PC ? NO_REGISTER : reg, pieces->bytes,
                   .is_signed = arm->details & ARM_SIGNED, .direct = start.placed, .a = start,
                   .b = index);
    }
}

static bool loads_register(const struct arm_instruction *arm, const struct pieces *pieces,
                           uint8_t reg) {
    return !(arm->details & ARM_STORES) && reg != NO_REGISTER &&
           memchr(pieces->registers, reg, pieces->count);
}

// Accesses the pieces at `offset` from the base, and moves the base by `step`, if there is one. The
// stack pointer moves before a push and after a pop, so that the memory is never below it.
static void transfer(struct arm_instruction *arm, uint8_t base, struct operand offset,
                     const struct operand *step, const struct pieces *pieces) {
    struct decoding *decoding = arm->decoding;
    if (base == ARM_PC && offset.reg == NO_REGISTER && !offset.placed) {
        add_pieces(arm, arm_relative(arm, offset.number, true), of_number(0), pieces);
    } else if (step && step->reg == NO_REGISTER && step->number < 0 &&
               !memchr(pieces->registers, base, pieces->count) && offset.reg == NO_REGISTER) {
        move_base(decoding, base, *step);
        add_pieces(arm, of_sum(base, offset.number - step->number), of_number(0), pieces);
        return;
    } else if (pieces->count > 1 &&
               (loads_register(arm, pieces, base) || loads_register(arm, pieces, offset.reg))) {
        ADD_EFFECT(decoding, EFFECT_ADD, SCRATCH, .a = arm_read(arm, base), .b = offset);
        add_pieces(arm, of_register(SCRATCH), of_number(0), pieces);
    } else {
        add_pieces(arm, arm_read(arm, base), offset, pieces);
    }
    if (!step)
        return;
    if (base == ARM_PC || loads_register(arm, pieces, base) ||
        loads_register(arm, pieces, step->reg))
        ADD_EFFECT(decoding, EFFECT_FORGET, base);
    else
        move_base(decoding, base, *step);
}

static void access(struct arm_instruction *arm, struct addressing addressing,
                   struct pieces pieces) {
    transfer(arm, addressing.base, addressing.offset_first ? addressing.offset : of_number(0),
             addressing.writes_back ? &addressing.offset : NULL, &pieces);
}

// For all the encodings that have the bits P, U and W, and a base, in the same places.
static struct addressing encoded_addressing(struct arm_instruction *arm, struct operand offset) {
    if (!arm_field(arm, 23, 1) && offset.reg == NO_REGISTER && !offset.placed) {
        offset.number = -offset.number;
    } else if (!arm_field(arm, 23, 1)) {
        ADD_EFFECT(arm->decoding, EFFECT_SUBTRACT, SECOND_SCRATCH, .a = of_number(0), .b = offset);
        offset = of_register(SECOND_SCRATCH);
    }
    return (struct addressing){(uint8_t)arm_field(arm, 16, 4), offset, arm_field(arm, 24, 1),
                               arm_field(arm, 21, 1)};
}

static struct addressing named_addressing(const struct arm_instruction *arm, uint8_t base,
                                          struct operand offset) {
    return (struct addressing){base, offset, !(arm->details & ARM_POST_INDEXED),
                               arm->details & (ARM_PRE_INDEXED | ARM_POST_INDEXED)};
}

static struct pieces single_pieces(const struct arm_instruction *arm, uint8_t first,
                                   uint8_t second) {
    return arm->bytes == 8 ? (struct pieces){{first, second}, 2, 4}
                           : (struct pieces){{first}, 1, arm->bytes};
}

static void single_in_arm_mode(struct arm_instruction *arm) {
    uint8_t reg = (uint8_t)arm_field(arm, 12, 4), index = (uint8_t)arm_field(arm, 0, 4);
    struct operand offset;
    if (!arm_field(arm, 26, 1)) // halfwords, signed bytes and pairs
        offset = arm_field(arm, 22, 1) ? of_number(arm_field(arm, 8, 4) << 4 | index)
                                       : arm_shifted(arm, index, ARM_LSL, 0);
    else if (arm_field(arm, 25, 1))
        offset = arm_shifted(arm, index, arm_field(arm, 5, 2), arm_field(arm, 7, 5));
    else
        offset = of_number(arm_field(arm, 0, 12));
    struct addressing addressing = encoded_addressing(arm, offset);
    addressing.writes_back |= !addressing.offset_first;
    access(arm, addressing, single_pieces(arm, reg, (reg + 1) % 16));
}

static void single_in_thumb(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    bool writes_back = arm->details & (ARM_PRE_INDEXED | ARM_POST_INDEXED);
    unsigned first = writes_back && arm->details & ARM_STORES;
    unsigned at = (arm->bytes == 8 ? 2 : 1) + writes_back;
    uint8_t base = ARM_PC;
    struct operand offset = of_number(arm_offset(decoding, at));
    if (decoding->raw.operands[at].is_register) {
        base = decoding_register(decoding, at++);
        unsigned shift = at + 1 < arm_sources_end(decoding) ? arm_field(arm, 4, 2) : 0;
        offset =
            decoding->raw.operands[at].is_register
                ? arm_shifted(arm, decoding_register(decoding, at), ARM_LSL, shift)
                : of_number(arm_offset(decoding, at) * (decoding->raw.size == 2 ? arm->bytes : 1));
    }
    access(arm, named_addressing(arm, base, offset),
           single_pieces(arm, decoding_register(decoding, first),
                         decoding_register(decoding, first + 1)));
}

static void multiple(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    uint32_t list = 0;
    for (unsigned at = decoding->opcode->fixed_count - 1; at < decoding->raw.operand_count; at++)
        list |= decoding_registers(decoding, at);
    bool stores = arm->details & ARM_STORES;
    if (arm->details & ARM_BANKED && !stores && list >> ARM_PC) {
        arm->rule = ARM_EXCEPTION_RETURN;
        arm_control(arm);
        return;
    }
    struct pieces pieces = {.bytes = 4};
    for (unsigned reg = 0; reg <= ARM_PC; reg++) {
        // Which of r8 to r12 are User mode's own depends on the current mode.
        bool banked = arm->details & ARM_BANKED && reg >= 8;
        if (list >> reg & 1)
            pieces.registers[pieces.count++] = banked ? NO_REGISTER : (uint8_t)reg;
    }
    uint8_t base = decoding->opcode->predicate_operand ? decoding_register(decoding, 0) : ARM_SP;
    // The short load writes back unless it loads its base.
    bool writes_back =
        arm->details & ARM_POST_INDEXED || (decoding->raw.size == 2 && !(list >> base & 1));
    int64_t size = 4 * (int64_t)pieces.count, early = arm->details & ARM_STEPS_FIRST ? 4 : 0;
    struct operand step = of_number(arm->details & ARM_DESCENDS ? -size : size);
    transfer(arm, base, of_number(arm->details & ARM_DESCENDS ? 4 - early - size : early),
             writes_back ? &step : NULL, &pieces);
    for (uint8_t reg = 8; arm->details & ARM_BANKED && !stores && reg <= ARM_IP; reg++)
        if (list >> reg & 1)
            ADD_EFFECT(decoding, EFFECT_FORGET, reg);
}

// An exclusive store may fail, so no value is followed.
static void ordered(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    unsigned last = arm_sources_end(decoding) - 1;
    int64_t offset =
        decoding->raw.operands[last].is_register ? 0 : 4 * decoding_immediate(decoding, last--);
    access(arm, named_addressing(arm, decoding_register(decoding, last), of_number(offset)),
           one_piece(arm->bytes));
    decoding_forget_results(decoding);
}

static unsigned neon_bytes(const struct arm_instruction *arm) {
    static const uint8_t registers_by_type[16] = {4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2};
    if (!arm_field(arm, 23, 1))
        return 8 * registers_by_type[arm_field(arm, 8, 4)];
    bool to_all_lanes = arm_field(arm, 10, 2) == 3;
    unsigned element = to_all_lanes ? MIN_OF(arm_field(arm, 6, 2), 2U) : arm_field(arm, 10, 2);
    return (arm_field(arm, 8, 2) + 1) << element;
}

static void neon(struct arm_instruction *arm) {
    // These two numbers are no registers here.
    enum { BY_SIZE = 13, NOT_AT_ALL = 15 };
    uint8_t step = (uint8_t)arm_field(arm, 0, 4);
    unsigned bytes = neon_bytes(arm);
    access(arm,
           (struct addressing){(uint8_t)arm_field(arm, 16, 4),
                               step == BY_SIZE ? of_number(bytes) : of_register(step), false,
                               step != NOT_AT_ALL},
           one_piece(bytes));
}

static void vector(struct arm_instruction *arm) {
    struct decoding *decoding = arm->decoding;
    unsigned at = decoding->opcode->result_count;
    while (at < decoding->raw.operand_count && decoding_register(decoding, at) == NO_REGISTER)
        at++;
    uint8_t base = decoding_register(decoding, at);
    bool interleaves = arm->bytes > 16;
    if (base != NO_REGISTER && (interleaves || !decoding->raw.operands[at + 1].is_register)) {
        struct operand offset = of_number(interleaves ? 0 : arm_offset(decoding, at + 1));
        if (interleaves && arm->details & ARM_POST_INDEXED)
            offset.number = arm->bytes;
        access(arm, named_addressing(arm, base, offset), one_piece(arm->bytes));
        return;
    }
    // Each lane has an address, or an offset, of its own.
    struct pieces lanes = one_piece(0);
    ADD_EFFECT(decoding, EFFECT_FORGET, SCRATCH);
    add_pieces(arm, arm_read(arm, base), of_register(SCRATCH), &lanes);
}

void arm_access(struct arm_instruction *arm) {
    unsigned count = arm_field(arm, 0, 8);
    uint8_t base = (uint8_t)arm_field(arm, 16, 4);
    switch (arm->rule) {
    case ARM_SINGLE:
        (arm->thumb ? single_in_thumb : single_in_arm_mode)(arm);
        break;
    case ARM_MULTIPLE:
        multiple(arm);
        break;
    case ARM_ORDERED:
        ordered(arm);
        break;
    case ARM_COPROCESSOR_MEMORY: {
        // The Custom Datapath Extension has the same encodings, and leaves the base alone.
        struct addressing addressing = encoded_addressing(arm, of_number(4 * (int64_t)count));
        addressing.writes_back = false;
        access(arm, addressing, one_piece(0));
        if (arm_field(arm, 21, 1))
            ADD_EFFECT(arm->decoding, EFFECT_FORGET, base);
        break;
    }
    case ARM_FLOAT_MEMORY:
        access(arm, encoded_addressing(arm, of_number((int64_t)count * MIN_OF(arm->bytes, 4))),
               one_piece(arm->bytes));
        break;
    case ARM_FLOAT_MULTIPLE:
        access(arm, encoded_addressing(arm, of_number(4 * (int64_t)count)), one_piece(4 * count));
        break;
    case ARM_LAZY_STATE:
        access(arm, (struct addressing){base, of_number(0)}, one_piece(arm->bytes));
        break;
    case ARM_NEON_MEMORY:
        neon(arm);
        break;
    default:
        vector(arm);
    }
}
