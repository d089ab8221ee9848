// The probes that measure what a call of the C library has touched. They store nothing, and read no
// state of the thread's.
#include "arch/aarch64/compiler/phrases.h"

// clang-format off

#define START_AT_ZERO                                                                              \
    "                   mov     {result}, #0\n"                                                    \
    "[built]            adrp    x16, " BUILT_LABEL "\n"                                            \
    "[built]            ldr     x16, [x16, :lo12:{unit.memory_thread}]\n"                          \
    "[built]            cbz     x16, 9f\n"

#define LOAD_CHARACTER(into, string)                                                               \
    "[narrow]           ldrb    " into ", [" string ", {result}]\n"                                \
    "[wide]             ldr     " into ", [" string ", {result}, lsl #2]\n"
#define CHARACTER_OPERANDS(bytes) NUMBER("narrow", (bytes) == 1), NUMBER("wide", (bytes) > 1)

static LLVMValueRef add_memory_gate(struct emitter *emitter) {
    return assembly_emit(emitter, &(struct assembly){
        "                   adrp    {gate}, " BUILT_LABEL "\n"
        "                   ldr     {gate}, [{gate}, :lo12:{unit.memory_thread}]\n",
        .clobbers = "",
        .operands = {OUTPUT("gate", "r")}});
}

static LLVMValueRef add_load(struct emitter *emitter, LLVMValueRef address, LLVMValueRef wanted) {
    return assembly_emit(emitter, &(struct assembly){
        START_AT_ZERO
        "                   cbz     {wanted}, 9f\n"
        "                   ldr     {result}, [{address}]\n"
        "               9:\n",
        .clobbers = "~{x16}",
        .operands = {OUTPUT("result", "&r"), INPUT("address", "r", address),
                     INPUT("wanted", "r", wanted)}});
}

static LLVMValueRef add_string_length(struct emitter *emitter, LLVMValueRef string,
                                      LLVMValueRef limit, unsigned character_bytes) {
    return assembly_emit(emitter, &(struct assembly){
        START_AT_ZERO
        "                   b       1f\n"
        "               0:\n"
        LOAD_CHARACTER("w16", "{string}")
        "                   cbz     w16, 9f\n"
        "                   add     {result}, {result}, #1\n"
        "               1:  cmp     {result}, {limit}\n"
        "                   b.lo    0b\n"
        "               9:\n",
        .clobbers = "~{x16},~{cc}",
        .operands = {OUTPUT("result", "&r"), INPUT("string", "r", string),
                     INPUT("limit", "r", limit), CHARACTER_OPERANDS(character_bytes)}});
}

// Bytes are compared eight at a time where neither word crosses a boundary of 16 bytes. What lies
// beyond the first difference may not be mapped, or may have another tag.
static LLVMValueRef add_equal_length(struct emitter *emitter, LLVMValueRef first,
                                     LLVMValueRef second, LLVMValueRef limit,
                                     unsigned character_bytes, enum comparison comparison) {
    return assembly_emit(emitter, &(struct assembly){
        START_AT_ZERO
        "               0:\n"
        "[words]            add     x16, {result}, #8\n"
        "[words]            cmp     x16, {limit}\n"
        "[words]            add     x16, {first}, {result}\n"
        "[words]            add     x17, {second}, {result}\n"
        "[words]            and     x16, x16, #15\n"
        "[words]            and     x17, x17, #15\n"
        "[words]            ccmp    x16, #8, #2, ls\n"
        "[words]            ccmp    x17, #8, #2, ls\n"
        "[words]            b.hi    2f\n"
        "[words]            ldr     x16, [{first}, {result}]\n"
        "[words]            ldr     x17, [{second}, {result}]\n"
        "[words]            eor     x16, x16, x17\n"
        "[words]            cbnz    x16, 2f\n"
        "[words]            add     {result}, {result}, #8\n"
        "[words]            b       0b\n"
        "               2:  cmp     {result}, {limit}\n"
        "                   b.hs    9f\n"
        LOAD_CHARACTER("w16", "{first}")
        LOAD_CHARACTER("w17", "{second}")
        "                   add     {result}, {result}, #1\n"
        "[strings]          cbz     w16, 9f\n"
        "                   eor     w17, w17, w16\n"
        "                   cbz     w17, 0b\n"
        "[letters]          cmp     w17, #{case}\n"
        "[letters]          b.ne    9f\n"
        "[letters]          orr     w16, w16, w17\n"
        "[letters]          sub     w16, w16, #{a}\n"
        "[letters]          cmp     w16, #26\n"
        "[letters]          b.lo    0b\n"
        "               9:\n",
        .clobbers = "~{x16},~{x17},~{cc}",
        .operands = {OUTPUT("result", "&r"), INPUT("first", "r", first),
                     INPUT("second", "r", second), INPUT("limit", "r", limit),
                     CHARACTER_OPERANDS(character_bytes),
                     NUMBER("words", character_bytes == 1 && comparison == COMPARE_BYTES),
                     NUMBER("strings", comparison != COMPARE_BYTES),
                     NUMBER("letters", comparison == COMPARE_LETTERS),
                     NUMBER("case", 'a' - 'A'), NUMBER("a", 'a')}});
}

const struct length_probes aarch64_length_probes = {
    .memory_gate = add_memory_gate,
    .load = add_load,
    .string_length = add_string_length,
    .equal_length = add_equal_length,
};
