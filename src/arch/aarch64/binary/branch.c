// Every instruction is one word, so the few that branch are told without a decoder.
#include "binary/arch.h"

#include "arch/aarch64/instructions.h"

bool branch_decoder_create(LLVMDisasmContextRef *decoder) {
    *decoder = NULL;
    return true;
}

static struct branch direct(bool call, int64_t words) {
    return (struct branch){INSTRUCTION_BYTES, BRANCH_DIRECT, call, (words - 1) * INSTRUCTION_BYTES};
}

struct branch branch_decode(LLVMDisasmContextRef decoder, const unsigned char *code, size_t room) {
    (void)decoder;
    uint32_t word = instruction_at(code, room, 0);
    if ((word & 0x7c000000) == INSTRUCTION_B) // or bl
        return direct(word >> 31, signed_field(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) // b.cond, cbz
        return direct(false, signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) // tbz
        return direct(false, signed_field(word, 5, 14));
    if ((word & 0xfedf0000) == 0xd61f0000) // br and blr, with or without authentication
        return (struct branch){INSTRUCTION_BYTES, BRANCH_REGISTER, word >> 21 & 1};
    return (struct branch){room < INSTRUCTION_BYTES ? 0 : INSTRUCTION_BYTES};
}
