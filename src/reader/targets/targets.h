// The possible targets of every indirect call.
#pragma once

#include "format/unit/program.h"

struct target_set {
    const struct unit *unit;
    uint32_t site;
    bool open;                  // unseen code may supply a target
    uint32_t signature_matches; // functions whose address is taken and whose type fits
    index_array functions;
};

typedef ARRAY(struct target_set) target_sets;

// `entries` are the functions that outside code calls by name. With none, that is `main`, or in a
// program without one, everything that is exported.
llscope_error *targets_find(const struct program *program, const index_array *entries,
                            target_sets *sets);
void target_sets_free(target_sets *sets);
