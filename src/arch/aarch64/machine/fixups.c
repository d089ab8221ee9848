// AArch64's relocations.
#include "arch/aarch64/machine/aarch64.h"

#include <elf.h>

// Newer than some versions of elf.h.
enum {
    PLT32 = 0x13a,
    GOTPCREL32 = 0x13b,
    AUTH_ABS64 = 0x244,
    AUTH_RELATIVE = 0x411,
    AUTH_GLOB_DAT = 0x412,
};

static enum aarch64_part part_of(uint32_t type) {
    switch (type) {
    case R_AARCH64_LD_PREL_LO19:
    case R_AARCH64_ADR_PREL_LO21:
    case R_AARCH64_TSTBR14:
    case R_AARCH64_CONDBR19:
    case R_AARCH64_JUMP26:
    case R_AARCH64_CALL26:
    case R_AARCH64_GOT_LD_PREL19:
        return PART_WHOLE;
    case R_AARCH64_ADR_PREL_PG_HI21:
    case R_AARCH64_ADR_PREL_PG_HI21_NC:
    case R_AARCH64_ADR_GOT_PAGE:
        return PART_PAGE;
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
    case R_AARCH64_LDST16_ABS_LO12_NC:
    case R_AARCH64_LDST32_ABS_LO12_NC:
    case R_AARCH64_LDST64_ABS_LO12_NC:
    case R_AARCH64_LDST128_ABS_LO12_NC:
    case R_AARCH64_LD64_GOT_LO12_NC:
        return PART_IN_PAGE;
    case R_AARCH64_MOVW_UABS_G0 ... R_AARCH64_MOVW_UABS_G3:
        return PART_HALFWORD;
    default:
        return PART_NONE;
    }
}

struct fixup_kind aarch64_fixup_kind(uint32_t type) {
    switch (type) {
    case R_AARCH64_NONE:
        return (struct fixup_kind){FIXUP_NONE};
    case R_AARCH64_ABS64:
    case R_AARCH64_GLOB_DAT:
    case AUTH_ABS64:
    case AUTH_GLOB_DAT:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 64};
    case R_AARCH64_JUMP_SLOT:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 64, .lazy = true};
    case R_AARCH64_ABS32:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32};
    case R_AARCH64_ABS16:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 16};
    case R_AARCH64_PREL64:
        return (struct fixup_kind){FIXUP_RELATIVE, 64};
    case R_AARCH64_PREL32:
    case PLT32:
        return (struct fixup_kind){FIXUP_RELATIVE, 32};
    case R_AARCH64_PREL16:
        return (struct fixup_kind){FIXUP_RELATIVE, 16};
    case GOTPCREL32:
        return (struct fixup_kind){FIXUP_RELATIVE, 32, .to_slot = true};
    case R_AARCH64_RELATIVE:
    case AUTH_RELATIVE:
        return (struct fixup_kind){FIXUP_BASE, 64};
    case R_AARCH64_IRELATIVE:
        return (struct fixup_kind){FIXUP_IFUNC, 64};
    case R_AARCH64_COPY:
        return (struct fixup_kind){FIXUP_COPY};
    case R_AARCH64_TLSDESC:
        return (struct fixup_kind){FIXUP_TLS_DESCRIPTOR, 64};
    case R_AARCH64_TLSDESC_CALL:
        return (struct fixup_kind){FIXUP_TLS_DESCRIPTOR};
    case R_AARCH64_TLS_DTPMOD:
    case R_AARCH64_TLS_DTPREL:
    case R_AARCH64_TLS_TPREL:
        return (struct fixup_kind){FIXUP_UNKNOWN, 64};
    case R_AARCH64_GOT_LD_PREL19:
    case R_AARCH64_ADR_GOT_PAGE:
        return (struct fixup_kind){FIXUP_RELATIVE, .to_slot = true};
    case R_AARCH64_LD64_GOT_LO12_NC:
    case R_AARCH64_LD64_GOTPAGE_LO15:
        return (struct fixup_kind){FIXUP_ABSOLUTE, .to_slot = true};
    default:
        break;
    }
    enum aarch64_part part = part_of(type);
    if (part == PART_NONE)
        return (struct fixup_kind){FIXUP_UNKNOWN};
    return (struct fixup_kind){part == PART_WHOLE || part == PART_PAGE ? FIXUP_RELATIVE
                                                                       : FIXUP_ABSOLUTE};
}

bool aarch64_is_from_table_page(const struct fixup *fixup) {
    return fixup && fixup->type == R_AARCH64_LD64_GOTPAGE_LO15 && fixup->kind.role != FIXUP_UNKNOWN;
}

bool aarch64_link(const struct decoding *decoding, enum aarch64_part part, struct operand *value) {
    const struct fixup *fixup = aarch64_fixup(decoding);
    if (!fixup)
        return true;
    if (part == PART_NONE || part != part_of(fixup->type) || fixup->lacks_addend ||
        fixup->kind.role == FIXUP_UNKNOWN)
        return false;
    uint64_t target = fixup->target;
    if (part == PART_PAGE)
        target &= ~(uint64_t)0xfff;
    else if (part == PART_IN_PAGE)
        target &= 0xfff;
    else if (part == PART_HALFWORD) // each but the last has a checked and an unchecked type
        target = target >> (fixup->type - R_AARCH64_MOVW_UABS_G0) / 2 * 16 & 0xffff;
    *value = of_address(target);
    return true;
}
