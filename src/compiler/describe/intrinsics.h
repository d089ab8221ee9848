// Intrinsics that touch memory in ways of their own.
#pragma once

#include "compiler/describe/describe.h"

// Instead of an operand's number.
enum { NONE = -1, RESULT = -2 };

// Which operands are what. An access has lanes when it has a mask, and its size is the value's
// unless `bytes` is given. A gather's or scatter's last operand scales its indexes.
struct form {
    enum site_kind kind;
    int address, value, mask, index;
    uint32_t bytes, lanes;
};

// Adds the site of a call that has this form.
void describe_form(struct description *description, LLVMValueRef call, struct form form);

enum { INTRINSIC_READS = 1 << 0, INTRINSIC_WRITES = 1 << 1 };

// What the intrinsic's attributes let it do to the program's memory.
unsigned intrinsic_effects(LLVMValueRef call);
bool intrinsic_takes_pointer(LLVMValueRef call);
