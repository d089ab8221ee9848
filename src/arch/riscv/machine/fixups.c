// RISC-V's relocations. An object is followed as it is, before the linker shortens any of its code.
#include "arch/riscv/machine/riscv.h"

#include <elf.h>

// Newer than some versions of elf.h.
enum { TLSDESC = 12, GOT32_PCREL = 41, PLT32 = 59, SET_ULEB128, SUB_ULEB128, TLSDESC_CALL = 65 };

static struct fixup_kind fixup_kind(uint32_t type, uint8_t word_bits) {
    static const struct fixup_kind kinds[] = {
        [R_RISCV_NONE] = {FIXUP_NONE},
        [R_RISCV_ALIGN] = {FIXUP_NONE},
        [R_RISCV_RELAX] = {FIXUP_NONE},
        [R_RISCV_TPREL_ADD] = {FIXUP_NONE},
        [R_RISCV_COPY] = {FIXUP_COPY},
        [R_RISCV_32] = {FIXUP_ABSOLUTE, 32},
        [R_RISCV_64] = {FIXUP_ABSOLUTE, 64},
        [R_RISCV_SET6] = {FIXUP_ABSOLUTE, 6},
        [R_RISCV_SET8] = {FIXUP_ABSOLUTE, 8},
        [R_RISCV_SET16] = {FIXUP_ABSOLUTE, 16},
        [R_RISCV_SET32] = {FIXUP_ABSOLUTE, 32},
        [SET_ULEB128] = {FIXUP_ABSOLUTE, 255},
        [R_RISCV_ADD8] = {FIXUP_ADDED, 8},
        [R_RISCV_ADD16] = {FIXUP_ADDED, 16},
        [R_RISCV_ADD32] = {FIXUP_ADDED, 32},
        [R_RISCV_ADD64] = {FIXUP_ADDED, 64},
        [R_RISCV_SUB6] = {FIXUP_SUBTRACTED, 6},
        [R_RISCV_SUB8] = {FIXUP_SUBTRACTED, 8},
        [R_RISCV_SUB16] = {FIXUP_SUBTRACTED, 16},
        [R_RISCV_SUB32] = {FIXUP_SUBTRACTED, 32},
        [R_RISCV_SUB64] = {FIXUP_SUBTRACTED, 64},
        [SUB_ULEB128] = {FIXUP_SUBTRACTED, 255},
        [R_RISCV_32_PCREL] = {FIXUP_RELATIVE, 32},
        [PLT32] = {FIXUP_RELATIVE, 32},
        [GOT32_PCREL] = {FIXUP_RELATIVE, 32, .to_slot = true},
        [R_RISCV_TLS_DTPMOD32] = {FIXUP_UNKNOWN, 32},
        [R_RISCV_TLS_DTPREL32] = {FIXUP_UNKNOWN, 32},
        [R_RISCV_TLS_TPREL32] = {FIXUP_UNKNOWN, 32},
        [R_RISCV_TLS_DTPMOD64] = {FIXUP_UNKNOWN, 64},
        [R_RISCV_TLS_DTPREL64] = {FIXUP_UNKNOWN, 64},
        [R_RISCV_TLS_TPREL64] = {FIXUP_UNKNOWN, 64},
        [R_RISCV_BRANCH] = {FIXUP_RELATIVE},
        [R_RISCV_JAL] = {FIXUP_RELATIVE},
        [R_RISCV_RVC_BRANCH] = {FIXUP_RELATIVE},
        [R_RISCV_RVC_JUMP] = {FIXUP_RELATIVE},
        [R_RISCV_CALL] = {FIXUP_RELATIVE},
        [R_RISCV_CALL_PLT] = {FIXUP_RELATIVE},
        [R_RISCV_PCREL_HI20] = {FIXUP_RELATIVE},
        [R_RISCV_GOT_HI20] = {FIXUP_RELATIVE, .to_slot = true},
        [R_RISCV_PCREL_LO12_I] = {FIXUP_RELATIVE},
        [R_RISCV_PCREL_LO12_S] = {FIXUP_RELATIVE},
        [R_RISCV_HI20] = {FIXUP_ABSOLUTE},
        [R_RISCV_LO12_I] = {FIXUP_ABSOLUTE},
        [R_RISCV_LO12_S] = {FIXUP_ABSOLUTE},
        [TLSDESC_CALL] = {FIXUP_TLS_DESCRIPTOR},
    };
    switch (type) {
    case R_RISCV_RELATIVE:
        return (struct fixup_kind){FIXUP_BASE, word_bits};
    case R_RISCV_JUMP_SLOT:
        return (struct fixup_kind){FIXUP_ABSOLUTE, word_bits, .lazy = true};
    case R_RISCV_IRELATIVE:
        return (struct fixup_kind){FIXUP_IFUNC, word_bits};
    case TLSDESC:
        return (struct fixup_kind){FIXUP_TLS_DESCRIPTOR, word_bits};
    default:
        return type < LENGTH(kinds) ? kinds[type] : (struct fixup_kind){FIXUP_UNKNOWN};
    }
}

struct fixup_kind riscv32_fixup_kind(uint32_t type) {
    return fixup_kind(type, 32);
}

struct fixup_kind riscv64_fixup_kind(uint32_t type) {
    return fixup_kind(type, 64);
}

static enum riscv_part part_of(const struct fixup *fixup) {
    if (fixup->kind.role == FIXUP_UNKNOWN || fixup->lacks_addend)
        return PART_NONE;
    switch (fixup->type) {
    case R_RISCV_BRANCH:
    case R_RISCV_JAL:
    case R_RISCV_RVC_BRANCH:
    case R_RISCV_RVC_JUMP:
        return PART_TARGET;
    case R_RISCV_CALL:
    case R_RISCV_CALL_PLT:
        return PART_CALL;
    case R_RISCV_HI20:
        return PART_HIGH;
    case R_RISCV_PCREL_HI20:
    case R_RISCV_GOT_HI20:
        return PART_RELATIVE_HIGH;
    case R_RISCV_LO12_I:
    case R_RISCV_LO12_S:
    case R_RISCV_PCREL_LO12_I:
    case R_RISCV_PCREL_LO12_S:
        return PART_LOW;
    default:
        return PART_NONE;
    }
}

// Twelve bits, extended with their sign.
static uint64_t low_part(uint64_t value) {
    return ((value & 0xfff) ^ 0x800) - 0x800;
}

// The low part of a distance names the AUIPC that has the high part.
static const struct fixup *high_fixup(const struct code_file *file, const struct fixup *low) {
    const struct code_section *section = code_section_at(file, low->target);
    if (!section)
        return NULL;
    uint32_t count = 0;
    const struct fixup *high = code_fixups(file, section, low->target, 1, &count);
    return count && part_of(high) == PART_RELATIVE_HIGH ? high : NULL;
}

bool riscv_link(const struct decoding *decoding, enum riscv_part part, struct operand *value) {
    if (!decoding->fixup_count)
        return true;
    const struct fixup *fixup = decoding->fixups;
    if (part == PART_NONE || part != part_of(fixup))
        return false;
    if (part == PART_LOW && fixup->kind.role == FIXUP_RELATIVE &&
        !(fixup = high_fixup(decoding->file, fixup)))
        return false;
    uint64_t low =
        low_part(fixup->target - (fixup->kind.role == FIXUP_RELATIVE ? fixup->address : 0));
    if (part == PART_LOW)
        *value = of_address(low);
    else
        *value =
            of_address(fixup->target - (part == PART_HIGH || part == PART_RELATIVE_HIGH ? low : 0));
    return true;
}
