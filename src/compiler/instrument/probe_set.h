// What a processor must supply so that its code can record. Every processor's probes are built on
// every machine, since `llscope cc` may compile for another.
//
// Each function that takes an emitter adds one piece of inline assembly (assembly.h) where the
// emitter's builder is. A probe in a JIT finds its thread's state at `emitter->thread` from the
// thread pointer. A probe in a built unit does nothing while its gate is shut or its bypass is
// there, and adds the unit's base to each number that it is given (`struct built_unit`). No probe
// may have a memory operand or clobber memory: that is how costs.c tells probes from the program's
// own assembly. Each must be right whichever of its instructions a signal comes after, and must
// keep the order that format/arena/event_stream.h asks for.
#pragma once

#include <llvm-c/Types.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct emitter;

// A `counter` or a `root` is an offset in bytes among the thread's counters.
struct count_probes {
    // Adds one to the counter.
    void (*count)(struct emitter *emitter, uint32_t counter);
    // Calls llscope_enter if the thread has no slot yet. Then, if it `counts`, adds one too.
    void (*entry)(struct emitter *emitter, bool counts, uint32_t counter);
    // Returns the address of the thread's counters, for `addition`.
    LLVMValueRef (*counters)(struct emitter *emitter);
    // Counts a call of `target` in the trie with this root.
    void (*indirect_count)(struct emitter *emitter, uint32_t root, LLVMValueRef target);
    // Calls llscope_enter, which notices a fork. `gate` is an offset in `struct built_unit`.
    void (*fork_check)(struct emitter *emitter, uint32_t gate);
};

struct memory_probes {
    // Leaves the site's number in the thread's `allocation_site`.
    void (*origin)(struct emitter *emitter, uint32_t site);
    // Reserves a segment's `bytes`, and writes a header with this code. Returns the header's
    // address, which is SPARE_LABEL while the gate is shut. segments.c stores the other words.
    LLVMValueRef (*segment)(struct emitter *emitter, uint32_t code, uint32_t bytes);
    // Whether a word that tells of those before it must be stored with release.
    bool reorders_stores;
    // The bits of a pointer that are no part of its address.
    uint64_t tag_bits;
};

enum comparison { COMPARE_BYTES, COMPARE_STRINGS, COMPARE_LETTERS };

// These read the program's memory, in order to measure what a call of the C library has touched.
// While the gate is shut they read nothing, and return 0. A character has 1 byte or 4.
struct length_probes {
    // For a built unit: its gate for memory, so that all of the measuring can be passed over.
    LLVMValueRef (*memory_gate)(struct emitter *emitter);
    // The word at an address, or 0 if `wanted` is 0.
    LLVMValueRef (*load)(struct emitter *emitter, LLVMValueRef address, LLVMValueRef wanted);
    // The characters before the first NUL, and at most `limit`.
    LLVMValueRef (*string_length)(struct emitter *emitter, LLVMValueRef string, LLVMValueRef limit,
                                  unsigned character_bytes);
    // The characters up to and with the first that differs, and at most `limit`. Strings and
    // letters also end with a NUL, and the two cases of an ASCII letter do not differ.
    LLVMValueRef (*equal_length)(struct emitter *emitter, LLVMValueRef first, LLVMValueRef second,
                                 LLVMValueRef limit, unsigned character_bytes,
                                 enum comparison comparison);
};

struct context_entry {
    uint32_t counter; // its offset among the counters
    uint32_t account_bytes, first_tail_link, frame_bytes;
    // These are only for a function that code without probes can call. `stub` may be NULL anyway.
    // `position` is where the function keeps its return address.
    LLVMValueRef function, position, stub;
    uint64_t name; // what a direct call of it leaves in the ledger's callee
};

// These count by context, as format/arena/contexts.h explains. They do nothing in a thread that has
// no ledger.
struct context_probes {
    // At a function's start. Returns a struct of the bearing, the account and, if there is a
    // `function`, its `outside`: the call to put back, or 0 if it was the ledger's callee.
    LLVMValueRef (*entry)(struct emitter *emitter, struct context_entry entry);
    // Before a direct call, which leaves `name` as the callee unless that is 0.
    void (*call)(struct emitter *emitter, LLVMValueRef bearing, uint32_t link, uint64_t name);
    void (*indirect_call)(struct emitter *emitter, LLVMValueRef bearing, uint32_t link,
                          LLVMValueRef target);
    // Wherever control comes back, perhaps in another thread or process. Returns the account.
    LLVMValueRef (*comeback)(struct emitter *emitter, LLVMValueRef bearing);
    // At the function's end.
    void (*exit)(struct emitter *emitter, LLVMValueRef outside);
    // Adds to the word at this offset from an account or from the counters. Where nothing is
    // counted, the probe that gave `address` has chosen one that makes this harmless.
    void (*addition)(struct emitter *emitter, LLVMValueRef address, uint32_t offset,
                     uint32_t amount);
};

// A step of a call trace, for a probe to write by way of a trampoline.
struct step_probe {
    LLVMValueRef position; // what the trace's `position_intrinsic` gave in this function
    uint64_t word;         // the step, with 0 for its position
    bool has_counter;      // so a built unit must add its base
    uint32_t cost;         // to take from the clock's budget first
};

struct trace_probes {
    // Gives an address in the stack that is the same for a function and its tail calls.
    const char *position_intrinsic;
    // Takes `amount` from the clock's budget, for the next probe to find.
    void (*spending)(struct emitter *emitter, LLVMValueRef amount);
    // Before a call. It leaves `callee` in the thread's state, unless that is NULL. If the step is
    // a long one, `callee` is also its second word.
    void (*call_step)(struct emitter *emitter, struct step_probe step, LLVMValueRef callee);
    // Clears the thread's callee, so that the next step does not read the clock for its sake.
    void (*forgetting_callee)(struct emitter *emitter);
    // After a call.
    void (*return_step)(struct emitter *emitter, struct step_probe step);
    // The same, where only the running code knows the step's `word`. A word of 0 is not written.
    void (*chosen_step)(struct emitter *emitter, struct step_probe step, LLVMValueRef word);
    // At a function's start. It takes the thread's callee, and writes the step unless that was this
    // function, or its `stub`, which may be NULL. Returns 0 if it wrote none, and otherwise that
    // callee with its top bit set.
    LLVMValueRef (*entry_step)(struct emitter *emitter, struct step_probe step,
                               LLVMValueRef function, LLVMValueRef stub);
    // At its end. Unless `outside`, which the one above returned, is 0, it writes the step, puts
    // that callee back, and leaves the clock's budget spent.
    void (*exit_step)(struct emitter *emitter, struct step_probe step, LLVMValueRef outside);
};

struct probe_set {
    const char *name; // what messages call the processor
    // Whether code for this one of the target's triples can have probes.
    bool (*fits)(const char *triple);
    // The mnemonic of a system call, to be looked for in a program's own inline assembly.
    const char *system_call;
    // The starts of the names of intrinsics that a probe nearby would keep from ever succeeding,
    // with spaces between. A function that has one gets no probes.
    const char *exclusive_intrinsics;
    // An attribute that a function with probes needs, or NULL.
    const char *function_attribute;

    // That of a `struct built_unit` in an object.
    uint32_t unit_alignment;
    // For a built unit: appends to the module a constructor at REGISTER_LABEL. It passes
    // BUILT_LABEL to llscope_register_unit, unless that weak symbol is null.
    void (*constructor)(struct emitter *emitter);

    const struct count_probes *counts;
    const struct memory_probes *memory;
    const struct length_probes *lengths;
    const struct context_probes *contexts;
    const struct trace_probes *trace;
};
