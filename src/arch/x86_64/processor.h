// The constants and inline functions that arch/arch.h asks for.
#pragma once

#include <stdint.h>

enum {
    SYSTEM_PAGE = 4096,
    ADDRESS_BITS = 57, // with five levels of page tables
};

static inline uint64_t arch_ticks(void) {
    return __builtin_ia32_rdtsc();
}
