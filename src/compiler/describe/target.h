// What must be known of a target, beyond what LLVM says, in order to describe and measure its code.
// A target need not be the machine that llscope runs on. Any field may be zero.
#pragma once

#include "bridge/machine.h"
#include "compiler/describe/describe.h"

// Lists of what may be found in a program's own inline assembly, with spaces between the words.
enum assembly_list {
    ASSEMBLY_OPAQUE,   // the starts of mnemonics that use the stack, call, or hide what they are
    ASSEMBLY_HARMLESS, // mnemonics that do none of that, whatever their start and operands
    ASSEMBLY_BRANCHES, // mnemonics that jump
    ASSEMBLY_STACK_POINTERS, // registers that can move the stack
    ASSEMBLY_STACK_CLOBBER,  // the one constraint that says that it moves
    ASSEMBLY_LISTS,
};

struct target {
    const char *triples; // their starts, with spaces between; NULL for a target that is not known

    // clang's option for choosing the CPU where that is not -mcpu=, and its choice without one.
    const char *cpu_option, *default_cpu;

    // What a call pushes.
    uint32_t return_bytes;
    // How far below the caller's stack pointer the code moves its own: at each instruction, and at
    // most. False when some instruction sets it in a way that is not followed.
    bool (*follow_stack_pointer)(const struct bridge_machine_function *function, uint64_t *depths,
                                 uint64_t *deepest);
    // For when that fails: the depth of the fixed frame, where it is more than LLVM's stack size.
    uint64_t (*fixed_depth)(const struct bridge_machine_function *function,
                            const struct unit_frame *frame);
    // The function that a thread-local access calls behind this pseudo-instruction, or NULL.
    const char *(*tls_helper)(const struct bridge_machine_instruction *instruction);
    // The stack that this call's callee uses if it is a thunk that makes an indirect call, or 0.
    uint32_t (*thunk_bytes)(const struct bridge_machine_instruction *instruction);

    // The size of a va_list in a function with this calling convention.
    uint32_t (*va_list_bytes)(unsigned convention);
    // Adds the sites of one of the target's own intrinsics. False when it does not know the name.
    bool (*describe_intrinsic)(struct description *description, LLVMValueRef call,
                               const char *name);
    // By `enum assembly_list`. They add to the words that stack_effects.c has for all targets.
    const char *const *assembly;
};

// Never NULL.
const struct target *target_of(const char *triple);
