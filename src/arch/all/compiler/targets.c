#include "compiler/describe/target.h"

extern const struct target x86_64_target, x86_32_target, aarch64_target;

const struct target *const known_targets[] = {&x86_64_target, &x86_32_target, &aarch64_target,
                                              NULL};
