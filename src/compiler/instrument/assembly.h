// Turns the text of a probe, as a person writes it, into LLVM's inline assembly.
//
// The text is ordinary assembly with one instruction on each line, and these additions:
//
//   {NAME}           The operand of that name: a number, or the register that LLVM has chosen.
//   {NAME:M}         The same register, with one of LLVM's modifiers, such as for its low half.
//   {thread.FIELD}   The offset of a field of `struct thread_state`. In a JIT that is from the
//                    thread pointer. In a built unit it is from the state's start, and `from_gate`
//                    follows it.
//   {state.FIELD}    The same, but always from the state's start, with nothing after it.
//   {unit.FIELD}     The address of a field of the object's `struct built_unit`.
//   {ledger.FIELD}   The offset of a field of `struct ledger`. `account` and `link` work likewise.
//   [A B] LINE       The line is left out unless both conditions hold. A condition is `built`,
//                    `jit`, or the name of a number that is not 0 or of an input that is given.
#pragma once

#include "compiler/instrument/emit.h"

// A built unit's struct built_unit, its constructor, and where its probes write while their gate
// is shut.
#define BUILT_LABEL ".Lllscope_unit"
#define REGISTER_LABEL ".Lllscope_register"
#define SPARE_LABEL ".Lllscope_spare"

struct operand {
    const char *name;
    const char *constraint; // LLVM's; NULL for a number
    LLVMValueRef value;     // of an input, which is left out when this is NULL
    uint64_t number;
    bool is_pointer; // any other output is a 64-bit integer
};

#define OUTPUT(name, constraint) {name, "=" constraint}
#define POINTER_OUTPUT(name, constraint) {name, "=" constraint, .is_pointer = true}
#define INPUT(name, constraint, value) {name, constraint, value}
#define NUMBER(name, value) {name, .number = (value)}

enum { MAX_OPERANDS = 16 };

struct assembly {
    const char *text;
    const char *from_gate;                 // names the register that the gate was loaded into
    const char *clobbers;                  // as LLVM's constraints
    struct operand operands[MAX_OPERANDS]; // outputs come before inputs
};

// Adds it where the builder is, and returns its output, or a struct of them if it has several.
LLVMValueRef assembly_emit(struct emitter *emitter, const struct assembly *assembly);
// Adds it to the module, outside any function. Its operands must all be numbers.
void assembly_append(struct emitter *emitter, const struct assembly *assembly);
