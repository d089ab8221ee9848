// What Arm's relocations do to data and to instructions.
#include "arch/arm/machine/arm.h"

#include <elf.h>

// glibc's header lacks these, or has older names.
enum {
    THUMB_CALL = 10,
    BASE_RELATIVE = 25,
    SLOT_FROM_TABLE = 26,
    THUMB_JUMP11 = 102,
    THUMB_JUMP8 = 103,
    THUMB_LOWEST_BYTE = 132,
    THUMB_HIGHEST_BYTE = 135,
};

struct fixup_kind arm_fixup_kind(uint32_t type) {
    switch (type) {
    case R_ARM_NONE:
    case R_ARM_V4BX:
        return (struct fixup_kind){FIXUP_NONE};
    case R_ARM_ABS32:
    case R_ARM_TARGET1:
    case R_ARM_GLOB_DAT:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32};
    case R_ARM_JUMP_SLOT:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32, .lazy = true};
    case R_ARM_ABS16:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 16};
    case R_ARM_ABS8:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 8};
    case R_ARM_REL32:
        return (struct fixup_kind){FIXUP_RELATIVE, 32};
    case R_ARM_PREL31:
        return (struct fixup_kind){FIXUP_RELATIVE, 31};
    case R_ARM_GOTOFF:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32, .from_table = true};
    case BASE_RELATIVE:
        return (struct fixup_kind){FIXUP_RELATIVE, 32, .to_table = true};
    case SLOT_FROM_TABLE:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32, .to_slot = true, .from_table = true};
    case R_ARM_GOT_PREL:
        return (struct fixup_kind){FIXUP_RELATIVE, 32, .to_slot = true};
    case R_ARM_RELATIVE:
        return (struct fixup_kind){FIXUP_BASE, 32};
    case R_ARM_IRELATIVE:
        return (struct fixup_kind){FIXUP_IFUNC, 32};
    case R_ARM_COPY:
        return (struct fixup_kind){FIXUP_COPY};
    case R_ARM_MOVW_ABS_NC:
    case R_ARM_MOVT_ABS:
    case R_ARM_THM_MOVW_ABS_NC:
    case R_ARM_THM_MOVT_ABS:
    case THUMB_LOWEST_BYTE ... THUMB_HIGHEST_BYTE:
        return (struct fixup_kind){FIXUP_ABSOLUTE};
    case R_ARM_MOVW_PREL_NC:
    case R_ARM_MOVT_PREL:
    case R_ARM_THM_MOVW_PREL_NC:
    case R_ARM_THM_MOVT_PREL:
    case R_ARM_PC24:
    case R_ARM_PLT32:
    case R_ARM_CALL:
    case R_ARM_JUMP24:
    case THUMB_CALL:
    case R_ARM_THM_JUMP24:
    case R_ARM_THM_JUMP19:
    case THUMB_JUMP11:
    case THUMB_JUMP8:
    case R_ARM_THM_PC8:
    case R_ARM_THM_PC12:
    case R_ARM_THM_ALU_PREL_11_0:
    case R_ARM_PC13:
    case R_ARM_ALU_PC_G0:
    case R_ARM_LDRS_PC_G0:
    case R_ARM_LDC_PC_G0:
        return (struct fixup_kind){FIXUP_RELATIVE};
    default:
        return (struct fixup_kind){FIXUP_UNKNOWN};
    }
}

// The one fixup that changes the instruction's fields in a known way, or NULL.
static const struct fixup *field_fixup(const struct decoding *decoding) {
    const struct fixup *found = NULL;
    for (uint32_t at = 0; at < decoding->fixup_count; at++) {
        const struct fixup *fixup = &decoding->fixups[at];
        if (fixup->kind.role == FIXUP_NONE)
            continue;
        if (found || fixup->address != decoding->address || fixup->kind.bits ||
            (fixup->kind.role != FIXUP_ABSOLUTE && fixup->kind.role != FIXUP_RELATIVE))
            return NULL;
        found = fixup;
    }
    return found;
}

static bool is_half(uint32_t type) {
    return type >= R_ARM_MOVW_ABS_NC && type <= R_ARM_THM_MOVT_PREL;
}

static bool is_byte(uint32_t type) {
    return type >= THUMB_LOWEST_BYTE && type <= THUMB_HIGHEST_BYTE;
}

struct operand arm_immediate(struct arm_instruction *arm, int64_t encoded) {
    const struct fixup *fixup = field_fixup(arm->decoding);
    if (!fixup || !(is_half(fixup->type) || is_byte(fixup->type)))
        return of_number(encoded);
    arm->relocated = true;
    uint32_t value = (uint32_t)fixup->target;
    if (fixup->lacks_addend)
        value += (uint32_t)(int16_t)encoded;
    if (fixup->kind.role == FIXUP_RELATIVE)
        value -= (uint32_t)fixup->address;
    if (is_byte(fixup->type))
        return of_address(value >> 8 * (fixup->type - THUMB_LOWEST_BYTE) & 0xFF);
    // The numbers of the low halves are odd.
    return of_address(fixup->type % 2 ? value & 0xFFFF : value >> 16);
}

struct operand arm_relative(struct arm_instruction *arm, int64_t offset, bool aligned) {
    const struct fixup *fixup = field_fixup(arm->decoding);
    uint64_t from = arm_program_counter(arm) & (aligned ? ~(uint64_t)3 : UINT64_MAX);
    if (fixup && fixup->kind.role == FIXUP_RELATIVE && !is_half(fixup->type)) {
        arm->relocated = true;
        // This field has no sign, so its highest value stands for the usual addend.
        if (fixup->type == R_ARM_THM_PC8)
            offset = (offset + 4) % 1024 - 4;
        offset = fixup->lacks_addend ? offset : 0;
        from = fixup->target + (arm->thumb ? 4 : 8);
    }
    return of_address((uint32_t)(from + (uint64_t)offset));
}
