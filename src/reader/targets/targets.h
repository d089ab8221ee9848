// The possible targets of every indirect call, and the functions that unseen callees may call back.
#pragma once

#include "format/unit/program.h"
#include "reader/targets/function_lists.h"

// The symbols that code without IR is known to name.
struct outside_references {
    struct names names;
    struct map searched; // by the number of a unit in a linked file: how much of that file was seen
};

enum { SEARCHED_IN_PART = 1, SEARCHED_WHOLLY };

// How code that llscope has no IR for can get into the program.
struct outside {
    // The functions that it calls by name. With none, that is `main`, or in a program without one,
    // everything that is exported.
    const index_array *entries;
    const struct outside_references *references;
};

struct target_set {
    const struct unit *unit;
    uint32_t site;
    bool open;                  // unseen code may supply a target
    bool needs_type_safety;     // without that, the set would be open or larger
    uint32_t signature_matches; // functions whose address is taken and whose type fits
    uint32_t list;
};

struct callback {
    uint32_t caller, callee, function;
};

struct targets {
    ARRAY(struct target_set) sets;
    struct function_lists lists;      // not all of which a set has
    ARRAY(struct callback) callbacks; // in order, each once
};

llscope_error *targets_find(const struct program *program, struct outside outside,
                            struct targets *targets);
void targets_free(struct targets *targets);
