// The probes that count by context. What phrases.h says holds for these too. Where nothing is
// counted, the account is 0.
//
// Order: only its own thread relies on the order of what a ledger holds.
#include "arch/aarch64/compiler/phrases.h"

// clang-format off

#define CONTEXTS_GATE GATE("{unit.contexts_thread}")

#define LEDGER_IN_X15                                                                              \
    "                   ldr     x15, [x17, #{state.ledger}]\n"                                     \
    "                   cmp     x15, #{ledger.none}\n"                                             \
    "                   b.ls    9f\n"

// Leaves in x14 the bearing, moved on to the link, or leaves the probe if the call is deeper than
// any context. Such a call finds its own bearing in `call` already.
#define CALL_IN_X14                                                                                \
    "                   tbnz    {bearing}, #63, 9f\n"                                              \
    SET_32("", "x14", "{offset}")                                                                  \
    "                   add     x14, x14, {bearing}\n"                                             \
    "                   add     x17, x15, w14, uxtw\n"
_Static_assert(LINK_CALLS == 0, "so x17 is its address");

#define CONTEXT_CLOBBERS "~{x13}," CALL_CLOBBERS

// Signals: a handler that comes before the last store seems to be called through the same link. It
// puts `call` back and clears `callee`. So this function may then seem to be called from outside,
// which leads to the same context.
static LLVMValueRef add_entry(struct emitter *emitter, struct context_entry entry) {
    _Static_assert(LINK_ACCOUNT == LINK_FUNCTION + 4 && !(NO_BEARING & 0xffffffff0000), "assumed");
    LLVMValueRef top = entry.function ? emit_stack_address(emitter, "llvm.sponentry") : NULL;
    return assembly_emit(emitter, &(struct assembly){
        "                   movz    {bearing}, " PART("{no_bearing}", 0)
        "                   movk    {bearing}, " PART("{no_bearing}", 48)
        "                   mov     {account}, #0\n"
        "[function]         mov     {outside}, #0\n"
        CONTEXTS_GATE
        BASE("[built]", "w15", "{unit.counter_offset}")
        STATE
        SET_32("", "w14", "{number}")
        "[built]            add     w14, w14, w15\n"
        "[function]         ldr     x16, [x17, #{state.ledger}]\n"
        "[function]         cbnz    x16, 0f\n"
        CALL("[function]", "x17", "{state.enter}")
        "               0:\n"
        LEDGER_IN_X15
        "                   ldr     {bearing}, [x15, #{ledger.call}]\n"
        "[function]         ldr     x16, [x15, #{ledger.callee}]\n"
        "[function]         str     xzr, [x15, #{ledger.callee}]\n"
        SET_32("[function]", "w17", "{name}")
        "[function]         cmp     x16, w17, sxtw\n"
        "[stub]             ccmp    x16, {stub}, #4, ne\n"
        "[function]         ccmp    x16, {function}, #4, ne\n"
        "[function]         b.ne    2f\n"
        "                   add     x17, x15, {bearing:w}, uxtw\n"
        "                   ldr     x17, [x17, #{link.function}]\n" // with its account above
        "                   cmp     w17, w14\n"
        "                   b.ne    3f\n"
        "                   bfxil   {bearing}, x17, #32, #32\n"
        "                   add     {account}, x15, x17, lsr #32\n"
        "                   ldr     x16, [{account}, #{account.limit}]\n"
        "                   cmp     x16, {bearing}\n"
        "                   b.hs    8f\n"
        "[function]         b       3f\n"
        "[function]     2:  orr     x14, x14, #(1 << 63)\n"
        "[function]         mov     {outside}, #-1\n"
        "               3:  movz    x16, " PART("{size}", 32)
        "                   movk    x16, " PART("{size}", 48)
        "                   orr     x14, x14, x16\n"
        SET_64("", "x13", "{shape}")
        "[function]         mov     x12, {position}\n"
        "[function]         mov     x11, {top}\n"
        CALL("", "x15", "{ledger.enter}")
        "[function]         and     {outside}, {outside}, x13\n"
        "                   mov     {bearing}, x14\n"
        "                   add     {account}, x15, w14, uxtw\n"
        "                   b       9f\n"
        "               8:  add     x17, {account}, #{account.calls}\n"
        ADD_TO("x17", "#1", "w14")
        "                   str     {bearing}, [x15, #{ledger.call}]\n"
        "               9:\n",
        .clobbers = "~{x11},~{x12}," CONTEXT_CLOBBERS,
        .operands = {OUTPUT("bearing", "&r"), OUTPUT("account", "&r"),
                     {"outside", entry.function ? "=&r" : NULL},
                     INPUT("function", "r", entry.function), INPUT("position", "r", entry.position),
                     INPUT("top", "r", top), INPUT("stub", "r", entry.stub), THREAD_OPERAND,
                     NUMBER("name", entry.name),
                     NUMBER("number", entry.counter + FUNCTION_GRAIN),
                     NUMBER("size", ENTRY_IDENTITY(0, entry.account_bytes)),
                     NUMBER("shape", ENTRY_SHAPE(entry.frame_bytes, entry.first_tail_link)),
                     NUMBER("no_bearing", NO_BEARING)}});
}

