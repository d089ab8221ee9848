// What a processor must supply so that its machine code can be followed. Each lies in
// arch/NAME/machine/, and is built whichever processor llscope itself runs on.
//
// A code address is the address of an instruction, plus 1 for one of Thumb.
#pragma once

#include "bridge/disassembler.h"
#include "machine/effects.h"

// What a relocation does. S is its symbol's address, A its addend and P its own address.
enum fixup_role {
    FIXUP_UNKNOWN,    // what it writes is not known
    FIXUP_NONE,       // it writes nothing
    FIXUP_ABSOLUTE,   // S + A, or in an instruction a part of that
    FIXUP_RELATIVE,   // S + A - P, likewise
    FIXUP_ADDED,      // what is there + S + A
    FIXUP_SUBTRACTED, // what is there - S - A
    FIXUP_BASE,       // the file's own base + A
    FIXUP_IFUNC,      // what the resolver at the file's base + A returns
    FIXUP_COPY,       // the loader copies the symbol's bytes to here
    // As a word, the function of a thread-local's descriptor. On an instruction, a call of that.
    FIXUP_TLS_DESCRIPTOR,
};

struct fixup_kind {
    uint8_t role;
    uint8_t bits;    // of a word of data; 0 in an instruction's fields, and 255 for a ULEB128
    bool to_slot;    // S is the address of the symbol's slot in a GOT
    bool to_table;   // S is the address of the GOT
    bool from_table; // the GOT's address is subtracted
    bool lazy;       // the loader may put it off until the first call
};

struct fixup {
    uint64_t address;
    // S + A. Where the relocation has no addend of its own, A is still to be read from the code.
    uint64_t target;
    uint32_t type;
    struct fixup_kind kind;
    bool lacks_addend;
};

struct code_file;
struct decoding;
struct exception_model;

struct disassembler_choice {
    const char *triple, *cpu, *features;
};

enum { MOST_DISASSEMBLERS = 6, MOST_ARGUMENT_REGISTERS = 8 };

struct instruction_set {
    uint16_t machine; // ELF's number for it
    uint8_t word_bytes;
    uint8_t mode_mask;        // the bits of a code address that are no part of the address
    uint8_t stack_alignment;  // at a call
    uint32_t unaligned_flags; // ELF's flags under which that is only a word
    uint8_t red_zone_bytes;   // that a function may use below the stack pointer
    uint16_t vector_bytes;    // the most that a scalable vector can have
    const char *multiarch;    // Debian's name for its folders of libraries

    const char *registers; // LLVM's names for the widest forms, in the order of their numbers
    const char *flags;     // LLVM's name for the flags, or NULL
    uint8_t stack_pointer, frame_pointer, result;
    uint8_t link;       // NO_REGISTER where a call pushes its return address
    uint32_t preserved; // a bit for each register that a callee must keep
    uint8_t argument_count, arguments[MOST_ARGUMENT_REGISTERS];

    // The starts of the names of procedures that are best followed as parts of their callers.
    // Leaving one out can only cause a gap.
    const char *parts;

    struct disassembler_choice disassemblers[MOST_DISASSEMBLERS];
    // Finds whatever `decode` must know of the whole file, once. It may be NULL.
    uint32_t (*read_variant)(const struct code_file *file);
    // Calls decoding_read with the right disassembler, and then adds the instruction's effects.
    // False when the bytes are no instruction.
    bool (*decode)(struct decoding *decoding);
    // Sorts an opcode by its name, once, into whatever `decode` wants to find in `rule`.
    uint32_t (*classify)(const struct bridge_opcode *opcode);
    struct fixup_kind (*fixup_kind)(uint32_t type);

    const struct exception_model *exceptions; // NULL where llscope knows none
};

// It ends with NULL.
extern const struct instruction_set *const instruction_sets[];
