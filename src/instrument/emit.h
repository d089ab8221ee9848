// The instrumenter's state. Each probe is one piece of inline assembly: that keeps its steps
// together and single at every optimisation level, and leaves the control flow as it is.
#pragma once

#include "instrument/instrument.h"

struct emitter {
    struct description *description;
    struct unit *unit;
    LLVMBuilderRef builder;
    LLVMContextRef context;
    int32_t thread;
};

// `result` is NULL for none, and `argument` too.
__attribute__((format(printf, 5, 6))) LLVMValueRef emit_assembly(struct emitter *emitter,
                                                                 LLVMTypeRef result,
                                                                 const char *constraints,
                                                                 LLVMValueRef argument,
                                                                 const char *format, ...);

// The same, with any number of arguments and finished text.
LLVMValueRef emit_assembly_text(struct emitter *emitter, LLVMTypeRef result,
                                const char *constraints, LLVMValueRef *arguments, unsigned count,
                                const char *text);

// The block's first instruction that a probe may go before.
LLVMValueRef emit_first_place(LLVMBasicBlockRef block);

// Adds the probes that trace a function's calls. Its returns must be folded already.
llscope_error *emit_call_trace(struct emitter *emitter, LLVMValueRef function,
                               uint32_t entry_counter);

// The next probe goes before `instruction`, and has its source location.
void emit_before(struct emitter *emitter, LLVMValueRef instruction);

// Records a segment's sites where they happen, or all before `instead` when that is given.
void emit_segment(struct emitter *emitter, uint32_t segment, LLVMValueRef instead);
