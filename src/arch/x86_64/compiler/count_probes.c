// The probes that count, for x86-64. instrument/probe_set.h says what each probe must do, and
// instrument/assembly.h explains the braces and brackets. The trampolines that probes call are in
// ../runtime/trampolines.S.
//
// A probe reaches its thread's state through %fs. In a JIT the offset is a constant. In a built
// unit, the runtime writes it into the probes that count (../bypass.h). The other probes take it
// from their gate, and the lines that are marked [built] are there as well.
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
#include "arch/x86_64/bypass.h"
#include "arch/x86_64/compiler/gate.h"
#include "arch/x86_64/compiler/target.h"
#include "compiler/instrument/assembly.h"

#define SPELLED_AS_IS(...) #__VA_ARGS__
#define SPELLED(...) SPELLED_AS_IS(__VA_ARGS__)

// clang-format off

// The first two instructions of a probe, which leave r11 at the thread's counters or at one of them.
// In a built unit they are bytes, so that no option of the assembler's changes their lengths.
#define OPENING(instruction, ...)                                                                  \
    "[jit]              movq    %fs:{thread.counters}, %r11\n"                                     \
    "[jit]          " instruction "\n"                                                             \
    "[built]            .byte   " SPELLED(BYPASS_JUMP) ", 9f-7f\n"                                 \
    "[built]        7:  .byte   " SPELLED(BYPASS_NAMING) "\n"                                      \
    "[built]            .long   " BUILT_LABEL "-.-4\n"                                             \
    "[built]            .byte   " SPELLED(__VA_ARGS__) "\n"                                        \
    "[built]            .long   {counter}\n"
#define INCREMENT OPENING("incq {counter}(%r11)", BYPASSED_INCREMENT)
#define FIND_COUNTER OPENING("leaq {counter}(%r11), %r11", BYPASSED_ADDRESS)

// Signals: the increment is one instruction, so none is lost to a handler that counts here too.
// Stores: no order matters, since a counter means something by itself.
//
// The thread's counters are looked up anew each time. They change across a fork, and when a
// coroutine changes thread.
static void add_count(struct emitter *emitter, uint32_t counter) {
    assembly_emit(emitter, &(struct assembly){
        INCREMENT
        "               9:\n",
        .clobbers = "~{r11},~{flags}",
        .operands = {NUMBER("counter", counter)}});
}

// A thread without a slot has counters that nobody reads. The call is out of line, in a subsection,
// since a thread takes it only once.
//
// Signals: a handler may get the thread its slot between the test and the call. llscope_enter tests
// again with signals blocked, and the probe then starts again. Stores: as for a count.
static void add_entry(struct emitter *emitter, bool counts, uint32_t counter) {
#define CLAIM_SLOT                                                                                 \
        "                   testb   ${unclaimed}, %r11b\n"                                         \
        "                   jnz     1f\n"                                                          \
        "                   .subsection 1\n"                                                       \
        "               1:\n"                                                                      \
        "[jit]              call    *%fs:{thread.enter}\n"                                         \
        "[built]            call    *{unit.enter}(%rip)\n"                                         \
        "                   jmp     0b\n"                                                          \
        "                   .subsection 0\n"                                                       \
        "               9:\n"
    assembly_emit(emitter, &(struct assembly){
        counts ? "0:\n" INCREMENT CLAIM_SLOT : "0:\n" FIND_COUNTER CLAIM_SLOT,
        .clobbers = "~{r11},~{flags}",
        .operands = {NUMBER("unclaimed", COUNTERS_UNCLAIMED),
                     NUMBER("counter", counts ? counter : 0)}});
}

// Signals: if a handler forks, the child goes on with its parent's counters until it asks again.
// Stores: it makes none.
static LLVMValueRef add_counters(struct emitter *emitter) {
    return assembly_emit(emitter, &(struct assembly){
        "[built]            leaq    " SPARE_LABEL "(%rip), %r11\n"
        FIND_COUNTER
        "               9:\n",
        .clobbers = "",
        .operands = {OUTPUT("base", "{r11}"), NUMBER("counter", 0)}});
}

// Signals: the root's key is set once, with signals blocked, and never changes. So a target that
// has matched it still does at the increment, and one that has not is looked at again by the
// trampoline. Stores: as for a count.
static void add_indirect_count(struct emitter *emitter, uint32_t root, LLVMValueRef target) {
    assembly_emit(emitter, &(struct assembly){
        FIND_COUNTER
        "                   cmpq    {target}, {key}(%r11)\n"
        "                   je      0f\n"
        "                   movq    {target}, %r10\n"
        "[jit]              call    *%fs:{thread.miss}\n"
        "[built]            call    *{unit.miss}(%rip)\n"
        "                   jmp     9f\n"
        "               0:  incq    {value}(%r11)\n"
        "               9:\n",
        .clobbers = "~{r10},~{r11},~{flags}",
        .operands = {INPUT("target", "r", target), NUMBER("counter", root), NUMBER("key", TRIE_KEY),
                     NUMBER("value", TRIE_VALUE)}});
}

// Signals: a handler that runs in a new child before this call still counts in the parent's slot.
// Stores: the probe makes none.
static void add_fork_check(struct emitter *emitter, uint32_t gate) {
    assembly_emit(emitter, &(struct assembly){
        GATE(BUILT_LABEL "+{gate}", "%r11")
        "                   call    *%fs:{thread.enter}\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = "~{r11},~{flags}",
        .operands = {NUMBER("gate", gate)}});
}

const struct count_probes x86_64_count_probes = {
    .count = add_count,
    .entry = add_entry,
    .counters = add_counters,
    .indirect_count = add_indirect_count,
    .fork_check = add_fork_check,
};
