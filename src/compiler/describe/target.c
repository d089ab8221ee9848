#include "compiler/describe/target.h"

#include "compiler/arch.h"

const struct target *target_of(const char *triple) {
    // Elsewhere a call or the hardware may use stack that LLVM's layout does not show.
    static const struct target as_laid_out = {"aarch64 arm thumb riscv"};
    static const struct target unknown = {0};
    for (const struct target *const *target = arch_targets; *target; target++)
        if (has_prefix_in(triple, (*target)->triples))
            return *target;
    return has_prefix_in(triple, as_laid_out.triples) ? &as_laid_out : &unknown;
}
