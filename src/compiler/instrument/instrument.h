// Adds recording to a module that has been described.
#pragma once

#include "binary/wrappers.h"
#include "compiler/describe/describe.h"
#include "format/arena/layout.h"

struct instrument_options {
    uint32_t collect; // the collectors to add probes for
    const wrapper_list *allocators;
    // Of the runtime's thread state from the thread pointer. 0 for a built unit, which learns this
    // and its bases when it is loaded.
    int32_t thread_offset;
};

// These fail unless code for the triple can record, and can do so on this machine.
llscope_error *instrument_check_target(const char *triple);
llscope_error *instrument_check_runs_here(const char *triple);
// Gives private functions a symbol, and if asked private variables too, and every function a table
// to unwind it by.
void instrument_name_addresses(LLVMModuleRef module, bool variables, bool unwinding);

// Says that calls of the module's function go through a lazy JIT's stub at this address.
void instrument_tell_stub(LLVMModuleRef module, const char *symbol, uint64_t address);

// Numbers the unit's counters and segments. Its bases are chosen between these two calls.
llscope_error *instrument_plan(struct description *description,
                               const struct instrument_options *options);
llscope_error *instrument_module(struct description *description,
                                 const struct instrument_options *options);

// Takes out the probes that were added for a JIT, whether all or only some were, and wherever
// linking and inlining have put them since. Returns whether there were any.
bool instrument_remove_probes(LLVMModuleRef module);
