// Call tracing. A site reports its call and its return; a function reports its own entry and exit
// only when code without recording called it.
#include "compiler/instrument/costs.h"

#include "compiler/describe/ir.h"

enum { RETURN_COST = 8 };

#define CLOBBERS "~{r8},~{r10},~{r11},~{flags}"

// The routines leave the thread state's offset in r8.
#define TRACE_GATE(emitter) GATE(emitter, BUILT_TRACE_THREAD, "%r8")
#define TRACE_FIELD(emitter, field) FIELD(emitter, field, "%r8")

struct traced_function {
    struct emitter *emitter;
    uint32_t entry_counter;
    LLVMValueRef position; // of the return address
    LLVMValueRef outside;  // nonzero when code without recording made this call
    struct probes probes;
    struct map joins; // the blocks that have their probe
};

static void traced_function_free(struct traced_function *traced) {
    array_free(&traced->probes.calls);
    array_free(&traced->probes.returns);
    map_free(&traced->joins);
}

// A step without its position. Counter 0 is none.
static uint64_t step_code(const struct emitter *emitter, enum call_step step, uint32_t counter) {
    uint64_t number = counter ? emitter->unit->header.counter_base + counter : 0;
    return (STEP_MARK | number << STEP_BITS | step) << 32;
}

// The text that reports the step whose code is in r11, and whose position is in r10.
static void spell_report(const struct emitter *emitter, struct text *text, bool has_counter,
                         uint32_t cost, int routine) {
    text_printf(text, "%s subq $$%u, %s\n call *%s\n",
                has_counter ? REBASE(emitter, BUILT_STEP_BASE, 'q', "%r11") : "", cost,
                TRACE_FIELD(emitter, THREAD_CLOCK_BUDGET), TRACE_FIELD(emitter, routine));
}

static void spell_step(const struct traced_function *traced, struct text *text, enum call_step step,
                       uint32_t counter, uint32_t cost, int routine) {
    uint64_t mark = routine == THREAD_TRACE_TARGET ? (uint64_t)STEP_LONG << 32 : 0;
    text_printf(text, "movabsq $$%lu, %%r11\n", step_code(traced->emitter, step, counter) | mark);
    spell_report(traced->emitter, text, counter, cost, routine);
}

// Operand 0 is the return address, and operand 1 is `value` if there is one.
static void emit_text(struct traced_function *traced, struct text *text, LLVMValueRef value) {
    LLVMValueRef arguments[] = {traced->position, value};
    SCOPED_TEXT struct text gated = {0};
    text_printf(&gated, "%s%s\n9:", TRACE_GATE(traced->emitter), text_string(text));
    traced->emitter->unit->failed |= text->failed || gated.failed;
    emit_assembly_text(traced->emitter, NULL, value ? "r,r,~{r9}," CLOBBERS : "r," CLOBBERS,
                       arguments, value ? 2 : 1, text_string(&gated));
}

// Takes from the clock's budget, for the next probe to find.
static void emit_spending(struct emitter *emitter, LLVMValueRef amount) {
    if (amount)
        emit_assembly(emitter, NULL, emitter->thread ? "re,~{flags}" : "re,~{r8},~{flags}", amount,
                      "%s subq $0, %s\n9:", TRACE_GATE(emitter),
                      TRACE_FIELD(emitter, THREAD_CLOCK_BUDGET));
}

static void emit_return(struct traced_function *traced, LLVMValueRef before, enum call_step step,
                        uint32_t counter, uint32_t cost) {
    SCOPED_TEXT struct text text = {0};
    text_add(&text, "movq $0, %r10\n");
    spell_step(traced, &text, step, counter, cost, THREAD_TRACE_RETURN);
    emit_before(traced->emitter, before);
    emit_text(traced, &text, NULL);
}

// For a place that is also reached with no call open. There `code` is zero.
static void emit_return_if(struct traced_function *traced, LLVMValueRef code, bool has_counter,
                           uint32_t cost) {
    SCOPED_TEXT struct text text = {0};
    text_add(&text, "testq $1, $1\n jz 9f\n movq $0, %r10\n movq $1, %r11\n");
    spell_report(traced->emitter, &text, has_counter, cost, THREAD_TRACE_RETURN);
    emit_text(traced, &text, code);
}

