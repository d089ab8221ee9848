#include "arch/aarch64/compiler/target.h"
#include "compiler/instrument/assembly.h"

// The first of these has pointers of 32 bits, and the second signs those to functions.
static bool fits(const char *triple) {
    return strstr(triple, "linux") && !strstr(triple, "ilp32") && !strstr(triple, "pauthtest");
}

// clang-format off
static void add_constructor(struct emitter *emitter) {
    assembly_append(emitter, &(struct assembly){
        "           .pushsection .text.startup,\"ax\",@progbits\n"
        "           .p2align 2\n"
        REGISTER_LABEL ":\n"
        "           hint    #34\n" // bti c
        "           adrp    x16, :got:llscope_register_unit\n"
        "           ldr     x16, [x16, :got_lo12:llscope_register_unit]\n"
        "           adrp    x0, " BUILT_LABEL "\n"
        "           add     x0, x0, :lo12:" BUILT_LABEL "\n"
        "           cbz     x16, .Lllscope_alone\n"
        "           br      x16\n"
        ".Lllscope_alone:\n"
        "           ret\n"
        "           .popsection\n"});
}
// clang-format on

// One `adrp` serves all the fields of a unit, so they must share a page.
enum { UNIT_ALIGNMENT = 128 };
_Static_assert(sizeof(struct built_unit) <= UNIT_ALIGNMENT, "one page");

const struct probe_set aarch64_probes = {
    .name = "AArch64",
    .fits = fits,
    .system_call = "svc",
    .exclusive_intrinsics = "aarch64.ldx aarch64.ldax aarch64.stx aarch64.stlx",
    .function_attribute = "noredzone", // the trampolines use the stack
    .unit_alignment = UNIT_ALIGNMENT,
    .constructor = add_constructor,
    .counts = &aarch64_count_probes,
    .memory = &aarch64_memory_probes,
    .lengths = &aarch64_length_probes,
    .contexts = &aarch64_context_probes,
    .trace = &aarch64_trace_probes,
};
