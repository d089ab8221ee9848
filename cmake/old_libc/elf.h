// Adds the constants of glibc 2.35 that older headers lack.
#include_next <elf.h>

#ifndef EF_RISCV_RVE
#define EF_RISCV_RVE 0x0008
#endif
