// What the files of AArch64's instruction set share.
#pragma once

#include "machine/decoder.h"

// The numbers are those of the encodings, in which 31 is the stack pointer or else zero.
enum { X0, X1, X16 = 16, X18 = 18, FP = 29, LR, SP };

// That of the instruction, or of one after it.
static inline uint32_t aarch64_word(const struct decoding *decoding, unsigned index) {
    uint32_t word = 0;
    for (unsigned i = 0; i < 4 && 4 * index + i < decoding->bytes.length; i++)
        word |= (uint32_t)(unsigned char)decoding->bytes.bytes[4 * index + i] << 8 * i;
    return word;
}

// For the three bits that say how a register is extended: UXTB to UXTX, then SXTB to SXTX.
static inline struct operand aarch64_extended(uint8_t reg, unsigned extension, unsigned shift) {
    if (reg == NO_REGISTER)
        return of_number(0);
    bool is_whole = (extension & 3) == 3;
    return (struct operand){.reg = reg,
                            .shift = (uint8_t)shift,
                            .bytes = is_whole ? 0 : (uint8_t)(1 << (extension & 3)),
                            .is_signed = !is_whole && extension & 4};
}

struct fixup_kind aarch64_fixup_kind(uint32_t type);

// The part of an address that an instruction's immediate holds.
enum aarch64_part { PART_NONE, PART_WHOLE, PART_PAGE, PART_IN_PAGE, PART_HALFWORD };

// NULL when the linker leaves the instruction as it is.
static inline const struct fixup *aarch64_fixup(const struct decoding *decoding) {
    return decoding->fixup_count ? decoding->fixups : NULL;
}

// Replaces `value` if the linker fills the immediate in. False when it is not known with what.
bool aarch64_link(const struct decoding *decoding, enum aarch64_part part, struct operand *value);
// Whether the fixup gives the place of a slot as a distance from the GOT's page.
bool aarch64_is_from_table_page(const struct fixup *fixup);

// False when the instruction is not in the group of loads and stores.
bool aarch64_decode_access(struct decoding *decoding);

// For loads and stores of SVE and SME. The rule is 0 for any other opcode.
uint32_t aarch64_classify_scalable_access(const struct bridge_opcode *opcode);
void aarch64_decode_scalable_access(struct decoding *decoding, uint32_t rule);
