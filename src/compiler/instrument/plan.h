// What planning a module's probes and adding them both ask.
#pragma once

#include "compiler/describe/ir.h"
#include "compiler/instrument/instrument.h"

static inline LLVMValueRef function_of_block(const struct description *description,
                                             uint32_t block) {
    return LLVMGetBasicBlockParent(description->blocks.items[block]);
}

static inline uint32_t block_of_site(const struct unit *unit, uint32_t site) {
    return unit->instructions.items[unit->sites.items[site].instruction].block;
}

static inline bool can_record(const struct description *description, uint32_t block) {
    const struct unit *unit = description->unit;
    return !(unit->functions.items[unit->blocks.items[block].function].flags & FUNCTION_SKIPPED) &&
           !ir_has_attribute(function_of_block(description, block), "naked");
}

// Only recorded calls reach the other functions, so their entries need no counter and no test.
static inline bool is_entered_from_outside(const struct unit *unit,
                                           const struct unit_function *function) {
    return !(function->flags & FUNCTION_LOCAL) || (function->flags & FUNCTION_ADDRESS_TAKEN) ||
           (unit->header.flags & UNIT_HAS_SKIPPED);
}

static inline bool wants(const struct instrument_options *options, uint32_t any_of) {
    return options->collect & any_of;
}
