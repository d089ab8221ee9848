// The registers, conventions and relocations of x86, from the System V ABIs.
#include "arch/x86_64/machine/x86.h"

#include <elf.h>

static struct fixup_kind fixup_kind_64(uint32_t type) {
    switch (type) {
    case R_X86_64_NONE:
        return (struct fixup_kind){FIXUP_NONE};
    case R_X86_64_64:
    case R_X86_64_GLOB_DAT:
    case R_X86_64_JUMP_SLOT:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 64, .lazy = type == R_X86_64_JUMP_SLOT};
    case R_X86_64_32:
    case R_X86_64_32S:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32};
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
        return (struct fixup_kind){FIXUP_RELATIVE, 32};
    case R_X86_64_PC64:
        return (struct fixup_kind){FIXUP_RELATIVE, 64};
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
    case R_X86_64_REX_GOTPCRELX:
        return (struct fixup_kind){FIXUP_RELATIVE, 32, .to_slot = true};
    case R_X86_64_GOTPC32:
    case R_X86_64_GOTPC64:
        return (struct fixup_kind){FIXUP_RELATIVE, type == R_X86_64_GOTPC32 ? 32 : 64,
                                   .to_table = true};
    case R_X86_64_GOT64:
    case R_X86_64_GOTOFF64:
    case R_X86_64_PLTOFF64:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 64, .to_slot = type == R_X86_64_GOT64,
                                   .from_table = true};
    case R_X86_64_RELATIVE:
        return (struct fixup_kind){FIXUP_BASE, 64};
    case R_X86_64_IRELATIVE:
        return (struct fixup_kind){FIXUP_IFUNC, 64};
    case R_X86_64_COPY:
        return (struct fixup_kind){FIXUP_COPY};
    case R_X86_64_TLSDESC:
    case R_X86_64_TLSDESC_CALL:
        return (struct fixup_kind){FIXUP_TLS_DESCRIPTOR, 64};
    default:
        return (struct fixup_kind){FIXUP_UNKNOWN};
    }
}

static struct fixup_kind fixup_kind_32(uint32_t type) {
    switch (type) {
    case R_386_NONE:
        return (struct fixup_kind){FIXUP_NONE};
    case R_386_32:
    case R_386_GLOB_DAT:
    case R_386_JMP_SLOT:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32, .lazy = type == R_386_JMP_SLOT};
    case R_386_PC32:
    case R_386_PLT32:
        return (struct fixup_kind){FIXUP_RELATIVE, 32};
    case R_386_GOTPC:
        return (struct fixup_kind){FIXUP_RELATIVE, 32, .to_table = true};
    case R_386_GOT32:
    case R_386_GOT32X:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32, .to_slot = true, .from_table = true};
    case R_386_GOTOFF:
        return (struct fixup_kind){FIXUP_ABSOLUTE, 32, .from_table = true};
    case R_386_RELATIVE:
        return (struct fixup_kind){FIXUP_BASE, 32};
    case R_386_IRELATIVE:
        return (struct fixup_kind){FIXUP_IFUNC, 32};
    case R_386_COPY:
        return (struct fixup_kind){FIXUP_COPY};
    case R_386_TLS_DESC_CALL:
        return (struct fixup_kind){FIXUP_TLS_DESCRIPTOR, 32};
    default:
        return (struct fixup_kind){FIXUP_UNKNOWN};
    }
}

#define PARTS                                                                                      \
    "__llvm_retpoline_ __llvm_lvi_thunk_ __x86_indirect_thunk __x86_return_thunk "                 \
    "__x86.get_pc_thunk __rust_probestack"

const struct instruction_set x86_64_instructions = {
    .machine = EM_X86_64,
    .word_bytes = 8,
    .stack_alignment = 16,
    .red_zone_bytes = 128,
    .multiarch = "x86_64-linux-gnu",
    .registers = "RAX RCX RDX RBX RSP RBP RSI RDI R8 R9 R10 R11 R12 R13 R14 R15",
    .flags = "EFLAGS",
    .stack_pointer = SP,
    .frame_pointer = BP,
    .result = AX,
    .link = NO_REGISTER,
    .preserved = 1 << BX | 1 << SP | 1 << BP | 0xf << R12,
    .argument_count = 6,
    .arguments = {DI, SI, DX, CX, R8, R9},
    .parts = PARTS,
    .disassemblers = {{"x86_64-linux-gnu"}},
    .decode = x86_decode,
    .classify = x86_classify,
    .fixup_kind = fixup_kind_64,
};

const struct instruction_set x86_32_instructions = {
    .machine = EM_386,
    .word_bytes = 4,
    .stack_alignment = 4,
    .multiarch = "i386-linux-gnu",
    .registers = "EAX ECX EDX EBX ESP EBP ESI EDI",
    .flags = "EFLAGS",
    .stack_pointer = SP,
    .frame_pointer = BP,
    .result = AX,
    .link = NO_REGISTER,
    .preserved = 1 << BX | 1 << SP | 1 << BP | 1 << SI | 1 << DI,
    .parts = PARTS,
    .disassemblers = {{"i686-linux-gnu"}},
    .decode = x86_decode,
    .classify = x86_classify,
    .fixup_kind = fixup_kind_32,
};
