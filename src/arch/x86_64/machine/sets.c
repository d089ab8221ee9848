#include "arch/x86_64/machine/x86.h"

const struct instruction_set *const instruction_sets[] = {
    &x86_64_instructions,
    &x86_32_instructions,
    NULL,
};
