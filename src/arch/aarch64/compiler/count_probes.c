// The probes that count. What phrases.h says holds for them all. No order of stores matters here,
// since a counter means something by itself.
#include "arch/aarch64/compiler/phrases.h"

// clang-format off

#define COUNTS_GATE GATE("{unit.counts_thread}") BASE("[built]", "x15", "{unit.counter_offset}")

// From the thread's counters in x16, this leaves the address of one of them in x15. An exclusive
// load faults unless it is aligned, so the mark of a thread that has no slot must go.
#define FIND_COUNTER                                                                               \
    "                   and     x16, x16, #~{unclaimed}\n"                                         \
    "[built]            add     x16, x16, x15\n"                                                   \
    ADD_24("x15", "x16", "{counter}")
#define COUNTER_OPERANDS(counter)                                                                  \
    THREAD_OPERAND, NUMBER("unclaimed", COUNTERS_UNCLAIMED), NUMBER("counter", counter)

#define LOAD_COUNTERS                                                                              \
    "                   mrs     x16, tpidr_el0\n"                                                  \
    "                   ldr     x16, [x16, x17]\n"
_Static_assert(THREAD_COUNTERS == 0, "they come first");

// The thread's counters are looked up anew each time. They change across a fork, and when a
// coroutine changes thread.
//
// Signals: if a handler forks between that and the addition, the child adds this one to its
// parent's counter.
static void add_count(struct emitter *emitter, uint32_t counter) {
    assembly_emit(emitter, &(struct assembly){
        COUNTS_GATE
        LOAD_COUNTERS
        FIND_COUNTER
        ADD_TO("x15", "#1", "w17")
        "               9:\n",
        .clobbers = CLOBBERS,
        .operands = {COUNTER_OPERANDS(counter)}});
}

// Signals: a handler may get the thread its slot between the test and the call. llscope_enter tests
// again with signals blocked.
static void add_entry(struct emitter *emitter, bool counts, uint32_t counter) {
#define CLAIM_SLOT                                                                                 \
        COUNTS_GATE                                                                                \
        STATE                                                                                      \
        "                   ldr     x16, [x17, #{state.counters}]\n"                               \
        "                   tbz     x16, #0, 1f\n"                                                 \
        CALL("", "x17", "{state.enter}")                                                           \
        "                   ldr     x16, [x17, #{state.counters}]\n"                               \
        "               1:\n"
    _Static_assert(COUNTERS_UNCLAIMED == 1 << 0, "the bit that is tested");
    assembly_emit(emitter, &(struct assembly){
        counts ? CLAIM_SLOT FIND_COUNTER ADD_TO("x15", "#1", "w17") "9:\n" : CLAIM_SLOT "9:\n",
        .clobbers = CLOBBERS ",~{lr}",
        .operands = {COUNTER_OPERANDS(counter)}});
}

// It gives 0 while the gate is shut, and additions to that are passed over.
//
// Signals: if a handler forks, the child goes on with its parent's counters until it asks again.
static LLVMValueRef add_counters(struct emitter *emitter) {
    return assembly_emit(emitter, &(struct assembly){
        "[built]            mov     {base}, #0\n"
        COUNTS_GATE
        LOAD_COUNTERS
        "                   and     {base}, x16, #~{unclaimed}\n"
        "[built]            add     {base}, {base}, x15\n"
        "               9:\n",
        .clobbers = CLOBBERS,
        .operands = {OUTPUT("base", "&r"), COUNTER_OPERANDS(0)}});
}

// Signals: the root's key is set once, with signals blocked, and never changes. So a target that
// has matched it still does at the addition, and one that has not is looked at again by the
// trampoline.
static void add_indirect_count(struct emitter *emitter, uint32_t root, LLVMValueRef target) {
    assembly_emit(emitter, &(struct assembly){
        COUNTS_GATE
        STATE
        "                   ldr     x16, [x17, #{state.counters}]\n"
        FIND_COUNTER
        "                   ldr     x16, [x15, #{key}]\n"
        "                   cmp     x16, {target}\n"
        "                   b.eq    0f\n"
        "                   mov     x14, {target}\n"
        CALL("", "x17", "{state.miss}")
        "                   b       9f\n"
        "               0:  add     x15, x15, #{value}\n"
        ADD_TO("x15", "#1", "w17")
        "               9:\n",
        .clobbers = CALL_CLOBBERS,
        .operands = {INPUT("target", "r", target), COUNTER_OPERANDS(root), NUMBER("key", TRIE_KEY),
                     NUMBER("value", TRIE_VALUE)}});
}

// Signals: a handler that runs in a new child before this call still counts in the parent's slot.
static void add_fork_check(struct emitter *emitter, uint32_t gate) {
    assembly_emit(emitter, &(struct assembly){
        GATE(BUILT_LABEL "+{gate}")
        STATE
        CALL("", "x17", "{state.enter}")
        "               9:\n",
        .clobbers = CLOBBERS ",~{lr}",
        .operands = {THREAD_OPERAND, NUMBER("gate", gate)}});
}

const struct count_probes aarch64_count_probes = {
    .count = add_count,
    .entry = add_entry,
    .counters = add_counters,
    .indirect_count = add_indirect_count,
    .fork_check = add_fork_check,
};
