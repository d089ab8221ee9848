// The walk of one procedure: an abstract interpretation of its effects.
//
// A state is kept for each *block*, which starts wherever a branch or a return has arrived. The
// walk runs a block to its end, joins the resulting state into those of its successors, and runs
// again any block whose state has changed. States only become vaguer, so that ends. All that is
// found on the way is kept, since the last and vaguest run of each block covers every real one.
//
// A callee is normally summed up by its own walk, which is done first. One that does not simply
// return, such as a thunk or a shared prologue, is walked as a part of its caller, in a *context*
// that keeps its states apart from those of its other calls.
#pragma once

#include "machine/procedure.h"
#include "machine/state.h"

struct decoded {
    uint64_t code_address;
    struct instruction instruction;
    uint32_t first_effect;
    uint32_t next; // 1 + the index of the instruction after it, once that is decoded
    bool starts_block, has_run;
};

struct block {
    struct state *state;
    uint32_t instruction;
    uint8_t changes;
    bool pending;
    uint64_t after_call; // a call that returns to it
};

// Context 0 is the procedure's own code.
struct context {
    uint64_t call;           // the instruction of the procedure's own that led here
    uint64_t return_address; // 0 after a jump
    struct address_range range;
    uint32_t parent, depth;
};

// What one attempt at a walk learns for the next.
struct lessons {
    struct map endless_calls; // by 1 + their addresses
    struct map table_starts;  // likewise
    bool jumps_anywhere;      // so no constant is carried from block to block
    unsigned attempts;
};

struct walk {
    struct procedures_of_file *procedures;
    const struct code_file *file;
    const struct instruction_set *set;
    struct procedure *procedure;
    struct procedure_hints hints;
    struct lessons lessons;
    unsigned register_count;
    int64_t entry_offset; // of the stack pointer

    ARRAY(struct decoded) instructions;
    ARRAY(struct effect) effects;
    struct map by_address; // from 1 + a code address to 1 + an index in the instructions
    ARRAY(struct block) blocks;
    struct map block_keys;
    ARRAY(uint64_t) pending; // a heap of blocks, each under its address
    ARRAY(struct context) contexts;
    struct map context_keys, call_keys, mentions;
    struct state *computed_jump;
    uint64_t searched; // bytes of the range, for code that nothing has reached
    uint64_t steps, probing_steps;

    ARRAY(uint64_t) needed;             // callees to be walked before it can go on
    ARRAY(uint64_t) suspects;           // calls that cannot return if the code is to make sense
    ARRAY(struct address_range) tables; // those that were read without a checked index
    bool misread_table, makes_calls, indexes_frame, escaped, has_other_result;
    uint32_t written, saved; // registers

    uint64_t address; // of the instruction that is being run, without a mode
    uint64_t next;    // the code address after it
};

// In walk.c. `walk_run` returns when it has finished, or with callees in `needed`.
llscope_error *walk_start(struct walk *walk);
llscope_error *walk_run(struct walk *walk);
// Keeps the lessons, and all that comes before them.
void walk_clear(struct walk *walk);
// Joins the state into that of the block at a code address. It may change `state->holds`.
llscope_error *walk_arrive(struct walk *walk, struct state *state, uint64_t code_address);
llscope_error *walk_decode(struct walk *walk, uint64_t code_address, uint32_t *index);
llscope_error *walk_add_gap(struct walk *walk, const struct state *state, enum code_gap cause);

// The instruction to blame, which is in the procedure's own code.
static inline uint64_t walk_place(const struct walk *walk, const struct state *state) {
    return state->context ? walk->contexts.items[state->context].call : walk->address;
}

static inline struct value *stack_pointer_of(const struct walk *walk, struct state *state) {
    return &state->registers[walk->set->stack_pointer];
}

// In apply.c.
struct value walk_operand(const struct walk *walk, const struct state *state,
                          const struct operand *operand);
// For any effect that does not transfer control.
llscope_error *walk_apply(struct walk *walk, struct state *state, const struct effect *effect);
llscope_error *walk_set(struct walk *walk, struct state *state, uint8_t reg, struct value value);
void walk_note_depth(struct walk *walk, struct state *state);
void walk_forget_frame(const struct walk *walk, struct state *state, bool by_call);

// In transfers.c. For a jump or a call. It ends the path, and changes the state.
llscope_error *walk_transfer(struct walk *walk, struct state *state, const struct effect *effect);

// In jump_tables.c. Leaves the targets empty when they are not known.
llscope_error *walk_read_table(struct walk *walk, const struct value *entry,
                               const struct effect *effect, uint64_t place, address_list *targets);
// For a jump to any label of the procedure. When all else has run, the second takes the state of
// such jumps to the next code that nothing has reached.
llscope_error *walk_note_computed_jump(struct walk *walk, const struct state *state);
llscope_error *walk_enter_unreached(struct walk *walk);
