// The probes that count by context. What count_probes.c says of all probes holds for these too.
//
// Stores: only its own thread relies on the order of what a ledger holds.
#include "arch/x86_64/compiler/gate.h"
#include "arch/x86_64/compiler/target.h"
#include "compiler/instrument/assembly.h"

// Where a JIT's code counts while it has no ledger.
static struct account spare_account;

// clang-format off

#define CONTEXTS_GATE GATE("{unit.contexts_thread}", "%r11")

#define LEDGER_IN_R11                                                                              \
    "                   movq    %fs:{thread.ledger}, %r11\n"                                       \
    "                   cmpq    ${ledger.none}, %r11\n"                                            \
    "                   jbe     9f\n"

// The processor ignores %es. It tells ../machine/effects.c that this call is a probe's.
#define CALL_THROUGH_LEDGER(field)                                                                 \
    "[built]            call    *" field "(%r11)\n"                                                \
    "[jit]              call    *%es:" field "(%r11)\n"

#define SPARE_ACCOUNT                                                                              \
    "[built]            leaq    " SPARE_LABEL "(%rip), {account}\n"                                \
    "[jit]              movabsq ${spare}, {account}\n"

// The slow path stays among the function's own instructions, where the unwind table covers it.
//
// Signals: a handler that comes before the last store seems to be called through the same link. It
// puts `call` back and clears `callee`. So this function may then seem to be called from outside,
// which leads to the same context.
static LLVMValueRef add_entry(struct emitter *emitter, struct context_entry entry) {
    return assembly_emit(emitter, &(struct assembly){
        "                   movabsq ${no_bearing}, {bearing}\n"
        "[function]         xorl    {outside:k}, {outside:k}\n"
        SPARE_ACCOUNT
        CONTEXTS_GATE
        "[function]         cmpq    $0, %fs:{thread.ledger}\n"
        "[function]         jne     0f\n"
        "[function]         call    *%fs:{thread.enter}\n"
        "               0:\n"
        LEDGER_IN_R11
        "                   movl    ${number}, %r10d\n"
        "[built]            addl    {unit.counter_offset}(%rip), %r10d\n"
        "                   movq    {ledger.call}(%r11), {bearing}\n"
        "[function]         movq    {ledger.callee}(%r11), %rax\n"
        "[function]         movq    $0, {ledger.callee}(%r11)\n"
        "[function]         cmpq    ${name}, %rax\n"
        "[function]         je      1f\n"
        "[stub]             cmpq    {stub}, %rax\n"
        "[stub]             je      1f\n"
        "[function]         cmpq    {function}, %rax\n"
        "[function]         jne     2f\n"
        "               1:  movl    {bearing:k}, %eax\n"
        "                   cmpl    %r10d, {link.function}(%r11,%rax)\n"
        "                   jne     3f\n"
        "                   movl    {link.account}(%r11,%rax), {account:k}\n"
        "                   subq    %rax, {bearing}\n"
        "                   addq    {account}, {bearing}\n"
        "                   addq    %r11, {account}\n"
        "                   cmpq    {bearing}, {account.limit}({account})\n"
        "                   jae     8f\n"
        "[function]         jmp     3f\n"
        "[function]     2:  btsq    $63, %r10\n"
        "[function]         decq    {outside}\n"
        "               3:  movabsq ${size}, %rax\n"
        "                   orq     %rax, %r10\n"
        "                   movabsq ${shape}, %rax\n"
        "[function]         movq    {position}, %r9\n"
        CALL_THROUGH_LEDGER("{ledger.enter}")
        "[function]         andq    %rax, {outside}\n"
        "                   movq    %r10, {bearing}\n"
        "                   movl    %r10d, {account:k}\n"
        "                   addq    %r11, {account}\n"
        "                   jmp     9f\n"
        "               8:  incq    {account.calls}({account})\n"
        "                   movq    {bearing}, {ledger.call}(%r11)\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = entry.function ? "~{rax},~{r9},~{r10},~{r11},~{flags}"
                                   : "~{rax},~{r10},~{r11},~{flags}",
        .operands = {OUTPUT("bearing", "&r"), OUTPUT("account", "&r"),
                     {"outside", entry.function ? "=&r" : NULL},
                     INPUT("function", "r", entry.function), INPUT("position", "r", entry.position),
                     INPUT("stub", "r", entry.stub), NUMBER("name", entry.name),
                     NUMBER("number", entry.counter + FUNCTION_GRAIN),
                     NUMBER("size", ENTRY_IDENTITY(0, entry.account_bytes)),
                     NUMBER("shape", ENTRY_SHAPE(entry.frame_bytes, entry.first_tail_link)),
                     NUMBER("no_bearing", NO_BEARING), NUMBER("spare", KEY(&spare_account))}});
}