// A call that is marked as one is no tail call where the function has a result of its own to give.
static LLVMValueRef tail_call_of(LLVMBasicBlockRef block) {
    LLVMValueRef call = block_tail_call(block);
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    LLVMValueRef result =
        LLVMIsAReturnInst(last) && LLVMGetNumOperands(last) ? LLVMGetOperand(last, 0) : NULL;
    if (!call || !result || LLVMIsUndef(result))
        return call;
    return LLVMIsAConstant(result) || ir_type_kind(call) == LLVMVoidTypeKind ? NULL : call;
}

static enum call_step return_step_of(LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    bool twice = (callee && ir_has_attribute(callee, "returns_twice")) ||
                 LLVMGetCallSiteEnumAttribute(call, (unsigned)LLVMAttributeFunctionIndex,
                                              ir_attribute_kind("returns_twice"));
    return twice ? STEP_JOIN : STEP_RETURN;
}

// For a block that invokes lead to. A phi says which of them has just ended, if any has.
static llscope_error *emit_join(struct traced_function *traced, LLVMBasicBlockRef block,
                                bool lands) {
    struct emitter *emitter = traced->emitter;
    if (map_get(&traced->joins, KEY(block)))
        return NULL;
    LLVMTypeRef word = LLVMInt64TypeInContext(emitter->context);
    emit_before(emitter, LLVMGetFirstInstruction(block));
    LLVMValueRef phi = LLVMBuildPhi(emitter->builder, word, "");
    FOR_USES (use, LLVMBasicBlockAsValue(block)) {
        LLVMValueRef jump = LLVMIsAInstruction(LLVMGetUser(use));
        if (!jump)
            continue;
        const struct unit_site *site = call_site_of(emitter, jump);
        uint64_t code =
            site ? step_code(emitter, lands ? STEP_LAND : return_step_of(jump), site->counter) : 0;
        LLVMAddIncoming(phi, &(LLVMValueRef){LLVMConstInt(word, code, false)},
                        &(LLVMBasicBlockRef){LLVMGetInstructionParent(jump)}, 1);
    }
    emit_before(emitter, emit_first_place(block));
    emit_return_if(traced, phi, true, lands ? ANY_TIME : RETURN_COST);
    return map_put(&traced->joins, KEY(block), true);
}

static llscope_error *emit_invoke_ends(struct traced_function *traced, LLVMValueRef invoke,
                                       uint32_t counter) {
    LLVMBasicBlockRef normal = LLVMGetNormalDest(invoke);
    if (LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(normal))))
        TRY(emit_join(traced, normal, false));
    else
        emit_return(traced, emit_first_place(normal), return_step_of(invoke), counter, RETURN_COST);
    return emit_join(traced, LLVMGetUnwindDest(invoke), true);
}

// __builtin_setjmp is no call, so only a jump to it ends any. Any counter names the function.
static void emit_builtin_setjmp(struct traced_function *traced, LLVMValueRef setjmp) {
    struct emitter *emitter = traced->emitter;
    uint32_t counter = traced->entry_counter;
    if (!counter && traced->probes.calls.count)
        counter = call_site_of(emitter, traced->probes.calls.items[0].instruction)->counter;
    LLVMTypeRef word = LLVMInt64TypeInContext(emitter->context);
    emit_before(emitter, LLVMGetNextInstruction(setjmp));
    LLVMValueRef code = LLVMBuildSelect(
        emitter->builder, LLVMBuildIsNull(emitter->builder, setjmp, ""), LLVMConstNull(word),
        LLVMConstInt(word, step_code(emitter, STEP_JOIN, counter), false), "");
    emit_return_if(traced, code, counter, ANY_TIME);
}

