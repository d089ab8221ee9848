// What is known at one point of a path: the registers, the flags, and a few words of the frame.
//
// Code is taken not to overwrite its saved return address and stack pointers through a stray
// pointer. Any other word is given up as soon as something might write to it.
#pragma once

#include "machine/frame_step.h"
#include "machine/value.h"

enum { MOST_SLOTS = 24 };

struct slot {
    int64_t offset;
    uint32_t base; // the id of its address
    uint32_t bytes;
    struct value value;
};

enum flags_kind { FLAGS_UNKNOWN, FLAGS_OF_COMPARISON, FLAGS_OF_ZERO };

struct flags {
    struct value a, b;
    uint8_t kind, bytes;
    bool of_stack_pointer;
};

struct state {
    uint64_t after_call; // the call that has just returned, if one has
    uint32_t context;    // see struct context
    uint8_t holds;       // a condition that is known to hold
    uint8_t probing;     // for so many instructions, a loop of stack probes is run and not joined
    bool escaped;        // there may be pointers into the frame
    bool wrote_below;    // the stack pointer and its red zone
    bool switched_tasks; // it has set Cortex-M's process stack pointer
    bool revived;        // only a doubt about some code's being dead leads here
    bool has_lowered;    // the stack pointer by a probe's step, on the way to this block's test
    uint8_t slot_count;
    uint16_t saved_fp; // where the caller's frame pointer is, as in a frame_step
    struct flags flags;
    struct value registers[REGISTER_SLOTS];
    struct slot slots[MOST_SLOTS]; // last, so that a block need not keep room for the unused
};

// What all the states of one walk share.
struct state_rules {
    const struct code_file *file;
    unsigned register_count;
    bool guesses; // an address that would be forgotten becomes a guess
};

static inline size_t state_bytes(const struct state *state) {
    return offsetof(struct state, slots) + state->slot_count * sizeof *state->slots;
}

// It leaves out the scratch registers.
void state_copy(const struct state_rules *rules, struct state *to, const struct state *from);

// `address` is in the stack. A size of 0 is not known, and `value` may be NULL.
void state_store(const struct state_rules *rules, struct state *state, const struct value *address,
                 unsigned bytes, const struct value *value);
// NULL when the word is not known.
const struct value *state_slot(const struct state *state, const struct value *address,
                               unsigned bytes);
// For when other code may have written to the frame.
void state_forget_constants(const struct state_rules *rules, struct state *state);
// Keeps only what is the same on every path: the frame, and the return address.
void state_forget_paths(const struct state_rules *rules, struct state *state);
// Those of a callee's frame.
void state_forget_below(struct state *state, const struct value *stack_pointer);
// Before an instruction gives out its id again.
void state_retire_id(const struct state_rules *rules, struct state *state, uint32_t id);
bool state_has_return_address(const struct state_rules *rules, const struct state *state);

// Whether `into` has changed. It never gains a slot.
bool state_join(const struct state_rules *rules, struct state *into, const struct state *from,
                bool widens);

enum verdict { VERDICT_OPEN, VERDICT_TRUE, VERDICT_FALSE };

enum verdict state_decide(const struct code_file *file, const struct state *state,
                          enum condition condition);
// In a loop of probes that goes on while the stack pointer is above some address: that address.
const struct value *state_probe_limit(const struct state *state, const struct value *stack_pointer,
                                      enum condition condition);
void state_assume(const struct state_rules *rules, struct state *state, enum condition condition);
