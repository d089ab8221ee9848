// What the trampolines need of the machine.
#include "runtime/arch.h"

#include <cpuid.h>

// They keep the vector registers with xsave.
bool arch_prepare(void) {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_OSXSAVE);
}
