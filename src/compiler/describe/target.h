// What must be known of a target, beyond what LLVM says, in order to describe and measure its code.
// A target need not be the machine that llscope runs on. Any field may be zero.
#pragma once

#include "compiler/describe/describe.h"
#include "compiler/instrument/probe_set.h"

struct target {
    const char *triples; // their starts, with spaces between

    // clang's option for choosing the CPU where that is not -mcpu=, and its choice without one.
    const char *cpu_option, *default_cpu;

    // What a call pushes.
    uint32_t return_bytes;
    // A pointer of this LLVM address space, or of a higher one, is no ordinary address.
    uint32_t first_odd_space;

    // The size of a va_list in a function with this calling convention.
    uint32_t (*va_list_bytes)(unsigned convention);
    // Adds the sites of one of the target's own intrinsics. False when it does not know the name.
    bool (*describe_intrinsic)(struct description *description, LLVMValueRef call,
                               const char *name);

    const struct probe_set *probes;
};

// In arch/all/compiler/. It ends with NULL.
extern const struct target *const known_targets[];

// Never NULL. An empty triple, which a JIT's module may have, means this machine.
const struct target *target_of(const char *triple);
// NULL unless its code can record.
const struct probe_set *target_probes(const char *triple);
// Whether it can do so on this machine.
bool target_runs_here(const char *triple);
