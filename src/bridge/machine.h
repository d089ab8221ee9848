// The facts of each finished machine function.
#pragma once

#include "bridge/api.h"

struct bridge_stack_object {
    int64_t offset; // from the caller's stack pointer
    uint64_t bytes;
    LLVMValueRef variable; // its alloca, if any
    bool spill, saved_register, fixed;
};

struct bridge_machine_call {
    struct slice symbol; // the function or external symbol among its operands
    LLVMMetadataRef location;
    bool tail;
};

struct bridge_machine_address {
    struct slice symbol;
    bool is_external; // the generator's own choice, and no function of the IR
};

struct bridge_machine_function {
    LLVMValueRef function;
    uint64_t finished_ns; // by clock_ns, before these facts were gathered
    const char *triple;   // the code generator's, which a JIT's module need not name
    uint64_t stack_size, max_call_frame, max_align, stack_align;
    bool realigned, variable_sized, has_indirect_branch;
    const struct bridge_stack_object *objects;
    const struct bridge_machine_call *calls; // in the order of the code
    // Of the symbols that its other instructions name, if one of its calls names none.
    const struct bridge_machine_address *addresses;
    size_t object_count, call_count, address_count;
};

struct bridge_codegen_observer {
    void *user;
    // Optional.
    void (*function)(void *user, const struct bridge_machine_function *function);
    // Optional. Called when the observer leaves the context, for whatever reason.
    void (*removed)(void *user);
    // Optional. Called when a legacy pass manager asks whether to report sizes, as each does before
    // it starts on a module or a function.
    void (*poll)(void *user);
};

// Goes in front of the context's diagnostic handler, which keeps working.
BRIDGE_API void bridge_observe_codegen(LLVMContextRef context,
                                       struct bridge_codegen_observer observer);
// Removes the observer that was added last.
BRIDGE_API void bridge_stop_observing_codegen(LLVMContextRef context);
