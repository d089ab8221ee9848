// The probes that measure what a call of the C library has touched. What count_probes.c says of all
// probes holds for these too.
//
// Signals and stores: they store nothing, and read no state of the thread's.
#include "arch/x86_64/compiler/target.h"
#include "compiler/instrument/assembly.h"

// clang-format off

#define START_AT_ZERO                                                                              \
    "                   xorl    {result:k}, {result:k}\n"                                          \
    "[built]            cmpq    $0, {unit.memory_thread}(%rip)\n"                                  \
    "[built]            je      9f\n"

static LLVMValueRef add_memory_gate(struct emitter *emitter) {
    return assembly_emit(emitter, &(struct assembly){
        "                   movq    {unit.memory_thread}(%rip), {gate}\n",
        .clobbers = "",
        .operands = {OUTPUT("gate", "r")}});
}

static LLVMValueRef add_load(struct emitter *emitter, LLVMValueRef address, LLVMValueRef wanted) {
    return assembly_emit(emitter, &(struct assembly){
        START_AT_ZERO
        "                   testq   {wanted}, {wanted}\n"
        "                   jz      9f\n"
        "                   movq    ({address}), {result}\n"
        "               9:\n",
        .clobbers = "~{flags}",
        .operands = {OUTPUT("result", "&r"), INPUT("address", "r", address),
                     INPUT("wanted", "r", wanted)}});
}

static LLVMValueRef add_string_length(struct emitter *emitter, LLVMValueRef string,
                                      LLVMValueRef limit, unsigned character_bytes) {
    return assembly_emit(emitter, &(struct assembly){
        START_AT_ZERO
        "                   jmp     1f\n"
        "               0:\n"
        "[narrow]           cmpb    $0, ({string},{result})\n"
        "[wide]             cmpl    $0, ({string},{result},4)\n"
        "                   je      9f\n"
        "                   incq    {result}\n"
        "               1:  cmpq    {limit}, {result}\n"
        "                   jb      0b\n"
        "               9:\n",
        .clobbers = "~{flags}",
        .operands = {OUTPUT("result", "&r"), INPUT("string", "r", string),
                     INPUT("limit", "r", limit), NUMBER("narrow", character_bytes == 1),
                     NUMBER("wide", character_bytes > 1)}});
}

// Bytes are compared eight at a time, except near the end of a page: what lies beyond the first
// difference may not be mapped.
static LLVMValueRef add_equal_length(struct emitter *emitter, LLVMValueRef first, LLVMValueRef second,
                                     LLVMValueRef limit, unsigned character_bytes,
                                     enum comparison comparison) {
    return assembly_emit(emitter, &(struct assembly){
        START_AT_ZERO
        "               0:\n"
        "[words]            leaq    8({result}), %r10\n"
        "[words]            cmpq    {limit}, %r10\n"
        "[words]            ja      2f\n"
        "[words]            leal    ({first},{result}), %r10d\n"
        "[words]            leal    ({second},{result}), %r11d\n"
        "[words]            orl     %r11d, %r10d\n"
        "[words]            andl    $4095, %r10d\n"
        "[words]            cmpl    $4088, %r10d\n"
        "[words]            ja      2f\n"
        "[words]            movq    ({first},{result}), %r10\n"
        "[words]            xorq    ({second},{result}), %r10\n"
        "[words]            jnz     1f\n"
        "[words]            addq    $8, {result}\n"
        "[words]            jmp     0b\n"
        "[words]        1:  bsfq    %r10, %r10\n"
        "[words]            shrl    $3, %r10d\n"
        "[words]            leaq    1({result},%r10), {result}\n"
        "[words]            jmp     9f\n"
        "               2:  cmpq    {limit}, {result}\n"
        "                   jae     9f\n"
        "[narrow]           movzbl  ({first},{result}), %r10d\n"
        "[narrow]           movzbl  ({second},{result}), %r11d\n"
        "[wide]             movl    ({first},{result},4), %r10d\n"
        "[wide]             movl    ({second},{result},4), %r11d\n"
        "                   incq    {result}\n"
        "[strings]          testl   %r10d, %r10d\n"
        "[strings]          jz      9f\n"
        "                   xorl    %r10d, %r11d\n"
        "                   jz      0b\n"
        "[letters]          cmpl    ${case}, %r11d\n"
        "[letters]          jne     9f\n"
        "[letters]          orl     %r11d, %r10d\n"
        "[letters]          subl    ${a}, %r10d\n"
        "[letters]          cmpl    $26, %r10d\n"
        "[letters]          jb      0b\n"
        "               9:\n",
        .clobbers = "~{r10},~{r11},~{flags}",
        .operands = {OUTPUT("result", "&r"), INPUT("first", "r", first),
                     INPUT("second", "r", second), INPUT("limit", "r", limit),
                     NUMBER("narrow", character_bytes == 1), NUMBER("wide", character_bytes > 1),
                     NUMBER("words", character_bytes == 1 && comparison == COMPARE_BYTES),
                     NUMBER("strings", comparison != COMPARE_BYTES),
                     NUMBER("letters", comparison == COMPARE_LETTERS),
                     NUMBER("case", 'a' - 'A'), NUMBER("a", 'a')}});
}

const struct length_probes x86_64_length_probes = {
    .memory_gate = add_memory_gate,
    .load = add_load,
    .string_length = add_string_length,
    .equal_length = add_equal_length,
};
