#include "compiler/describe/target.h"

#include "arch/arch.h"

const struct target *target_of(const char *triple) {
    static const struct target unknown = {0};
    for (const struct target *const *target = known_targets; *target; target++)
        if (has_prefix_in(*triple ? triple : TRIPLE_PROCESSOR "-", (*target)->triples))
            return *target;
    return &unknown;
}

const struct probe_set *target_probes(const char *triple) {
    const struct probe_set *probes = target_of(triple)->probes;
    return probes && (!*triple || probes->fits(triple)) ? probes : NULL;
}

bool target_runs_here(const char *triple) {
    return target_probes(triple) == target_probes("");
}
