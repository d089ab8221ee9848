// What the hot loops tell the compiler.
#pragma once

#include <stdbool.h>

#define HOT static inline __attribute__((always_inline))
// Apart, a loop has the registers to itself.
#define APART __attribute__((noinline)) static
// Aside, a function keeps its caller's registers, so that a loop needs none saved.
#define KEEPS_REGISTERS __attribute__((noinline, cold, preserve_most))
#define ASIDE KEEPS_REGISTERS static
#define USUALLY(condition) __builtin_expect(!!(condition), true)
#define RARELY(condition) __builtin_expect(!!(condition), false)
// Hides how a value was made, where the compiler would rearrange that for the worse.
#define KEEP(value) __asm__("" : "+r"(value))
