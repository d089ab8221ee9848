// What lets an object that was built ahead of time join a recording. It links against nothing:
// without the runtime the weak symbol is null, and every probe finds its gate shut.
#include "compiler/arch.h"
#include "compiler/instrument/assembly.h"

// clang-format off

void arch_emit_registration(struct emitter *emitter, uint64_t spare) {
    assembly_append(emitter, &(struct assembly){
        "           .att_syntax\n"
        "           .pushsection .data\n"
        "           .p2align 3\n"
        BUILT_LABEL ":\n"
        "           .quad   {identity}\n"
        "           .zero   {rest}\n"
        "           .popsection\n"

        "           .pushsection .text.startup,\"ax\",@progbits\n"
        ".Lllscope_register:\n"
        "           endbr64\n"
        "           .weak   llscope_register_unit\n"
        "           movq    llscope_register_unit@GOTPCREL(%rip), %rax\n"
        "           leaq    " BUILT_LABEL "(%rip), %rdi\n"
        "           testq   %rax, %rax\n"
        "           jz      .Lllscope_alone\n"
        "           jmp     *%rax\n"
        ".Lllscope_alone:\n"
        "           ret\n"
        "           .popsection\n"

        "           .pushsection .init_array.0,\"aw\",@init_array\n"
        "           .p2align 3\n"
        "           .quad   .Lllscope_register\n"
        "           .popsection\n"

        "[spare]    .pushsection .bss\n"
        "[spare]    .p2align 3\n"
        "[spare]    " SPARE_LABEL ":\n"
        "[spare]    .zero   {spare}\n"
        "[spare]    .popsection\n",
        .operands = {NUMBER("identity", emitter->unit->header.identity),
                     NUMBER("rest", sizeof(struct built_unit) - sizeof(uint64_t)),
                     NUMBER("spare", spare)}});
}
