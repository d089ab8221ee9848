// Puts counts on a module, in the forms that LLVM's passes read.
#pragma once

#include "compiler/describe/describe.h"

struct counted_target {
    uint32_t instruction;
    name_id symbol; // 0 if nothing names it
    uint64_t count;
};

// All are by the rows of the module's description, whose unit has the names.
struct module_counts {
    ARRAY(bool) is_counted; // by function
    ARRAY(uint64_t) blocks;
    ARRAY(struct counted_target) targets; // in any order, and with repeats
};

void module_counts_free(struct module_counts *counts);
llscope_error *weights_apply(const struct description *description, struct module_counts *counts);
