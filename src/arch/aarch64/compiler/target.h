// The parts of AArch64's target.
#pragma once

#include "compiler/describe/target.h"

bool aarch64_describe_intrinsic(struct description *description, LLVMValueRef call,
                                const char *name);

extern const struct probe_set aarch64_probes;
extern const struct count_probes aarch64_count_probes;
extern const struct memory_probes aarch64_memory_probes;
extern const struct length_probes aarch64_length_probes;
extern const struct context_probes aarch64_context_probes;
extern const struct trace_probes aarch64_trace_probes;