// A call that is deeper than any context finds its own bearing in `call` already.
//
// Signals: a handler leaves `call` as it found it, and the count is one instruction.
static void add_call(struct emitter *emitter, LLVMValueRef bearing, uint32_t link,
                     uint64_t name) {
    assembly_emit(emitter, &(struct assembly){
        CONTEXTS_GATE
        LEDGER_IN_R11
        "[name]             movq    ${name}, {ledger.callee}(%r11)\n"
        "                   movq    {bearing}, %r10\n"
        "                   addq    ${offset}, %r10\n"
        "                   js      9f\n"
        "                   movq    %r10, {ledger.call}(%r11)\n"
        "                   movl    %r10d, %r10d\n"
        "                   incq    {link.calls}(%r11,%r10)\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = "~{r10},~{r11},~{flags}",
        .operands = {INPUT("bearing", "r", bearing), NUMBER("offset", link), NUMBER("name", name)}});
}

// Signals: as for the one above. A link's target is set once, and never changes.
static void add_indirect_call(struct emitter *emitter, LLVMValueRef bearing, uint32_t link,
                              LLVMValueRef target) {
    assembly_emit(emitter, &(struct assembly){
        CONTEXTS_GATE
        LEDGER_IN_R11
        "                   movq    {target}, {ledger.callee}(%r11)\n"
        "                   movq    {bearing}, %r10\n"
        "                   addq    ${offset}, %r10\n"
        "                   js      9f\n"
        "                   movl    %r10d, %eax\n"
        "                   cmpq    {target}, {link.target}(%r11,%rax)\n"
        "                   je      0f\n"
        "                   movq    {target}, %rax\n"
        CALL_THROUGH_LEDGER("{ledger.target}")
        "                   jmp     9f\n"
        "               0:  incq    {link.calls}(%r11,%rax)\n"
        "                   movq    %r10, {ledger.call}(%r11)\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = "~{rax},~{r10},~{r11},~{flags}",
        .operands = {INPUT("bearing", "r", bearing), INPUT("target", "r", target),
                     NUMBER("offset", link)}});
}

// Signals: a handler that comes before the store seems to be called by the call that has just
// ended. If a handler forks, the child counts instructions in its parent's account up to here.
static LLVMValueRef add_comeback(struct emitter *emitter, LLVMValueRef bearing) {
    return assembly_emit(emitter, &(struct assembly){
        SPARE_ACCOUNT
        CONTEXTS_GATE
        LEDGER_IN_R11
        "                   movq    {bearing}, {ledger.call}(%r11)\n"
        "                   movl    {bearing:k}, {account:k}\n"
        "                   addq    %r11, {account}\n"
        "                   cmpq    $0, {account.limit}({account})\n"
        "                   jne     9f\n"
        "                   movq    {bearing}, %r10\n"
        CALL_THROUGH_LEDGER("{ledger.visit}")
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = "~{r10},~{r11},~{flags}",
        .operands = {OUTPUT("account", "&r"), INPUT("bearing", "r", bearing),
                     NUMBER("spare", KEY(&spare_account))}});
}

// Signals: this is what puts `call` back for the code that a handler interrupted.
static void add_exit(struct emitter *emitter, LLVMValueRef outside) {
    assembly_emit(emitter, &(struct assembly){
        "                   testq   {outside}, {outside}\n"
        "                   jz      9f\n"
        CONTEXTS_GATE
        LEDGER_IN_R11
        "                   movq    {outside}, {ledger.call}(%r11)\n"
        "                   movq    $0, {ledger.callee}(%r11)\n"
        "               9:\n",
        .from_gate = "(%r11)",
        .clobbers = "~{r11},~{flags}",
        .operands = {INPUT("outside", "r", outside)}});
}

// Signals: it is one instruction.
static void add_addition(struct emitter *emitter, LLVMValueRef address, uint32_t offset,
                         uint32_t amount) {
    assembly_emit(emitter, &(struct assembly){
        "                   addq    ${amount}, {offset}({address})\n",
        .clobbers = "~{flags}",
        .operands = {INPUT("address", "r", address), NUMBER("offset", offset),
                     NUMBER("amount", amount)}});
}

const struct context_probes x86_64_context_probes = {
    .entry = add_entry,
    .call = add_call,
    .indirect_call = add_indirect_call,
    .comeback = add_comeback,
    .exit = add_exit,
    .addition = add_addition,
};
