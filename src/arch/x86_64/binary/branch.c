// LLVM knows each instruction's length. The few that branch are then told by their opcodes.
#include "binary/arch.h"

#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <pthread.h>
#include <string.h>

static void register_target(void) {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
}

bool branch_decoder_create(LLVMDisasmContextRef *decoder) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_target);
    *decoder = LLVMCreateDisasm("x86_64-unknown-linux-gnu", NULL, 0, NULL, NULL);
    return *decoder;
}

static bool is_prefix(unsigned char byte) {
    static const unsigned char legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64,
                                           0x65, 0x66, 0x67, 0xf2, 0xf3};
    return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof legacy);
}

static int32_t last_word(const unsigned char *end) {
    int32_t word = 0;
    memcpy(&word, end - sizeof word, sizeof word);
    return word;
}

// `at` is the ModRM byte of opcode FF.
static void decode_indirect(struct branch *branch, const unsigned char *at,
                            const unsigned char *end) {
    unsigned operation = *at >> 3 & 7;
    if (operation != 2 && operation != 4)
        return;
    branch->call = operation == 2;
    branch->operand = *at >> 6 == 3 ? BRANCH_REGISTER : BRANCH_MEMORY;
    if ((*at & 0xc7) == 0x05)
        branch->operand = BRANCH_SLOT;
    else if ((*at & 0xc7) == 0x04 && (at[1] & 0xc7) == 0xc5)
        branch->operand = BRANCH_TABLE;
    else
        return;
    branch->displacement = last_word(end);
}

struct branch branch_decode(LLVMDisasmContextRef decoder, const unsigned char *code, size_t room) {
    char text[1];
    struct branch branch = {
        LLVMDisasmInstruction(decoder, (uint8_t *)code, room, 0, text, sizeof text)};
    const unsigned char *at = code;
    const unsigned char *end = code + branch.size;
    while (at < end && is_prefix(*at))
        at++;
    ptrdiff_t left = end - at;
    if (left == 2 && (*at == 0xeb || (*at & 0xf0) == 0x70 || (*at & 0xfc) == 0xe0))
        return (struct branch){branch.size, BRANCH_DIRECT, false,
                               at[1] < 0x80 ? at[1] : at[1] - 0x100};
    if ((left == 5 && (*at == 0xe8 || *at == 0xe9)) ||
        (left == 6 && *at == 0x0f && (at[1] & 0xf0) == 0x80))
        return (struct branch){branch.size, BRANCH_DIRECT, *at == 0xe8, last_word(end)};
    if (left >= 2 && *at == 0xff)
        decode_indirect(&branch, at + 1, end);
    return branch;
}
