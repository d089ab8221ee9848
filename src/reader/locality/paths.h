// The hot loops are written once, and compiled for any x86-64 and again for one with AVX2.
#pragma once

#include <stdbool.h>

#define HOT static inline __attribute__((always_inline))
#define FOR_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,prfchw")))
#define USUALLY(condition) __builtin_expect(!!(condition), true)
#define RARELY(condition) __builtin_expect(!!(condition), false)
// Hides how a value was made, where the compiler would rearrange that for the worse.
#define KEEP(value) __asm__("" : "+r"(value))

static inline bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}
