// The instrumenter's state. Each probe is one piece of inline assembly: that keeps its instructions
// together and single at every optimisation level, and leaves the control flow as it is.
#pragma once

#include "compiler/instrument/instrument.h"

struct emitter {
    struct description *description;
    struct unit *unit;
    LLVMBuilderRef builder;
    LLVMContextRef context;
    int32_t thread;
};

// A built unit's struct built_unit, and where its segments write while their gate is shut.
#define BUILT_LABEL ".Lllscope_unit"
#define SPARE_LABEL ".Lllscope_spare"

// A piece of a probe, whose text lasts until the end of the full expression.
struct piece {
    char text[128];
};

// In a built unit: loads the thread state's offset into `base`, or else jumps to the label 9.
struct piece spell_gate(const struct emitter *emitter, int gate, const char *base);
// A field of the thread state, after the gate.
struct piece spell_field(const struct emitter *emitter, int field, const char *base);
// In a built unit: adds one of its bases to a register. `suffix` is the instruction's size.
struct piece spell_rebase(const struct emitter *emitter, int field, char suffix, const char *to);

#define GATE(emitter, gate, base) spell_gate(emitter, gate, base).text
#define FIELD(emitter, field, base) spell_field(emitter, field, base).text
#define REBASE(emitter, field, suffix, to) spell_rebase(emitter, field, suffix, to).text

void emit_registration(struct emitter *emitter, bool memory);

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
