// What the files of RISC-V's instruction sets share.
#pragma once

#include "machine/decoder.h"

// The zero register has no number, so each is 1 less than in the encodings.
enum { RA, SP, GP, TP, T0, T1, T2, S0, S1, A0, A1, S2 = 17, T3 = 27 };

// What an instruction's bytes alone do not tell, since some extensions share encodings.
enum riscv_variant {
    RISCV_COMPRESSED_DOUBLES = 1, // Zcd
    RISCV_COMPRESSED_FLOATS = 2,  // Zcf
    RISCV_PUSHES = 4,             // Zcmp and Zcmt, in some of Zcd's encodings
    RISCV_FLOATS_IN_INTEGERS = 8, // Zfinx
};

uint32_t riscv_read_variant(const struct code_file *file);

struct fixup_kind riscv32_fixup_kind(uint32_t type);
struct fixup_kind riscv64_fixup_kind(uint32_t type);

// The part of an address that an instruction's immediate holds.
enum riscv_part {
    PART_NONE,
    PART_TARGET,        // of a branch or a jump
    PART_CALL,          // the target of an AUIPC and the JALR after it
    PART_HIGH,          // what LUI yields
    PART_RELATIVE_HIGH, // what AUIPC yields
    PART_LOW,
};

// Replaces `value` if the linker fills the immediate in. False when it is not known with what.
bool riscv_link(const struct decoding *decoding, enum riscv_part part, struct operand *value);

// Zcmp's push and pops.
void riscv_push(struct decoding *decoding);
void riscv_pop(struct decoding *decoding);
// Adds the effects of a call of __riscv_save_N, or of a jump to __riscv_restore_N, where the file
// does not hold them. False for any other transfer.
bool riscv_use_library_routine(struct decoding *decoding, uint64_t target, uint8_t link);
