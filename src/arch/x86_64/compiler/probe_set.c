#include "arch/x86_64/compiler/target.h"
#include "compiler/instrument/assembly.h"

static bool fits(const char *triple) {
    return strstr(triple, "linux") && !strstr(triple, "x32");
}

// clang-format off
static void add_constructor(struct emitter *emitter) {
    assembly_append(emitter, &(struct assembly){
        "           .att_syntax\n"
        "           .pushsection .text.startup,\"ax\",@progbits\n"
        REGISTER_LABEL ":\n"
        "           endbr64\n"
        "           movq    llscope_register_unit@GOTPCREL(%rip), %rax\n"
        "           leaq    " BUILT_LABEL "(%rip), %rdi\n"
        "           testq   %rax, %rax\n"
        "           jz      .Lllscope_alone\n"
        "           jmp     *%rax\n"
        ".Lllscope_alone:\n"
        "           ret\n"
        "           .popsection\n"});
}
// clang-format on

const struct probe_set x86_64_probes = {
    .name = "x86-64",
    .fits = fits,
    .system_call = "syscall",
    .function_attribute = "noredzone", // the probes' calls push a return address
    .unit_alignment = 8,
    .constructor = add_constructor,
    .counts = &x86_64_count_probes,
    .memory = &x86_64_memory_probes,
    .lengths = &x86_64_length_probes,
    .contexts = &x86_64_context_probes,
    .trace = &x86_64_trace_probes,
};
