// Carries the counts of compiled units over to a fresh copy of a module. The calls come in this
// order.
#pragma once

#include "format/unit/unit.h"
#include "llscope/live.h"

struct feedback;

// The caller destroys it, also after an error.
llscope_error *feedback_create(LLVMModuleRef module, struct feedback **feedback);
// Finds the copy's functions among these units, some of which may be NULL.
llscope_error *feedback_match(struct feedback *feedback, struct unit *const *units, uint32_t count);
// These two pass over what is no part of the copy. `symbol` may be NULL.
void feedback_add_block(struct feedback *feedback, const struct unit *unit, uint32_t block,
                        uint64_t count);
llscope_error *feedback_add_target(struct feedback *feedback, const struct unit *unit,
                                   uint32_t site, const char *symbol, uint64_t count);
// It needs the units no more. `applied` may be NULL.
llscope_error *feedback_apply(struct feedback *feedback, llscope_applied_counts *applied);
// Accepts NULL.
void feedback_destroy(struct feedback *feedback);
