// The probes for x86-64. compiler/arch.h says what each must do, and instrument/assembly.h explains
// the braces and brackets. The trampolines that they call are in ../runtime/trampolines.S.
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

// Signals: the site is stored whole. A handler that allocates before the hook has taken it will
// take or replace it, and the hook then finds its line by unwinding. Stores: only this thread reads
// the field.
void arch_emit_origin(struct emitter *emitter, uint32_t site) {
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
LLVMValueRef arch_emit_segment(struct emitter *emitter, uint32_t code, uint32_t bytes) {
    LLVMTypeRef outputs[] = {LLVMPointerTypeInContext(emitter->context, 0),
                             LLVMInt64TypeInContext(emitter->context)};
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
        .operands = {OUTPUT("start", "r"), OUTPUT("scratch", "r"), NUMBER("bytes", bytes),
                     NUMBER("full", CHUNK_BYTES), NUMBER("code", code)},
        .result = LLVMStructTypeInContext(emitter->context, outputs, 2, false)});
    return LLVMBuildExtractValue(emitter->builder, both, 0, "");
}

// The probes of a call trace store nothing in the stream themselves. Each puts its step in r11 and
// its position in r10, and calls a trampoline, whose comment has the guarantees for the stream. The
// trampoline reads the flags of the subq, and leaves the offset of the thread's state in r8.
#define TRACE_GATE GATE("{unit.trace_thread}", "%r8")
#define STEP_CLOBBERS "~{r8},~{r10},~{r11},~{flags}"
#define STEP_OPERANDS(step)                                                                        \
    NUMBER("step", (step).word), NUMBER("counter", (step).has_counter), NUMBER("cost", (step).cost)

// Signals: the subtraction is one instruction. Stores: only this thread reads the budget.
void arch_emit_spending(struct emitter *emitter, LLVMValueRef amount) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        "                   subq    {amount}, %fs:{thread.clock_budget}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = emitter->thread ? "~{flags}" : "~{r8},~{flags}",
        .operands = {INPUT("amount", "re", amount)}});
}

// Signals: a handler may come between this probe and its callee's entry. The handler's own entry
// then takes the thread's callee, and its exit puts that back. Stores: only this thread reads it.
void arch_emit_call_step(struct emitter *emitter, struct step_probe step, LLVMValueRef callee) {
    bool is_long = step_words(step.word) > 1;
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        "                   movq    {position}, %r10\n"
        "[long]             movq    {callee}, %r9\n"
        "[callee]           movq    {callee}, %fs:{thread.callee}\n"
        "                   movabsq ${step}, %r11\n"
        "[built counter]    addq    {unit.step_base}(%rip), %r11\n"
        "                   subq    ${cost}, %fs:{thread.clock_budget}\n"
        "[short]            call    *%fs:{thread.trace_call}\n"
        "[long]             call    *%fs:{thread.trace_target}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = callee ? "~{r9}," STEP_CLOBBERS : STEP_CLOBBERS,
        .operands = {INPUT("position", "r", step.position), INPUT("callee", "r", callee),
                     STEP_OPERANDS(step), NUMBER("long", is_long), NUMBER("short", !is_long)}});
}

// Signals: a handler leaves the thread's callee as it found it. Stores: only this thread reads it.
void arch_emit_forgetting_callee(struct emitter *emitter) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        "                   movq    $0, %fs:{thread.callee}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = emitter->thread ? "" : "~{r8},~{flags}"});
}

// Signals: a handler that comes before the trampoline has reserved appears to be called by the call
// that has just returned. Stores: those of the trampoline.
void arch_emit_return_step(struct emitter *emitter, struct step_probe step) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        "                   movq    {position}, %r10\n"
        "                   movabsq ${step}, %r11\n"
        "[built counter]    addq    {unit.step_base}(%rip), %r11\n"
        "                   subq    ${cost}, %fs:{thread.clock_budget}\n"
        "                   call    *%fs:{thread.trace_return}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = STEP_CLOBBERS,
        .operands = {INPUT("position", "r", step.position), STEP_OPERANDS(step)}});
}

// Signals and stores: as for the one above.
void arch_emit_chosen_step(struct emitter *emitter, struct step_probe step, LLVMValueRef word) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        "                   testq   {word}, {word}\n"
        "                   jz      9f\n"
        "                   movq    {position}, %r10\n"
        "                   movq    {word}, %r11\n"
        "[built counter]    addq    {unit.step_base}(%rip), %r11\n"
        "                   subq    ${cost}, %fs:{thread.clock_budget}\n"
        "                   call    *%fs:{thread.trace_return}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = "~{r9}," STEP_CLOBBERS,
        .operands = {INPUT("position", "r", step.position), INPUT("word", "r", word),
                     STEP_OPERANDS(step)}});
}

// Signals: taking the callee is two instructions, but a handler that comes between them puts back
// what it found. Stores: those of the trampoline.
LLVMValueRef arch_emit_entry_step(struct emitter *emitter, struct step_probe step,
                                  LLVMValueRef function, LLVMValueRef stub) {
    return assembly_emit(emitter, &(struct assembly){
        "[built]            xorq    {outside}, {outside}\n"
        TRACE_GATE
        "                   movq    %fs:{thread.callee}, {outside}\n"
        "                   movq    $0, %fs:{thread.callee}\n"
        "[stub]             cmpq    {stub}, {outside}\n"
        "[stub]             cmoveq  {function}, {outside}\n"
        "                   subq    {function}, {outside}\n"
        "                   jz      9f\n"
        "                   addq    {function}, {outside}\n"
        "                   btsq    $63, {outside}\n"
        "                   movq    {position}, %r10\n"
        "                   movabsq ${step}, %r11\n"
        "[built counter]    addq    {unit.step_base}(%rip), %r11\n"
        "                   subq    ${cost}, %fs:{thread.clock_budget}\n"
        "                   call    *%fs:{thread.trace_call}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = STEP_CLOBBERS,
        .operands = {OUTPUT("outside", "&r"), INPUT("position", "r", step.position),
                     INPUT("function", "r", function), INPUT("stub", "r", stub),
                     STEP_OPERANDS(step)}});
}

// The code that this returns to may take any time, so the next step must read the clock.
//
// Signals: this is what puts the callee back for the code that a handler interrupted. Stores: those
// of the trampoline.
void arch_emit_exit_step(struct emitter *emitter, struct step_probe step, LLVMValueRef outside) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        "                   testq   {outside}, {outside}\n"
        "                   jz      9f\n"
        "                   movq    {position}, %r10\n"
        "                   movabsq ${step}, %r11\n"
        "[built counter]    addq    {unit.step_base}(%rip), %r11\n"
        "                   subq    ${cost}, %fs:{thread.clock_budget}\n"
        "                   call    *%fs:{thread.trace_call}\n"
        "                   movq    {outside}, %r9\n"
        "                   btrq    $63, %r9\n"
        "                   movq    %r9, %fs:{thread.callee}\n"
        "                   movq    $-1, %fs:{thread.clock_budget}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = "~{r9}," STEP_CLOBBERS,
        .operands = {INPUT("position", "r", step.position), INPUT("outside", "r", outside),
                     STEP_OPERANDS(step)}});
}
