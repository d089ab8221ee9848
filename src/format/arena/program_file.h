// The file that the loader's empty name stands for.
#pragma once

#include <sys/auxv.h>

// When the loader was run by name, as in `ld.so prog`, the kernel takes it for the program.
static inline const char *program_file(void) {
    return getauxval(AT_BASE) ? "/proc/self/exe" : (const char *)getauxval(AT_EXECFN);
}
