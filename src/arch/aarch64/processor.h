// The values and inline functions that arch/arch.h asks for.
#pragma once

#include <stdint.h>
#include <unistd.h>

#define PROCESSOR_NAME "AArch64"
#define TRIPLE_PROCESSOR "aarch64"
#define LOADER_NAME "ld-linux-aarch64.so.1"

// Kernels are built with pages of 4, 16 or 64 KiB. The call only reads a variable.
#define SYSTEM_PAGE ((size_t)getpagesize())

enum {
    ELF_MACHINE = 183, // EM_AARCH64
    ADDRESS_BITS = 56,
};

static inline uint64_t arch_ticks(void) {
    uint64_t ticks = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline uint64_t arch_untagged(uint64_t pointer) {
    return pointer & ((1ULL << ADDRESS_BITS) - 1);
}
