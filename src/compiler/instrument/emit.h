// The instrumenter's state. Each probe is one piece of inline assembly: that keeps its instructions
// together and single at every optimisation level, and leaves the control flow as it is.
#pragma once

#include "compiler/instrument/instrument.h"
#include "compiler/instrument/probe_set.h"

// What the probes that count a function by context share.
struct context_function {
    LLVMValueRef bearing, outside; // from the probe at its entry; the second may be NULL
    // Where blocks are counted, these variables have the addresses of the account and the thread's
    // counters. They are found anew wherever control comes back, which saves that in each block.
    LLVMValueRef account, counters;
};

// A place to which control may come back, though no call is before it.
struct comeback {
    uint32_t function;
    LLVMValueRef before;
};

// The probes of one call of the C library, which a built unit passes over while its gate is shut.
struct gated_code {
    LLVMValueRef is_open, last;
};

struct emitter {
    struct description *description;
    struct unit *unit;
    LLVMBuilderRef builder;
    LLVMContextRef context;
    const struct probe_set *probes;
    int32_t thread;                          // as `thread_offset` in the options
    ARRAY(struct context_function) contexts; // by a function's row, where they are counted
    ARRAY(struct comeback) comebacks;
    index_array block_lengths;
    ARRAY(struct gated_code) gated;
    struct map returning_tail_calls; // those that a probe follows
};

// The block's first instruction that a probe may go before.
LLVMValueRef emit_first_place(LLVMBasicBlockRef block);

// Adds one to a counter of the function with this row, where the builder is.
void emit_count(struct emitter *emitter, uint32_t function, uint32_t counter);

static inline uint32_t counter_offset(const struct emitter *emitter, uint32_t counter) {
    return (emitter->unit->header.counter_base + counter - 1) * 8;
}

// Calls an intrinsic that is overloaded on one type, with an argument unless that is NULL.
LLVMValueRef emit_intrinsic(LLVMBuilderRef builder, const char *name, LLVMTypeRef type,
                            LLVMValueRef argument);
// Calls one that gives an address in the running function's frame.
LLVMValueRef emit_stack_address(struct emitter *emitter, const char *name);
// The address of the lazy JIT's stub through which a function is called, or NULL.
LLVMValueRef emit_stub_of(const struct emitter *emitter, LLVMValueRef function);

// Whether only calls with probes reach the function.
static inline bool is_private_callee(const struct unit_function *callee) {
    return (callee->flags & FUNCTION_LOCAL) && !callee->entry_counter && !callee->alias_of &&
           !(callee->flags & (FUNCTION_IFUNC | FUNCTION_SKIPPED));
}

static inline const struct unit_site *call_site_of(const struct emitter *emitter,
                                                   LLVMValueRef instruction) {
    uint64_t row = map_get(&emitter->description->call_sites, KEY(instruction));
    return row ? &emitter->unit->sites.items[row] : NULL;
}

// In registration.c. Lets a built unit join a recording, and gives it `spare` bytes at SPARE_LABEL.
void emit_registration(struct emitter *emitter, uint64_t spare);

// In tail_calls.c. A call that is marked as one is no tail call where the function has a result of
// its own to give.
LLVMValueRef tail_call_of(LLVMBasicBlockRef block);
// To be told before a probe is put after a call, which then is no tail call any more.
void tail_call_will_return(struct emitter *emitter, LLVMValueRef call);
// Whether it would be one, but for such a probe.
bool is_returning_tail_call(const struct emitter *emitter, LLVMValueRef call);
// Nobody would report the end of a tail call that leaves to code without recording. So where
// `outside` is not 0, which costs one frame however long the chain, a copy of the call is an
// ordinary one. Returns the copy's return instruction, or NULL if the call must stay as it is.
LLVMValueRef emit_ordinary_copy(struct emitter *emitter, LLVMValueRef call, LLVMValueRef outside);

// In contexts.c. The first gives each call its link. The rest come in this order: before there is
// any probe, after those of blocks, once returns are folded, and after all others.
void contexts_plan(struct description *description);
llscope_error *contexts_find_comebacks(struct emitter *emitter);
llscope_error *emit_context_entries(struct emitter *emitter, bool counts_instructions);
// Counts the instructions of the block with this row where the builder is.
void emit_context_instructions(struct emitter *emitter, uint32_t block);
void emit_context_calls(struct emitter *emitter);
llscope_error *emit_context_exits(struct emitter *emitter);

// Adds the probes that trace a function's calls. Its returns must be folded already.
llscope_error *emit_call_trace(struct emitter *emitter, LLVMValueRef function,
                               uint32_t entry_counter);

// The next probe goes before `instruction`, and has its source location.
void emit_before(struct emitter *emitter, LLVMValueRef instruction);

// So that instrument_remove_probes knows it.
void emit_mark_probe(const struct emitter *emitter, LLVMValueRef call);

// In own_definitions.c. The first tells other modules which of the C library's functions this one
// defines. The second gives an i1 that says that no module with memory probes defines the function.
void emit_own_definitions(const struct emitter *emitter);
LLVMValueRef emit_is_the_librarys(struct emitter *emitter, const char *symbol);
// In library_lengths.c. If the segment that starts at this site is a call of the C library, the
// first gives its sites their extents. In a built unit it returns an i1 that says whether the gate
// is open, and otherwise NULL. The second adds the branches on those, after all other probes.
LLVMValueRef emit_library_lengths(struct emitter *emitter, uint32_t first_site);
void emit_library_gates(const struct emitter *emitter);

// Records a segment's sites where they happen, or all before `instead` when that is given.
void emit_segment(struct emitter *emitter, uint32_t segment, LLVMValueRef instead);
