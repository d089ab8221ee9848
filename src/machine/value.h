// What is known of a register or a word of the frame. Each kind is a set of possible values, and
// every operation yields a set that holds all its possible results.
#pragma once

#include "machine/code_file.h"

enum value_kind {
    // Anything. If `count` is set, its low `shift` bytes are below that.
    VALUE_UNKNOWN,
    VALUE_CONSTANT, // `number`
    // number + stride * k, for some k below `count`. With a count of 0, k is anything.
    VALUE_SERIES,
    // An address in the constant object of `count` bytes at `other`, a multiple of `stride` away
    // from `number`.
    VALUE_INSIDE,
    // Anything, but `number` is an address that it has had, and probably still has. It only serves
    // to find the procedure's own labels, where a wrong guess shows as code that nothing reaches.
    VALUE_GUESS,
    // (entry << shift) + other, for an entry of `bytes` at one of the addresses of such a series.
    VALUE_ENTRY,
    // Null, or one of the mentioned functions for which `number` has a bit.
    VALUE_MENTIONED,
    // An address in the stack, at least `number` above the caller's stack pointer. Two with the
    // same `id` are exactly as far apart as their numbers are.
    VALUE_STACK,
    VALUE_RETURN, // the address that the procedure was called from
};

enum value_flags {
    VALUE_PLACED = 1 << 0,
    VALUE_SIGNED = 1 << 1,      // an entry is extended with its sign
    VALUE_CHECKED = 1 << 2,     // a comparison gave the count
    VALUE_NARROWED = 1 << 3,    // an entry's sum is cut to 32 bits
    VALUE_GROWN = 1 << 4,       // the address in the stack may be lower by an unknown amount
    VALUE_WAS_POINTER = 1 << 5, // it is a copy of the stack pointer
    VALUE_OF_PROCESS = 1 << 6,  // it is relative to Cortex-M's process stack pointer
    // It came from a variable, which a debugger, a handler or a tool that patches the image may
    // have changed. So it decides no branch.
    VALUE_DOUBTED = 1 << 7,
    VALUE_GUESSED = 1 << 8,       // a series or an entry was computed from a guess
    VALUE_STEPPED = 1 << 9,       // it rests on a pointer's staying inside its variable
    VALUE_HIGH = 1 << 10,         // an unknown has zeros in all the bits of an address
    VALUE_OTHER_PLACED = 1 << 11, // as VALUE_PLACED, for what is added to an entry
    VALUE_SPENT = 1 << 12,  // an unknown is what the call at `other` has left in the link register
    VALUE_LINK = 1 << 13,   // a constant is the return address of a part
    VALUE_STATUS = 1 << 14, // an unknown has the bits `other` of the status register
};

// The ids of addresses in the stack. The rest are made from the addresses of instructions.
enum { STACK_LOOSE, STACK_ENTRY };

struct value {
    int64_t number, other;
    uint32_t count;
    // Outside the stack, values with the same id, if it is not 0, are copies of one another. For a
    // constant it is 1 + an index in the mentioned functions.
    uint32_t id;
    uint16_t stride, flags;
    uint8_t kind;
    uint8_t bytes; // for an unknown: only so many low bytes can be other than zero, or 0 for all
    uint8_t shift; // an address in the stack has been shifted right by so much
};

enum { MOST_MENTIONED_BITS = 64 };

static inline struct value value_constant(int64_t number, bool placed) {
    return (struct value){number, .kind = VALUE_CONSTANT, .flags = placed ? VALUE_PLACED : 0};
}

static inline bool value_in_stack(const struct value *value) {
    return value->kind == VALUE_STACK && !value->shift;
}

static inline bool value_is_plain(const struct value *value) {
    return value->kind == VALUE_CONSTANT && !(value->flags & VALUE_PLACED);
}

static inline bool values_equal(const struct value *a, const struct value *b) {
    return a->kind == b->kind && a->number == b->number && a->id == b->id && a->flags == b->flags &&
           a->other == b->other && a->count == b->count && a->stride == b->stride &&
           a->bytes == b->bytes && a->shift == b->shift;
}

// Whether its number means an address of this file. A plain number does only in a fixed file.
bool value_is_address(const struct code_file *file, const struct value *value);
// The same, but not for a number that is more likely the offset of a field.
bool value_is_base(const struct code_file *file, const struct value *value);
// Its number, without the sign that a 32-bit one is kept with.
static inline uint64_t value_address(const struct code_file *file, const struct value *value) {
    return (uint64_t)value->number & code_address_mask(file);
}

// The low bytes of a number, extended.
int64_t number_extended(int64_t number, unsigned bytes, bool is_signed);
struct value value_extended(const struct code_file *file, struct value value, unsigned bytes,
                            bool is_signed);
struct value value_shifted_left(const struct code_file *file, struct value value, unsigned shift);
struct value value_scaled(const struct code_file *file, struct value value, uint64_t factor);
struct value value_sum(const struct code_file *file, struct value a, struct value b);
// For EFFECT_SUBTRACT to EFFECT_SHIFT_RIGHT. Both values have been cut to the effect's size.
struct value value_combined(const struct code_file *file, const struct effect *effect,
                            struct value a, struct value b);
struct value value_either(const struct code_file *file, const struct value *a,
                          const struct value *b);
// What a load from outside the stack yields.
struct value value_loaded(const struct code_file *file, struct value address, unsigned bytes,
                          bool is_signed);

// A set that holds both. With `widens`, an address in the stack that sinks is taken to go on so.
struct value value_joined(const struct code_file *file, const struct value *old,
                          const struct value *new, bool widens);
// Given that its low bytes are below `count`, without a sign.
struct value value_below(const struct code_file *file, struct value value, unsigned bytes,
                         uint64_t count);
// The constant that a guess, a series or an entry is counted from; for all else, itself.
struct value value_base(const struct value *value);
// False if it has nothing to do with an address that a table of labels, or a label, may have.
bool value_as_guess(const struct code_file *file, const struct value *value, struct value *guess);
// The bits of the mentioned functions that it can be. False if it can be anything else but null.
bool value_mentions(const struct value *value, uint64_t *bits);
