// The constants and inline functions that arch/arch.h asks for.
#pragma once

#include <stdint.h>

#define PROCESSOR_NAME "x86-64"
#define TRIPLE_PROCESSOR "x86_64"
#define LOADER_NAME "ld-linux-x86-64.so.2"

enum {
    ELF_MACHINE = 62, // EM_X86_64
    SYSTEM_PAGE = 4096,
    ADDRESS_BITS = 57, // with five levels of page tables
};

static inline uint64_t arch_ticks(void) {
    return __builtin_ia32_rdtsc();
}

static inline uint64_t arch_untagged(uint64_t pointer) {
    return pointer;
}
