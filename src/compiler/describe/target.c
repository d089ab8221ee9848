#include "compiler/describe/target.h"

#include "compiler/arch.h"

const struct target *target_of(const char *triple) {
    static const struct target unknown = {0};
    for (const struct target *const *target = arch_targets; *target; target++)
        if (has_prefix_in(triple, (*target)->triples))
            return *target;
    return &unknown;
}
