// The parts of x86's targets.
#pragma once

#include "compiler/describe/target.h"

bool x86_describe_intrinsic(struct description *description, LLVMValueRef call, const char *name);

extern const struct probe_set x86_64_probes;
extern const struct count_probes x86_64_count_probes;
extern const struct memory_probes x86_64_memory_probes;
extern const struct length_probes x86_64_length_probes;
extern const struct context_probes x86_64_context_probes;
extern const struct trace_probes x86_64_trace_probes;
