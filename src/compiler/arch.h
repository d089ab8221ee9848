// What a processor must supply to the compiler. arch/arch.h says where the answers go.
#pragma once

#include <llvm-c/Types.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct emitter;
struct target;

// TARGETS

// The targets that need more than LLVM's own account of their code, ending with NULL. A target's
// code may be analysed on any machine, so a processor may list those of other processors too.
extern const struct target *const arch_targets[];

// What messages call the processor.
extern const char arch_name[];
// Whether code for this triple, which is not empty, can run here with probes.
bool arch_runs(const char *triple);
// Whether a pointer of this LLVM address space is an ordinary address in the process.
bool arch_is_flat(unsigned address_space);
// Whether this text of a program's own inline assembly has a system call.
bool arch_makes_system_call(const char *text, size_t length);

// PROBES
//
// Each arch_emit_ function adds one piece of inline assembly (instrument/assembly.h) where the
// emitter's builder is. A probe in a JIT finds its thread's state at `emitter->thread` from the
// thread pointer. A probe in a built unit does nothing while its gate is shut or its bypass is
// there, and adds the unit's base to each number that it is given (`struct built_unit`). No probe
// may have a memory operand or clobber memory: that is how costs.c tells probes from the program's
// own assembly. Each must be right whichever of its instructions a signal comes after, and must
// make its stores visible in the order that format/arena/event_stream.h asks for.

// Gives a function whatever attributes its probes need.
void arch_prepare_function(LLVMValueRef function);
// For a built unit: appends to the module its `struct built_unit` at BUILT_LABEL, and a constructor
// that passes that to llscope_register_unit unless this weak symbol is null. It also appends
// `spare` bytes at SPARE_LABEL.
void arch_emit_registration(struct emitter *emitter, uint64_t spare);

// Adds one to the counter that lies `counter` bytes into the thread's counters.
void arch_emit_count(struct emitter *emitter, uint32_t counter);
// Calls llscope_enter if the thread has no slot yet. Then, if it `counts`, does as the one above.
void arch_emit_entry(struct emitter *emitter, bool counts, uint32_t counter);
// Returns the address of the thread's counters, or SPARE_LABEL until it is armed.
LLVMValueRef arch_emit_counters(struct emitter *emitter);
// Counts a call of `target` in the trie whose root lies `root` bytes into the thread's counters.
void arch_emit_indirect_count(struct emitter *emitter, uint32_t root, LLVMValueRef target);
// Calls llscope_enter, which notices a fork. `gate` is an offset in `struct built_unit`.
void arch_emit_fork_check(struct emitter *emitter, uint32_t gate);

// Leaves the site's number in the thread's `allocation_site`.
void arch_emit_origin(struct emitter *emitter, uint32_t site);
// Reserves a segment's `bytes`, and writes a header with this code. Returns the header's address,
// which is SPARE_LABEL while the gate is shut. segments.c fills the rest with volatile stores.
LLVMValueRef arch_emit_segment(struct emitter *emitter, uint32_t code, uint32_t bytes);

// These read the program's memory, in order to measure what a call of the C library has touched.
// While the gate is shut they read nothing, and return 0. A character has 1 byte or 4.
enum comparison { COMPARE_BYTES, COMPARE_STRINGS, COMPARE_LETTERS };
// For a built unit: its gate for memory, so that all of the measuring can be passed over.
LLVMValueRef arch_emit_memory_gate(struct emitter *emitter);
// The word at an address, or 0 if `wanted` is 0.
LLVMValueRef arch_emit_load(struct emitter *emitter, LLVMValueRef address, LLVMValueRef wanted);
// The characters before the first NUL, and at most `limit`.
LLVMValueRef arch_emit_string_length(struct emitter *emitter, LLVMValueRef string,
                                     LLVMValueRef limit, unsigned character_bytes);
// The characters up to and with the first that differs, and at most `limit`. Strings and letters
// also end with a NUL, and the two cases of an ASCII letter do not differ.
LLVMValueRef arch_emit_equal_length(struct emitter *emitter, LLVMValueRef first,
                                    LLVMValueRef second, LLVMValueRef limit,
                                    unsigned character_bytes, enum comparison comparison);

// These count by context, as format/arena/contexts.h explains. They do nothing in a thread that has
// no ledger. An `account` is an address, which is that of spare room where nothing is counted.
struct context_entry {
    uint32_t counter; // its offset among the counters
    uint32_t account_bytes, first_tail_link, frame_bytes;
    // These are only for a function that code without probes can call. `stub` may be NULL anyway.
    LLVMValueRef function, position, stub;
    uint64_t name; // what a direct call of it leaves in the ledger's callee
};
struct context_values {
    LLVMValueRef bearing, account;
    LLVMValueRef outside; // the call to put back, or 0 if the function was the ledger's callee
};
// At a function's start.
struct context_values arch_emit_context_entry(struct emitter *emitter, struct context_entry entry);
// Before a direct call, which leaves `name` as the callee unless that is 0, and an indirect one.
void arch_emit_context_call(struct emitter *emitter, LLVMValueRef bearing, uint32_t link,
                            uint64_t name);
void arch_emit_context_target(struct emitter *emitter, LLVMValueRef bearing, uint32_t link,
                              LLVMValueRef target);
// Wherever control comes back, perhaps in another thread or process. Returns the account.
LLVMValueRef arch_emit_context_return(struct emitter *emitter, LLVMValueRef bearing);
// At the function's end.
void arch_emit_context_exit(struct emitter *emitter, LLVMValueRef outside);
// Adds to the word at this offset from an address.
void arch_emit_addition(struct emitter *emitter, LLVMValueRef address, uint32_t offset,
                        uint32_t amount);

// A step of a call trace, for a probe to write by way of a trampoline.
struct step_probe {
    LLVMValueRef position; // the address of the function's return address
    uint64_t word;         // the step, with 0 for its position
    bool has_counter;      // so a built unit must add its base
    uint32_t cost;         // to take from the clock's budget first
};

// Takes `amount` from the clock's budget, for the next probe to find.
void arch_emit_spending(struct emitter *emitter, LLVMValueRef amount);
// Before a call. It leaves `callee` in the thread's state, unless that is NULL. If the step is a
// long one, `callee` is also its second word.
void arch_emit_call_step(struct emitter *emitter, struct step_probe step, LLVMValueRef callee);
// Clears the thread's callee, so that the next step does not read the clock for its sake.
void arch_emit_forgetting_callee(struct emitter *emitter);
// After a call.
void arch_emit_return_step(struct emitter *emitter, struct step_probe step);
// The same, where only the running code knows the step's `word`. A word of 0 is not written.
void arch_emit_chosen_step(struct emitter *emitter, struct step_probe step, LLVMValueRef word);
// At a function's start. It takes the thread's callee, and writes the step unless that was this
// function, or its `stub`, which may be NULL. Returns 0 if it wrote none, and otherwise that callee
// with its top bit set.
LLVMValueRef arch_emit_entry_step(struct emitter *emitter, struct step_probe step,
                                  LLVMValueRef function, LLVMValueRef stub);
// At its end. Unless `outside`, which the one above returned, is 0, it writes the step, puts that
// callee back, and leaves the clock's budget spent.
void arch_emit_exit_step(struct emitter *emitter, struct step_probe step, LLVMValueRef outside);
