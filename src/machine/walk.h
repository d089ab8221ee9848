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
#include "machine/unwind_tables.h"

struct decoded {
    uint64_t code_address;
    struct instruction instruction;
    uint32_t first_effect;
    uint32_t next;   // 1 + the index of the instruction after it, once that is decoded
    uint32_t block;  // 1 + the index of its block, in context 0 and with no condition known
    uint32_t runner; // 1 + the block that ran it last, if any has
    bool starts_block;
    bool is_in_step; // see walk_starts_instruction
};

struct block {
    uint32_t state; // where it starts in the walk's `states`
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
    struct procedure *callee; // NULL for a label of the procedure's own
    bool has_own_link;        // it, or one around it, was called in the usual way
    bool is_trial;            // it is followed as a part only because it has a gap of its own
};

// What one attempt at a walk learns for the next. Maps are by 1 + an address.
struct lessons {
    struct map endless_calls, table_starts, literals;
    struct map whole_calls; // whose callees made no more sense as parts
    bool guesses;           // see state_rules
    bool has_loose_jumps;
    bool jumps_anywhere; // so no constant is carried from block to block
    unsigned attempts;
};

// A call that cannot return if the code is to make sense.
struct suspect {
    uint64_t call;
    bool shares_frame; // with the other path, so the depths may differ by an alloca
};

// A trap, or a call that seems not to return, with code after it.
struct dead_end {
    uint64_t after; // a code address
    uint32_t block; // that ran it last
    bool is_revived;
};

// For the code that no path has reached.
struct unreached {
    ARRAY(struct dead_end) dead_ends;
    struct map by_place; // from 1 + the address of its last byte to 1 + an index in those
    uint32_t next_dead_end;

    struct state *jump; // of all the jumps that may lead to it
    bool jump_has_changed;
    address_list entered;     // with that state
    uint64_t searched, swept; // bytes of the range

    bool jumps_anywhere;
    // 1 + the place of a jump that is taken to be to a label only if there is such code, and of a
    // way out of the procedure that is believed only if there is none. Or 0.
    uint64_t unproven_jump, unproven_exit;
};

struct walk {
    struct procedures_of_file *procedures;
    const struct code_file *file;
    const struct instruction_set *set;
    struct procedure *procedure;
    struct procedure_hints hints;
    struct lessons lessons;
    struct state_rules rules;
    int64_t entry_offset; // of the stack pointer

    ARRAY(struct decoded) instructions;
    ARRAY(struct effect) effects;
    struct map by_address; // from 1 + a code address to 1 + an index in the instructions
    ARRAY(struct block) blocks;
    ARRAY(uint64_t) states;
    struct map block_keys;
    ARRAY(uint64_t) pending; // a heap of blocks, each under its address
    ARRAY(struct context) contexts;
    struct map context_keys, call_keys, mentions;
    struct unreached unreached;
    struct landing_pad last_pad;
    uint64_t steps, probing_steps;

    ARRAY(uint64_t) needed; // callees to be walked before it can go on
    ARRAY(struct suspect) suspects;
    struct map later_entries; // 1 + the addresses of all but the first of each unchecked table
    bool misread;             // data as code, or one table as a part of another
    bool makes_calls, indexes_frame, escaped, has_other_result;
    bool restores_pointer;
    bool pops_and_jumps;     // to an address that may be its caller's return address
    uint32_t written, saved; // registers

    uint32_t block;   // that is being run
    uint64_t address; // of the instruction that is being run, without a mode
    bool is_conditional;
    uint64_t next; // the code address after it
};

// In walk.c. `walk_run` returns when it has finished, or with callees in `needed`.
llscope_error *walk_start(struct walk *walk);
llscope_error *walk_run(struct walk *walk);
// Keeps the lessons, and all that comes before them.
void walk_clear(struct walk *walk);
// Joins the state into that of the block at a code address. It may change `state->holds`.
llscope_error *walk_arrive(struct walk *walk, struct state *state, uint64_t code_address);
llscope_error *walk_schedule(struct walk *walk, uint32_t block);
llscope_error *walk_decode(struct walk *walk, uint64_t code_address, uint32_t *index);
bool walk_has_run(const struct walk *walk, uint64_t code_address);
llscope_error *walk_add_gap(struct walk *walk, const struct state *state, enum code_gap cause);
llscope_error *walk_add_gap_at(struct walk *walk, uint64_t place, enum code_gap cause);

// The instruction to blame, which is in the procedure's own code.
static inline uint64_t walk_place(const struct walk *walk, const struct state *state) {
    return state->context ? walk->contexts.items[state->context].call : walk->address;
}

static inline bool walk_is_code(const struct walk *walk, uint64_t code_address) {
    return code_is_instruction(walk->file, code_address) &&
           !map_get(&walk->lessons.literals, without_mode(walk->file, code_address) + 1);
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

// In transfers.c. For a jump or a call. It ends the path, and changes the state.
llscope_error *walk_transfer(struct walk *walk, struct state *state, const struct effect *effect);

// One target of such an effect.
struct transfer {
    struct walk *walk;
    const struct effect *effect;
    uint64_t target;
    bool resolved;
};

// Goes on where a callee returns to, when that is not after any call.
llscope_error *walk_jump_to(struct walk *walk, struct state *state, uint64_t code_address);
void walk_leave_contexts(const struct walk *walk, struct state *state, uint64_t code_address);

// What is known of a callee beyond the ABI.
struct callee {
    const struct procedure *procedure; // NULL when it may change all that the ABI allows
    int64_t popped_bytes;
    bool is_endless;
    bool is_absent; // a weak function that is not there
};

// In calls.c.
struct value walk_return_address(const struct transfer *transfer, struct state *state);
llscope_error *walk_call(const struct transfer *transfer, struct state *state,
                         struct callee callee);
// For a value that is saved or jumped to as if it were a return address.
llscope_error *walk_suspect_link(struct walk *walk, const struct value *value);
llscope_error *walk_return(struct walk *walk, struct state *state);

// In steps.c, for a file that notes them. The first two come before an instruction and an effect.
llscope_error *walk_note_step(struct walk *walk, const struct state *state, uint32_t instruction);
void walk_follow_fp(const struct walk *walk, struct state *state, const struct effect *effect);
void walk_finish_steps(const struct walk *walk);

// In jump_tables.c. Leaves the targets empty when they are not known.
llscope_error *walk_read_table(struct walk *walk, const struct state *state,
                               const struct value *entry, const struct effect *effect,
                               address_list *targets);

// In unreached.c. Sets `*after` to the first instruction there that is no padding, or to 0 if the
// function has no more code there.
llscope_error *walk_find_sequel(struct walk *walk, uint64_t *after);
// Whether decoding the procedure's range from its start comes to this address.
llscope_error *walk_starts_instruction(struct walk *walk, uint64_t code_address, bool *starts);
// Sets `*goes_on` if the path is not to end there after all.
llscope_error *walk_note_dead_end(struct walk *walk, struct state *state, uint64_t after,
                                  bool *goes_on);
// For a jump that may reach labels of the procedure that are not known.
llscope_error *walk_note_loose_jump(struct walk *walk, const struct state *state);
// Once all else has run, this schedules the next code that nothing has reached, if it may be live.
llscope_error *walk_enter_unreached(struct walk *walk);
// Adds the gaps that such code, or the lack of it, shows.
llscope_error *walk_judge_unreached(struct walk *walk);
void unreached_free(struct unreached *unreached);
