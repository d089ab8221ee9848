// The probes that trace calls. What count_probes.c says of all probes holds for these too.
#include "arch/x86_64/compiler/gate.h"
#include "arch/x86_64/compiler/target.h"
#include "compiler/instrument/assembly.h"

// clang-format off

// The probes of a call trace store nothing in the stream themselves. Each puts its step in r11 and
// its position in r10, and calls a trampoline, whose comment has the guarantees for the stream. The
// trampoline reads the flags of the subq, and leaves the offset of the thread's state in r8.
#define TRACE_GATE GATE("{unit.trace_thread}", "%r8")
#define STEP_CLOBBERS "~{r8},~{r10},~{r11},~{flags}"
#define STEP_OPERANDS(step)                                                                        \
    NUMBER("step", (step).word), NUMBER("counter", (step).has_counter), NUMBER("cost", (step).cost)

// Signals: the subtraction is one instruction. Stores: only this thread reads the budget.
static void add_spending(struct emitter *emitter, LLVMValueRef amount) {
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
static void add_call_step(struct emitter *emitter, struct step_probe step, LLVMValueRef callee) {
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
static void add_forgetting_callee(struct emitter *emitter) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        "                   movq    $0, %fs:{thread.callee}\n"
        "               9:\n",
        .from_gate = "(%r8)",
        .clobbers = emitter->thread ? "" : "~{r8},~{flags}"});
}

// Signals: a handler that comes before the trampoline has reserved appears to be called by the call
// that has just returned. Stores: those of the trampoline.
static void add_return_step(struct emitter *emitter, struct step_probe step) {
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
static void add_chosen_step(struct emitter *emitter, struct step_probe step, LLVMValueRef word) {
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
static LLVMValueRef add_entry_step(struct emitter *emitter, struct step_probe step,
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
static void add_exit_step(struct emitter *emitter, struct step_probe step, LLVMValueRef outside) {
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

const struct trace_probes x86_64_trace_probes = {
    .position_intrinsic = "llvm.addressofreturnaddress",
    .spending = add_spending,
    .call_step = add_call_step,
    .forgetting_callee = add_forgetting_callee,
    .return_step = add_return_step,
    .chosen_step = add_chosen_step,
    .entry_step = add_entry_step,
    .exit_step = add_exit_step,
};
