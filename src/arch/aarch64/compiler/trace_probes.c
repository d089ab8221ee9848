// The probes that trace calls. What phrases.h says holds for these too.
//
// They store nothing in the stream themselves. Each puts its step in x15 and its position in x14,
// and calls a trampoline, whose comment has the guarantees for the stream. The trampoline reads the
// flags of the subtraction from the budget.
//
// Order: only this thread reads its budget and its callee. Signals: what a handler does to the
// budget within a subtraction is lost, which only changes when the clock is next read.
#include "arch/aarch64/compiler/phrases.h"

// clang-format off

#define TRACE_GATE GATE("{unit.trace_thread}")
#define STEP_GATE TRACE_GATE BASE("[built counter]", "x15", "{unit.step_base}") STATE

#define SPEND(amount)                                                                              \
    "                   ldr     x16, [x17, #{state.clock_budget}]\n"                               \
    "                   subs    x16, x16, " amount "\n"                                            \
    "                   str     x16, [x17, #{state.clock_budget}]\n"

// From a step in x14. The position is that at which other processors push a return address, so it
// is never 0 in a step.
#define PREPARE_STEP                                                                               \
    "[built counter]    add     x14, x14, x15\n"                                                   \
    "                   mov     x15, x14\n"                                                        \
    SET_32("", "x14", "{cost}")                                                                    \
    SPEND("x14")                                                                                   \
    "                   sub     x14, {position}, #8\n"
#define PREPARE_FIXED_STEP                                                                         \
    "                   movz    x14, " PART("{step}", 32)                                          \
    "                   movk    x14, " PART("{step}", 48)                                          \
    PREPARE_STEP

#define STEP_CLOBBERS "~{x13}," CALL_CLOBBERS
#define STEP_OPERANDS(step)                                                                        \
    INPUT("position", "r", (step).position), THREAD_OPERAND, NUMBER("step", (step).word),          \
        NUMBER("counter", (step).has_counter), NUMBER("cost", (step).cost)

static void add_spending(struct emitter *emitter, LLVMValueRef amount) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        STATE
        SPEND("{amount}")
        "               9:\n",
        .clobbers = CLOBBERS ",~{cc}",
        .operands = {INPUT("amount", "r", amount), THREAD_OPERAND}});
}

// Signals: a handler may come between this probe and its callee's entry. The handler's own entry
// then takes the thread's callee, and its exit puts that back.
static void add_call_step(struct emitter *emitter, struct step_probe step, LLVMValueRef callee) {
    bool is_long = step_words(step.word) > 1;
    assembly_emit(emitter, &(struct assembly){
        STEP_GATE
        "[long]             mov     x13, {callee}\n"
        "[callee]           str     {callee}, [x17, #{state.callee}]\n"
        PREPARE_FIXED_STEP
        CALL("[short]", "x17", "{state.trace_call}")
        CALL("[long]", "x17", "{state.trace_target}")
        "               9:\n",
        .clobbers = STEP_CLOBBERS,
        .operands = {INPUT("callee", "r", callee), STEP_OPERANDS(step), NUMBER("long", is_long),
                     NUMBER("short", !is_long)}});
}

// Signals: a handler leaves the thread's callee as it found it.
static void add_forgetting_callee(struct emitter *emitter) {
    assembly_emit(emitter, &(struct assembly){
        TRACE_GATE
        STATE
        "                   str     xzr, [x17, #{state.callee}]\n"
        "               9:\n",
        .clobbers = CLOBBERS,
        .operands = {THREAD_OPERAND}});
}

// Signals: a handler that comes before the trampoline has reserved appears to be called by the call
// that has just returned.
static void add_return_step(struct emitter *emitter, struct step_probe step) {
    assembly_emit(emitter, &(struct assembly){
        STEP_GATE
        PREPARE_FIXED_STEP
        CALL("", "x17", "{state.trace_return}")
        "               9:\n",
        .clobbers = STEP_CLOBBERS,
        .operands = {STEP_OPERANDS(step)}});
}

static void add_chosen_step(struct emitter *emitter, struct step_probe step, LLVMValueRef word) {
    assembly_emit(emitter, &(struct assembly){
        "                   cbz     {word}, 9f\n"
        STEP_GATE
        "                   mov     x14, {word}\n"
        PREPARE_STEP
        CALL("", "x17", "{state.trace_return}")
        "               9:\n",
        .clobbers = STEP_CLOBBERS,
        .operands = {INPUT("word", "r", word), STEP_OPERANDS(step)}});
}

// Signals: taking the callee is two instructions, but a handler that comes between them puts back
// what it found.
static LLVMValueRef add_entry_step(struct emitter *emitter, struct step_probe step,
                                   LLVMValueRef function, LLVMValueRef stub) {
    return assembly_emit(emitter, &(struct assembly){
        "                   mov     {outside}, #0\n"
        STEP_GATE
        "                   ldr     x16, [x17, #{state.callee}]\n"
        "                   str     xzr, [x17, #{state.callee}]\n"
        "                   cmp     x16, {function}\n"
        "[stub]             ccmp    x16, {stub}, #4, ne\n"
        "                   b.eq    9f\n"
        "                   orr     {outside}, x16, #(1 << 63)\n"
        PREPARE_FIXED_STEP
        CALL("", "x17", "{state.trace_call}")
        "               9:\n",
        .clobbers = STEP_CLOBBERS,
        .operands = {OUTPUT("outside", "&r"), INPUT("function", "r", function),
                     INPUT("stub", "r", stub), STEP_OPERANDS(step)}});
}

// The code that this returns to may take any time, so the next step must read the clock.
//
// Signals: this is what puts the callee back for the code that a handler interrupted.
static void add_exit_step(struct emitter *emitter, struct step_probe step, LLVMValueRef outside) {
    assembly_emit(emitter, &(struct assembly){
        "                   cbz     {outside}, 9f\n"
        STEP_GATE
        PREPARE_FIXED_STEP
        CALL("", "x17", "{state.trace_call}")
        "                   and     x16, {outside}, #~(1 << 63)\n"
        "                   str     x16, [x17, #{state.callee}]\n"
        "                   mov     x16, #-1\n"
        "                   str     x16, [x17, #{state.clock_budget}]\n"
        "               9:\n",
        .clobbers = STEP_CLOBBERS,
        .operands = {INPUT("outside", "r", outside), STEP_OPERANDS(step)}});
}

const struct trace_probes aarch64_trace_probes = {
    // A frame keeps its return address wherever it suits, so that would differ after a tail call.
    .position_intrinsic = "llvm.sponentry",
    .spending = add_spending,
    .call_step = add_call_step,
    .forgetting_callee = add_forgetting_callee,
    .return_step = add_return_step,
    .chosen_step = add_chosen_step,
    .entry_step = add_entry_step,
    .exit_step = add_exit_step,
};
