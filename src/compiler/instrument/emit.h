// The instrumenter's state. Each probe is one piece of inline assembly: that keeps its instructions
// together and single at every optimisation level, and leaves the control flow as it is.
#pragma once

#include "compiler/arch.h"
#include "compiler/instrument/instrument.h"

struct emitter {
    struct description *description;
    struct unit *unit;
    LLVMBuilderRef builder;
    LLVMContextRef context;
    int32_t thread; // as `thread_offset` in the options
};

// The block's first instruction that a probe may go before.
LLVMValueRef emit_first_place(LLVMBasicBlockRef block);

// Adds the probes that trace a function's calls. Its returns must be folded already.
llscope_error *emit_call_trace(struct emitter *emitter, LLVMValueRef function,
                               uint32_t entry_counter);

// The next probe goes before `instruction`, and has its source location.
void emit_before(struct emitter *emitter, LLVMValueRef instruction);

// So that instrument_remove_probes knows it.
void emit_mark_probe(const struct emitter *emitter, LLVMValueRef call);

// Records a segment's sites where they happen, or all before `instead` when that is given.
void emit_segment(struct emitter *emitter, uint32_t segment, LLVMValueRef instead);