static llscope_error *emit_call(struct traced_function *traced, struct probe probe) {
    struct emitter *emitter = traced->emitter;
    LLVMValueRef call = probe.instruction;
    const struct unit_site *site = call_site_of(emitter, call);
    const struct unit_function *callee = &emitter->unit->functions.items[site->callee];
    bool tail = tail_call_of(LLVMGetInstructionParent(call)) == call;
    bool is_private = (callee->flags & FUNCTION_LOCAL) && !callee->entry_counter &&
                      !callee->alias_of && !(callee->flags & (FUNCTION_IFUNC | FUNCTION_SKIPPED));
    SCOPED_TEXT struct text text = {0};
    text_add(&text, site->callee ? "movq $0, %r10\n" : "movq $0, %r10\n movq $1, %r9\n");
    if (!is_private)
        text_printf(&text, "movq $1, %s\n", TRACE_FIELD(emitter, THREAD_CALLEE));
    spell_step(traced, &text, tail ? STEP_TAIL_CALL : STEP_CALL, site->counter, probe.cost,
               site->callee ? THREAD_TRACE_CALL : THREAD_TRACE_TARGET);
    emit_before(emitter, call);
    emit_spending(emitter, probe.looped);
    emit_text(traced, &text, is_private ? NULL : LLVMGetCalledValue(call));
    if (LLVMIsAInvokeInst(call))
        return emit_invoke_ends(traced, call, site->counter);
    LLVMValueRef next = LLVMGetNextInstruction(call);
    if (tail || !next || LLVMIsAUnreachableInst(next))
        return NULL;
    emit_before(emitter, next);
    LLVMValueRef cost =
        costs_of_library_call(emitter, call, unit_name(emitter->unit, callee->symbol));
    emit_spending(emitter, cost);
    if (cost)
        emit_assembly(emitter, NULL, emitter->thread ? "" : "~{r8},~{flags}", NULL,
                      "%s movq $$0, %s\n9:", TRACE_GATE(emitter),
                      TRACE_FIELD(emitter, THREAD_CALLEE));
    emit_return(traced, next, return_step_of(call), site->counter, RETURN_COST);
    return NULL;
}

// The result has the callee that the interrupted code was about to call, for the exit to put back.
static void emit_entry(struct traced_function *traced, LLVMValueRef function) {
    struct emitter *emitter = traced->emitter;
    struct piece callee = spell_field(emitter, THREAD_CALLEE, "%r8");
    SCOPED_TEXT struct text text = {0};
    text_printf(&text,
                "%s %s movq %s, $0\n movq $$0, %s\n subq $2, $0\n jz 9f\n"
                " addq $2, $0\n btsq $$63, $0\n movq $1, %%r10\n",
                emitter->thread ? "" : "xorq $0, $0\n", TRACE_GATE(emitter), callee.text,
                callee.text);
    spell_step(traced, &text, STEP_ENTER, traced->entry_counter, ANY_TIME, THREAD_TRACE_CALL);
    text_add(&text, "9:");
    emitter->unit->failed |= text.failed;
    traced->outside =
        emit_assembly_text(emitter, LLVMInt64TypeInContext(emitter->context), "=&r,r,r," CLOBBERS,
                           (LLVMValueRef[]){traced->position, function}, 2, text_string(&text));
}

static void emit_exit(struct traced_function *traced, struct probe probe) {
    struct emitter *emitter = traced->emitter;
    struct piece budget = spell_field(emitter, THREAD_CLOCK_BUDGET, "%r8");
    emit_before(emitter, probe.instruction);
    LLVMValueRef cost = LLVMConstInt(LLVMInt64TypeInContext(emitter->context), probe.cost, false);
    emit_spending(emitter, probe.looped ? LLVMBuildAdd(emitter->builder, probe.looped, cost, "")
                           : probe.cost > RETURN_COST ? cost
                                                      : NULL);
    if (!traced->outside)
        return;
    SCOPED_TEXT struct text text = {0};
    text_add(&text, "testq $1, $1\n jz 9f\n movq $0, %r10\n");
    spell_step(traced, &text, STEP_EXIT, traced->entry_counter, ANY_TIME, THREAD_TRACE_CALL);
    text_printf(&text, "movq $1, %%r9\n btrq $$63, %%r9\n movq %%r9, %s\n movq $$-1, %s",
                TRACE_FIELD(emitter, THREAD_CALLEE), budget.text);
    emit_text(traced, &text, traced->outside);
}

