// What lets an object that was built ahead of time join a recording. It links against nothing:
// without the runtime the weak symbol is null, and every probe finds its gate shut.
#include "compiler/instrument/assembly.h"

// clang-format off

void emit_registration(struct emitter *emitter, uint64_t spare) {
    emitter->probes->constructor(emitter);
    assembly_append(emitter, &(struct assembly){
        "           .weak   llscope_register_unit\n"
        "           .pushsection .data\n"
        "           .balign {alignment}\n"
        BUILT_LABEL ":\n"
        "           .quad   {identity}\n"
        "           .zero   {rest}\n"
        "           .popsection\n"

        "           .pushsection .init_array.0,\"aw\",@init_array\n"
        "           .p2align 3\n"
        "           .quad   " REGISTER_LABEL "\n"
        "           .popsection\n"

        "[spare]    .pushsection .bss\n"
        "[spare]    .p2align 3\n"
        "[spare]    " SPARE_LABEL ":\n"
        "[spare]    .zero   {spare}\n"
        "[spare]    .popsection\n",
        .operands = {NUMBER("identity", emitter->unit->header.identity),
                     NUMBER("alignment", emitter->probes->unit_alignment),
                     NUMBER("rest", sizeof(struct built_unit) - sizeof(uint64_t)),
                     NUMBER("spare", spare)}});
}
