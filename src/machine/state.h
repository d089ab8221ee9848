// What is known at one point of a path: the registers, the flags, and a few words of the frame.
//
// Code is taken not to overwrite its saved return address and stack pointers through a stray
// pointer. Any other word is given up as soon as something might write to it.
#pragma once

#include "machine/value.h"

enum { MOST_SLOTS = 12 };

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
    uint8_t slot_count;
    struct flags flags;
    struct slot slots[MOST_SLOTS];
    struct value registers[REGISTER_SLOTS]; // last, so that a copy can leave out the unused
};

// `address` is in the stack. A size of 0 is not known, and `value` may be NULL.
void state_store(struct state *state, const struct value *address, unsigned bytes,
                 const struct value *value);
// NULL when the word is not known.
const struct value *state_slot(const struct state *state, const struct value *address,
                               unsigned bytes);
// For when other code may have written to the frame. `kept` says which constants to keep.
void state_forget_constants(struct state *state, const struct code_file *file,
                            bool (*kept)(const struct code_file *, const struct value *));
// Keeps only what is the same on every path: the frame, and the return address.
void state_forget_paths(struct state *state, unsigned register_count);
// Those of a callee's frame.
void state_forget_below(struct state *state, const struct value *stack_pointer);
// Before an instruction gives out its id again.
void state_retire_id(struct state *state, unsigned register_count, uint32_t id);

// Whether `into` has changed.
bool state_join(const struct code_file *file, unsigned register_count, struct state *into,
                const struct state *from, bool widens);

enum verdict { VERDICT_OPEN, VERDICT_TRUE, VERDICT_FALSE };

enum verdict state_decide(const struct code_file *file, const struct state *state,
                          enum condition condition);
void state_assume(const struct code_file *file, unsigned register_count, struct state *state,
                  enum condition condition);
