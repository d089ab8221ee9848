// What lets an object that was built ahead of time join a recording. It links against nothing:
// without the runtime the weak symbol is null, and every probe finds its gate shut.
#include "compiler/instrument/emit.h"

void emit_registration(struct emitter *emitter, bool memory) {
    SCOPED_TEXT struct text text = {0};
    text_printf(&text,
                ".att_syntax\n"
                ".pushsection .data\n .p2align 3\n" BUILT_LABEL ": .quad %lu\n .zero %zu\n"
                ".popsection\n"
                ".pushsection .text.startup,\"ax\",@progbits\n"
                ".Lllscope_register: endbr64\n"
                " .weak llscope_register_unit\n"
                " movq llscope_register_unit@GOTPCREL(%%rip), %%rax\n"
                " leaq " BUILT_LABEL "(%%rip), %%rdi\n"
                " testq %%rax, %%rax\n jz .Lllscope_alone\n jmp *%%rax\n"
                ".Lllscope_alone: ret\n"
                ".popsection\n"
                ".pushsection .init_array.0,\"aw\",@init_array\n .p2align 3\n"
                " .quad .Lllscope_register\n"
                ".popsection\n",
                emitter->unit->header.identity, sizeof(struct built_unit) - sizeof(uint64_t));
    if (memory)
        text_printf(&text,
                    ".pushsection .bss\n .p2align 3\n" SPARE_LABEL ": .zero %d\n.popsection\n",
                    MAX_SEGMENT_WORDS * 8);
    emitter->unit->failed |= text.failed;
    LLVMAppendModuleInlineAsm(emitter->description->module, text_string(&text), text.length);
}
