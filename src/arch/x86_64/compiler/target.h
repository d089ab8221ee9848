// x86 as a target whose code is analysed. Unlike the probes, this part can be built on any machine:
// it is target.c and intrinsics.c.
#pragma once

#include "compiler/describe/target.h"

extern const struct target x86_64_target, x86_32_target;

bool x86_describe_intrinsic(struct description *description, LLVMValueRef call, const char *name);
