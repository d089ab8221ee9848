// The probes that record accesses and allocations. What phrases.h says holds for these too.
#include "arch/aarch64/compiler/phrases.h"

// clang-format off

// Signals: the site is stored whole. A handler that allocates before the hook has taken it will
// take or replace it, and the hook then finds its line by unwinding. Order: only this thread reads
// the field.
static void add_origin(struct emitter *emitter, uint32_t site) {
    assembly_emit(emitter, &(struct assembly){
        GATE("{unit.memory_thread}")
        BASE("[built]", "w15", "{unit.site_base}")
        STATE
        SET_32("", "w16", "{site}")
        "[built]            add     w16, w16, w15\n"
        "                   str     w16, [x17, #{state.allocation_site}]\n"
        "               9:\n",
        .clobbers = CLOBBERS,
        .operands = {THREAD_OPERAND, NUMBER("site", site)}});
}

// Signals: the exclusive store reserves all the words at once (EXCLUSIVE_RESERVE), so a handler
// writes only before or after them. A handler may also have refilled before this probe's call does;
// llscope_refill then does nothing.
//
// Order: the barrier is TICKET_AFTER_LOADS. It also keeps the load of the base behind that of the
// gate. The header is one store, so its code and its ticket are seen together.
static LLVMValueRef add_segment(struct emitter *emitter, uint32_t code, uint32_t bytes) {
    LLVMValueRef both = assembly_emit(emitter, &(struct assembly){
        "[built]            adrp    {start}, " SPARE_LABEL "\n"
        "[built]            add     {start}, {start}, :lo12:" SPARE_LABEL "\n"
        GATE("{unit.memory_thread}")
        STATE
        "               0:  add     x16, x17, #{state.cursor}\n"
        "               7:  ldxr    {start}, [x16]\n"
        "                   add     {scratch}, {start}, #{bytes}\n"
        "                   stxr    w30, {scratch}, [x16]\n"
        "                   cbnz    w30, 7b\n"
        "                   tbz     {start}, #{full}, 1f\n"
        CALL("", "x17", "{state.refill}")
        "                   b       0b\n"
        "               1:  dmb     ishld\n"
        "                   ldr     x16, [x17, #{state.ticket}]\n"
        "                   ldr     w16, [x16]\n"
        SET_32("", "w17", "{code}")
        "[built]            ldr     w15, [x15, :lo12:{unit.header_base}]\n"
        "[built]            add     w17, w17, w15\n"
        "                   orr     x16, x16, x17, lsl #32\n"
        "                   str     x16, [{start}]\n"
        "               9:\n",
        .clobbers = CLOBBERS ",~{lr}",
        .operands = {POINTER_OUTPUT("start", "&r"), OUTPUT("scratch", "&r"), THREAD_OPERAND,
                     NUMBER("bytes", bytes), NUMBER("full", (uint64_t)__builtin_ctz(CHUNK_BYTES)),
                     NUMBER("code", code)}});
    return LLVMBuildExtractValue(emitter->builder, both, 0, "");
}

const struct memory_probes aarch64_memory_probes = {
    .origin = add_origin,
    .segment = add_segment,
    .reorders_stores = true,
    .tag_bits = 0xffULL << 56,
};
