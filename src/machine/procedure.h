// A procedure is all the code that runs between a call of an address and its return, but for that
// of its callees. It is found by following every path from that address.
//
// Depths are in bytes below the caller's stack pointer before the call. Where the frame grows at
// run time, they leave the growth out.
#pragma once

#include "machine/decoder.h"
#include "machine/extents.h"
#include "machine/frame_step.h"

enum { WATCHED_ARGUMENTS = 8 };

// One target of one instruction.
struct procedure_call {
    uint64_t address; // of the instruction
    uint64_t target;  // a code address or an import's, if `resolved`
    uint64_t depth;
    bool resolved, tail;
    bool direct; // as for an effect
};

struct procedure_gap {
    uint64_t address;
    enum code_gap cause;
};

// The constant arguments of a call of a watched function, on one path to it.
struct watched_call {
    uint64_t address, target;
    uint64_t arguments[WATCHED_ARGUMENTS];
    uint8_t known; // a bit for each
};

struct procedure {
    uint64_t entry;
    struct address_range range;   // of its symbol or unwind entry; empty when neither tells
    uint64_t frame_bytes;         // with the return address, and what it touches below the stack
    uint64_t lowest_pointer;      // the depth of the stack pointer alone
    uint64_t unwind_bytes;        // what the unwind tables say, or 0
    uint64_t process_stack_bytes; // that it writes below Cortex-M's process stack pointer
    uint64_t first_growth;        // the instruction, if `grows`
    bool grows;                   // by an amount that is only known at run time
    bool may_fill_red_zone;       // it calls nothing, and reaches its frame through pointers
    bool has_pruned;              // constants show that some branch always goes one way
    bool strays;                  // it runs code outside its range
    bool is_part;                 // callers follow it as a part of themselves
    ARRAY(struct procedure_call) calls; // by address
    ARRAY(struct procedure_gap) gaps;
    ARRAY(uint64_t) mentioned; // the functions and imports whose addresses it puts in registers
    ARRAY(struct watched_call) watched;
    ARRAY(const struct code_symbol *) variables; // whose addresses it forms, if that is asked for
    uint64_t
        result_bits; // its result is null, or one of those for which this has a bit; 0: unknown
    ARRAY(const struct code_symbol *) assumed_tables; // whose unchecked indexes must stay inside
    ARRAY(struct frame_step) steps; // by address, if that is asked for and they can be trusted

    // What its callers need.
    bool finished, returns;
    bool irregular;       // it does not simply return to its caller
    int64_t popped_bytes; // of its caller's arguments
    uint32_t clobbered;   // a bit for each register
    uint32_t instruction_count;
};

// What the compiler knows of a function and its code does not show.
struct procedure_hints {
    uint16_t vector_bytes;   // the most that a scalable vector has; 0 for the processor's limit
    bool has_computed_jumps; // it jumps to its own labels through pointers, and has no assembly
    bool has_call_sites;     // its IR tells of all its calls through pointers
};

// The procedures of one file. Zero all but the first two.
struct procedures_of_file {
    struct code_file *file;
    struct decoders *decoders;
    bool notes_variables, notes_steps;
    struct map by_entry;  // from 1 + a code address
    struct map hints;     // the same, to procedure_hints
    struct map watched;   // 1 + the code addresses and imports whose calls' arguments are wanted
    uint64_t table_calls; // how many targets its calls through constant tables have had
};

void procedures_free(struct procedures_of_file *procedures);
// Both come before any procedure is asked for.
llscope_error *procedures_hint(struct procedures_of_file *procedures, uint64_t entry,
                               struct procedure_hints hints);
llscope_error *procedures_watch(struct procedures_of_file *procedures, uint64_t target);

// Follows it, and its callees in the same file, the first time. The file must have a set.
llscope_error *procedure_at(struct procedures_of_file *procedures, uint64_t entry,
                            const struct procedure **procedure);

// A word for the profile, and a phrase that follows the function's name.
const char *code_gap_name(enum code_gap gap);
const char *code_gap_words(enum code_gap gap);
