// The probes that count, for x86-64. compiler/arch.h says what each probe must do, and
// instrument/assembly.h explains the braces and brackets. The trampolines that probes call are in
// ../runtime/trampolines.S.
//
// A probe reaches its thread's state through %fs. In a JIT the offset is a constant. In a built
// unit it comes from the gate, and the lines that are marked [built] are there as well.
//
// All probes rely on two things that this processor gives without any barrier or lock.
//
//   A signal comes between two instructions, never within one. So `incq` and `xaddq` on memory
//   that only this thread changes cannot be split, though they would not be safe between threads.
//
//   Other cores see one core's stores in the order of its code, and a load is not passed by any
//   later load or store. So whoever sees a word of the stream also sees all that was stored before.
//
// Objects keep these instructions for good. A change in what they read, write or call raises
// PROBE_ABI.
#include "arch/x86_64/compiler/gate.h"
#include "compiler/arch.h"
#include "compiler/instrument/assembly.h"

// clang-format off

// Signals: the increment is one instruction, so none is lost to a handler that counts here too.
// Stores: no order matters, since a counter means something by itself.
//
// The thread's counters are looked up anew each time. They change across a fork, and when a
// coroutine changes thread.
void arch_emit_count(struct emitter *emitter, uint32_t counter) {
    assembly_emit(emitter, &(struct assembly){
        GATE("{unit.counts_thread}", "{base}")
        "                   movq    %fs:{thread.counters}, {base}\n"
        "[built]            addq    {unit.counter_offset}(%rip), {base}\n"
        "                   incq    {counter}({base})\n"
        "               9:\n",
        .from_gate = "({base})",
        .clobbers = "~{flags}",
        .operands = {OUTPUT("base", "r"), NUMBER("counter", counter)}});
}

// The call is out of line, in a subsection, since a thread takes it only once.
//
// Signals: a handler may get the thread its slot between the test and the call. llscope_enter tests
// again with signals blocked, and the probe then starts again. Stores: as for a count.
void arch_emit_entry(struct emitter *emitter, bool counts, uint32_t counter) {
    assembly_emit(emitter, &(struct assembly){
        "               0:\n"
        GATE("{unit.counts_thread}", "{base}")
        "                   movq    %fs:{thread.counters}, {base}\n"
        "                   testb   ${unclaimed}, {base:b}\n"
        "                   jnz     1f\n"
        "[built counts]     addq    {unit.counter_offset}(%rip), {base}\n"
        "[counts]           incq    {counter}({base})\n"
        "                   .subsection 1\n"
        "               1:\n"
        GATE("{unit.counts_thread}", "{base}")
        "                   call    *%fs:{thread.enter}\n"
        "                   jmp     0b\n"
        "                   .subsection 0\n"
        "               9:\n",
        .from_gate = "({base})",
        .clobbers = "~{flags}",
        .operands = {OUTPUT("base", "r"), NUMBER("unclaimed", COUNTERS_UNCLAIMED),
                     NUMBER("counts", counts), NUMBER("counter", counter)}});
}

// Signals: if a handler forks, the child goes on with its parent's counters until it asks again.
// Stores: it makes none.
LLVMValueRef arch_emit_counters(struct emitter *emitter) {
    return assembly_emit(emitter, &(struct assembly){
        "[built]            leaq    " SPARE_LABEL "(%rip), {base}\n"
        GATE("{unit.counts_thread}", "%r11")
        "                   movq    %fs:{thread.counters}, {base}\n"
        "[built]            addq    {unit.counter_offset}(%rip), {base}\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = emitter->thread ? "" : "~{r11},~{flags}",
        .operands = {OUTPUT("base", "r")}});
}

// Signals: the root's key is set once, with signals blocked, and never changes. So a target that
// has matched it still does at the increment, and one that has not is looked at again by the
// trampoline. Stores: as for a count.
void arch_emit_indirect_count(struct emitter *emitter, uint32_t root, LLVMValueRef target) {
    assembly_emit(emitter, &(struct assembly){
        GATE("{unit.counts_thread}", "%r9")
        "                   movq    %fs:{thread.counters}, %r11\n"
        "[built]            addq    {unit.counter_offset}(%rip), %r11\n"
        "                   cmpq    {target}, {key}(%r11)\n"
        "                   je      0f\n"
        "                   addq    ${root}, %r11\n"
        "                   movq    {target}, %r10\n"
        "                   call    *%fs:{thread.miss}\n"
        "                   jmp     9f\n"
        "               0:  incq    {value}(%r11)\n"
        "               9:\n",
        .from_gate = "(%r9)",
        .clobbers = emitter->thread ? "~{r10},~{r11},~{flags}" : "~{r9},~{r10},~{r11},~{flags}",
        .operands = {INPUT("target", "r", target), NUMBER("root", root),
                     NUMBER("key", root + TRIE_KEY), NUMBER("value", root + TRIE_VALUE)}});
}

// Signals: a handler that runs in a new child before this call still counts in the parent's slot.
// Stores: the probe makes none.
void arch_emit_fork_check(struct emitter *emitter, uint32_t gate) {
    assembly_emit(emitter, &(struct assembly){
        GATE(BUILT_LABEL "+{gate}", "%r11")
        "                   call    *%fs:{thread.enter}\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = "~{r11},~{flags}",
        .operands = {NUMBER("gate", gate)}});
}