// Signals: a handler leaves `call` as it found it.
static void add_call(struct emitter *emitter, LLVMValueRef bearing, uint32_t link, uint64_t name) {
    assembly_emit(emitter, &(struct assembly){
        CONTEXTS_GATE
        STATE
        LEDGER_IN_X15
        "[name]             movn    x16, #(~{name} & 0xffff)\n"
        "[name]             movk    x16, " PART("{name}", 16)
        "[name]             str     x16, [x15, #{ledger.callee}]\n"
        CALL_IN_X14
        "                   str     x14, [x15, #{ledger.call}]\n"
        ADD_TO("x17", "#1", "w14")
        "               9:\n",
        .clobbers = "~{x14}," CLOBBERS ",~{cc}",
        .operands = {INPUT("bearing", "r", bearing), THREAD_OPERAND, NUMBER("offset", link),
                     NUMBER("name", name)}});
}

// Signals: as for the one above. A link's target is set once, and never changes.
static void add_indirect_call(struct emitter *emitter, LLVMValueRef bearing, uint32_t link,
                              LLVMValueRef target) {
    assembly_emit(emitter, &(struct assembly){
        CONTEXTS_GATE
        STATE
        LEDGER_IN_X15
        "                   str     {target}, [x15, #{ledger.callee}]\n"
        CALL_IN_X14
        "                   ldr     x16, [x17, #{link.target}]\n"
        "                   cmp     x16, {target}\n"
        "                   b.eq    7f\n"
        "                   mov     x13, {target}\n"
        CALL("", "x15", "{ledger.target}")
        "                   b       9f\n"
        ADD_TO("x17", "#1", "w13")
        "                   str     x14, [x15, #{ledger.call}]\n"
        "               9:\n",
        .clobbers = CONTEXT_CLOBBERS,
        .operands = {INPUT("bearing", "r", bearing), INPUT("target", "r", target), THREAD_OPERAND,
                     NUMBER("offset", link)}});
}

// Signals: a handler that comes before the store seems to be called by the call that has just
// ended. If a handler forks, the child counts instructions in its parent's account up to here.
static LLVMValueRef add_comeback(struct emitter *emitter, LLVMValueRef bearing) {
    return assembly_emit(emitter, &(struct assembly){
        "                   mov     {account}, #0\n"
        CONTEXTS_GATE
        STATE
        LEDGER_IN_X15
        "                   str     {bearing}, [x15, #{ledger.call}]\n"
        "                   add     {account}, x15, {bearing:w}, uxtw\n"
        "                   ldr     x16, [{account}, #{account.limit}]\n"
        "                   cbnz    x16, 9f\n"
        "                   mov     x14, {bearing}\n"
        CALL("", "x15", "{ledger.visit}")
        "               9:\n",
        .clobbers = CONTEXT_CLOBBERS,
        .operands = {OUTPUT("account", "&r"), INPUT("bearing", "r", bearing), THREAD_OPERAND}});
}

// Signals: this is what puts `call` back for the code that a handler interrupted.
static void add_exit(struct emitter *emitter, LLVMValueRef outside) {
    assembly_emit(emitter, &(struct assembly){
        "                   cbz     {outside}, 9f\n"
        CONTEXTS_GATE
        STATE
        LEDGER_IN_X15
        "                   str     {outside}, [x15, #{ledger.call}]\n"
        "                   str     xzr, [x15, #{ledger.callee}]\n"
        "               9:\n",
        .clobbers = CLOBBERS ",~{cc}",
        .operands = {INPUT("outside", "r", outside), THREAD_OPERAND}});
}

static void add_addition(struct emitter *emitter, LLVMValueRef address, uint32_t offset,
                         uint32_t amount) {
#define ADDITION(preparation, amount)                                                              \
        "                   cbz     {address}, 9f\n"                                               \
        ADD_24("x17", "{address}", "{offset}")                                                     \
        preparation                                                                                \
        ADD_TO("x17", amount, "w15")                                                               \
        "               9:\n"
    bool is_small = amount < 1 << 12;
    assembly_emit(emitter, &(struct assembly){
        is_small ? ADDITION("", "#{amount}") : ADDITION(SET_32("", "x14", "{amount}"), "x14"),
        .clobbers = is_small ? CLOBBERS : "~{x14}," CLOBBERS,
        .operands = {INPUT("address", "r", address), NUMBER("offset", offset),
                     NUMBER("amount", amount)}});
}

const struct context_probes aarch64_context_probes = {
    .entry = add_entry,
    .call = add_call,
    .indirect_call = add_indirect_call,
    .comeback = add_comeback,
    .exit = add_exit,
    .addition = add_addition,
};
