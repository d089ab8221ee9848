#include "machine/instruction_set.h"

extern const struct instruction_set x86_64_instructions, x86_32_instructions, aarch64_instructions,
    riscv32_instructions, riscv64_instructions, arm_instructions;

const struct instruction_set *const instruction_sets[] = {
    &x86_64_instructions,
    &x86_32_instructions,
    &aarch64_instructions,
    &riscv32_instructions,
    &riscv64_instructions,
    &arm_instructions,
    NULL,
};
