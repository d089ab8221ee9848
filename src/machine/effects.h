// What one instruction does, in terms that are the same for every processor.
//
// Only the integer registers, the flags of a comparison and memory are described. A decoder may
// always say less than it knows, by forgetting a register. It may never leave out a write to a
// register, an access through the stack pointer, or a transfer of control.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// An instruction set numbers its registers from 0. The two scratch registers are a decoder's own,
// and last for one instruction.
enum { SCRATCH = 32, SECOND_SCRATCH, REGISTER_SLOTS, NO_REGISTER = 255 };

// The value (extend(register) << shift) + number.
struct operand {
    int64_t number;
    uint8_t reg;
    uint8_t shift;
    uint8_t bytes;  // only this many low bytes of the register count; 0 for all
    bool is_signed; // how those are extended
    bool placed;    // `number` moves with the file: it came from the program counter or a fixup
};

// Why a part of the code is not understood.
enum code_gap {
    CODE_UNDERSTOOD,
    CODE_UNDECODABLE,
    CODE_SETS_STACK,         // the stack pointer gets a value that is not followed
    CODE_STARTS_STACK,       // it gets a constant address
    CODE_SETS_PROCESS_STACK, // Cortex-M's other stack pointer is written
    CODE_BRANCH,             // control goes somewhere that is not known
    CODE_LEAVES_FILE,        // it goes to an address at which the file has no code
    CODE_UNBALANCED,         // a return may leave the stack deeper than the call found it
    CODE_LANDING_PADS,       // the table of landing pads cannot be read
    CODE_TOO_INTRICATE,
    CODE_NOT_DECODED, // there is no decoder for it, or no machine code to decode
};

enum effect_kind {
    EFFECT_FORGET,      // reg = anything
    EFFECT_MOVE,        // reg = a
    EFFECT_ADD,         // reg = a + b
    EFFECT_SUBTRACT,    // reg = a - b
    EFFECT_AND,         // reg = a & b
    EFFECT_OR,          // reg = a | b
    EFFECT_SHIFT_RIGHT, // reg = a >> b, with its sign if `is_signed`
    EFFECT_EITHER,      // reg = a, or reg = b
    EFFECT_ADD_VECTORS, // reg = a + b eighths of the size of a scalable vector

    EFFECT_GET_PROCESS_STACK,  // reg = Cortex-M's process stack pointer
    EFFECT_GET_STATUS,         // reg = a status register, whose bits a.number select the stack
    EFFECT_GET_RETURN_ADDRESS, // reg = the top of a shadow call stack

    // `bytes` is the size of the access, or 0 if that is not known. Without a register, a load only
    // touches the memory, and a store writes something that is not followed.
    EFFECT_LOAD,  // reg = the memory at a + b, extended as `is_signed` says
    EFFECT_STORE, // the memory at a + b = reg

    EFFECT_COMPARE,      // the flags are those of a - b
    EFFECT_TEST_ZERO,    // the flags tell whether a is zero, and nothing more that is followed
    EFFECT_FORGET_FLAGS, // they are anything

    EFFECT_SET_STATUS, // that status register = a, which is a gap unless those bits are as they
                       // were

    // These come last in their instruction. A return is a jump to the return address.
    EFFECT_JUMP, // to a
    // To a. The return address goes to reg, or without one it is pushed. The processor keeps a
    // further b.number bytes on the stack for as long as the call lasts.
    EFFECT_CALL,
    EFFECT_STOP, // a trap, or a return from an interrupt

    EFFECT_GAP, // a.number is an `enum code_gap`. Control goes on, unless a stop follows
};

struct effect {
    uint8_t kind, reg;
    uint8_t bytes;   // of a result or a comparison; 0 for a whole register
    bool is_signed;  // a narrower result is extended with its sign, and not with zeros
    bool keeps_mode; // a jump stays in Arm's or Thumb's mode, whatever its target's lowest bit
    // The instruction itself names the target, or the slot that holds it, as it does wherever a
    // compiler calls a function by name.
    bool direct;
    bool is_page; // the result is only the page of an address, and so names nothing that lies there
    struct operand a, b;
};

// Flipping the lowest bit gives the opposite. Those that are not followed still come in pairs, so
// that instructions under one condition are known to run together.
enum condition {
    ALWAYS,
    IF_EQUAL = 2,
    IF_NOT_EQUAL,
    IF_ABOVE_OR_EQUAL, // these four are unsigned
    IF_BELOW,
    IF_ABOVE,
    IF_BELOW_OR_EQUAL,
    IF_GREATER_OR_EQUAL,
    IF_LESS,
    IF_GREATER,
    IF_LESS_OR_EQUAL,
    IF_NEGATIVE,
    IF_NOT_NEGATIVE,
    IF_OVERFLOW,
    IF_NO_OVERFLOW,
    IF_UNKNOWN, // unrelated to any other instruction's
};

enum { MOST_EFFECTS = 48 };

struct instruction {
    uint8_t size;
    uint8_t condition;
    uint8_t unconditional; // so many of the first effects come before the condition is tested
    uint8_t governed; // so many instructions after it must be decoded next, as after Thumb's IT
    bool is_padding;  // it does nothing, and may only fill a hole
    bool may_stop;    // as a system call or a breakpoint may, so it can be the last of its code
    uint8_t effect_count;
};
