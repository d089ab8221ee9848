// x86 as a target whose code is analysed. Unlike the probes, this part can be built on any machine:
// it is target.c, intrinsics.c and stack_pointer.c.
#pragma once

#include "compiler/describe/target.h"

extern const struct target x86_64_target, x86_32_target;

// Their parts that have files of their own.
bool x86_follow_stack_pointer(const struct bridge_machine_function *function, uint64_t *depths,
                              uint64_t *deepest);
bool x86_describe_intrinsic(struct description *description, LLVMValueRef call, const char *name);