// Nobody would report the end of a tail call that leaves to code without recording. So in that
// case, which costs one frame however long the chain, a copy of the call is an ordinary one.
static llscope_error *emit_tail_exit(struct traced_function *traced, LLVMValueRef call) {
    struct emitter *emitter = traced->emitter;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(call);
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    // Only a tail call can pass on a variadic function's arguments.
    if (LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail &&
        LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)))
        return NULL;
    LLVMBasicBlockRef kept = LLVMAppendBasicBlockInContext(emitter->context, function, "");
    LLVMBasicBlockRef copied = LLVMAppendBasicBlockInContext(emitter->context, function, "");
    SCOPED_MAP struct map copies = {0};
    LLVMSetCurrentDebugLocation2(emitter->builder, NULL);
    for (LLVMValueRef at = call, next = NULL; at; at = next) {
        next = LLVMGetNextInstruction(at);
        LLVMValueRef copy = LLVMInstructionClone(at);
        for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(copy); i++)
            if (map_get(&copies, KEY(LLVMGetOperand(copy, i))))
                LLVMSetOperand(copy, i, map_get_pointer(&copies, KEY(LLVMGetOperand(copy, i))));
        emitter->unit->failed |= !!map_put(&copies, KEY(at), KEY(copy));
        LLVMInstructionRemoveFromParent(at);
        LLVMPositionBuilderAtEnd(emitter->builder, kept);
        LLVMInsertIntoBuilder(emitter->builder, at);
        LLVMPositionBuilderAtEnd(emitter->builder, copied);
        LLVMInsertIntoBuilder(emitter->builder, copy);
    }
    LLVMSetTailCallKind(LLVMGetFirstInstruction(copied), LLVMTailCallKindNone);
    LLVMPositionBuilderAtEnd(emitter->builder, block);
    LLVMBuildCondBr(emitter->builder, LLVMBuildIsNull(emitter->builder, traced->outside, ""), kept,
                    copied);
    emit_exit(traced, (struct probe){LLVMGetBasicBlockTerminator(copied)});
    return NULL;
}

static LLVMValueRef emit_position(struct emitter *emitter, LLVMValueRef function) {
    static const char name[] = "llvm.addressofreturnaddress";
    LLVMTypeRef pointer = LLVMPointerTypeInContext(emitter->context, 0);
    LLVMValueRef intrinsic = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(function), LLVMLookupIntrinsicID(name, strlen(name)), &pointer, 1);
    return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(intrinsic), intrinsic, NULL, 0,
                          "");
}

llscope_error *emit_call_trace(struct emitter *emitter, LLVMValueRef function,
                               uint32_t entry_counter) {
    SCOPED(traced_function_free) struct traced_function traced = {emitter, entry_counter};
    TRY(costs_find(emitter, function, &traced.probes));
    // The probe that gives a new thread its slot is the first, and must stay so.
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    emit_before(emitter, entry_counter ? LLVMGetNextInstruction(first) : first);
    traced.position = emit_position(emitter, function);
    if (entry_counter)
        emit_entry(&traced, function);
    FOR_BLOCKS (block, function)
        FOR_INSTRUCTIONS (instruction, block)
            if (ir_calls_intrinsic(instruction, "eh.sjlj.setjmp"))
                emit_builtin_setjmp(&traced, instruction);
    // Exits come first, so that a join's probe goes before that of the same block's exit.
    SCOPED_ARRAY ARRAY(LLVMValueRef) tail_calls = {0};
    FOR_EACH (exit, traced.probes.returns) {
        LLVMValueRef call = tail_call_of(LLVMGetInstructionParent(exit->instruction));
        if (call && call_site_of(emitter, call))
            TRY(PUSH(tail_calls, call));
        else
            emit_exit(&traced, *exit);
    }
    FOR_EACH (call, traced.probes.calls)
        TRY(emit_call(&traced, *call));
    FOR_EACH (call, tail_calls)
        if (entry_counter)
            TRY(emit_tail_exit(&traced, *call));
    return NULL;
}
