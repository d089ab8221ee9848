// The probes that record accesses and allocations. What count_probes.c says of all probes holds for
// these too.
#include "arch/x86_64/compiler/gate.h"
#include "arch/x86_64/compiler/target.h"
#include "compiler/instrument/assembly.h"

// clang-format off

// Signals: the site is stored whole. A handler that allocates before the hook has taken it will
// take or replace it, and the hook then finds its line by unwinding. Stores: only this thread reads
// the field.
static void add_origin(struct emitter *emitter, uint32_t site) {
    assembly_emit(emitter, &(struct assembly){
        GATE("{unit.memory_thread}", "%r11")
        "                   movl    ${site}, %r10d\n"
        "[built]            addl    {unit.site_base}(%rip), %r10d\n"
        "                   movl    %r10d, %fs:{thread.allocation_site}\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = "~{r10},~{r11},~{flags}",
        .operands = {NUMBER("site", site)}});
}

// Signals: the xaddq reserves all the words at once, so a handler writes only before or after them.
// Until the header is whole they are zeros, which the reader waits at or treats as a hole. A
// handler may also have refilled before this probe's call does; llscope_refill then does nothing.
//
// Stores: the ticket is stored before the code, because the reader takes a code to mean that the
// ticket is there. The segment's words follow in order, and the reader looks only at the last. The
// ticket is loaded after whatever told this thread of an allocation, so it is later than that one's.
static LLVMValueRef add_segment(struct emitter *emitter, uint32_t code, uint32_t bytes) {
    LLVMValueRef both = assembly_emit(emitter, &(struct assembly){
        "[built]            leaq    " SPARE_LABEL "(%rip), {start}\n"
        GATE("{unit.memory_thread}", "{scratch}")
        "               0:  movl    ${bytes}, {start:k}\n"
        "                   xaddq   {start}, %fs:{thread.cursor}\n"
        "                   testl   ${full}, {start:k}\n"
        "                   jz      1f\n"
        "                   call    *%fs:{thread.refill}\n"
        "                   jmp     0b\n"
        "               1:  movq    %fs:{thread.ticket}, {scratch}\n"
        "                   movl    ({scratch}), {scratch:k}\n"
        "                   movl    {scratch:k}, ({start})\n"
        "[jit]              movl    ${code}, 4({start})\n"
        "[built]            movl    ${code}, {scratch:k}\n"
        "[built]            addl    {unit.header_base}(%rip), {scratch:k}\n"
        "[built]            movl    {scratch:k}, 4({start})\n"
        "               9:\n",
        .from_gate = "({scratch})",
        .clobbers = "~{flags}",
        .operands = {POINTER_OUTPUT("start", "r"), OUTPUT("scratch", "r"), NUMBER("bytes", bytes),
                     NUMBER("full", CHUNK_BYTES), NUMBER("code", code)}});
    return LLVMBuildExtractValue(emitter->builder, both, 0, "");
}

const struct memory_probes x86_64_memory_probes = {
    .origin = add_origin,
    .segment = add_segment,
};
