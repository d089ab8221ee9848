// Call tracing. A site reports its call and its return; a function reports its own entry and exit
// only when code without recording called it.
#include "compiler/instrument/costs.h"

#include "compiler/describe/ir.h"
#include "compiler/instrument/instrument.h"

enum { RETURN_COST = 8 };

struct traced_function {
    struct emitter *emitter;
    uint32_t entry_counter;
    LLVMValueRef position; // in the stack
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

static struct step_probe step_at(const struct traced_function *traced, enum call_step step,
                                 uint32_t counter, uint32_t cost) {
    return (struct step_probe){traced->position, step_code(traced->emitter, step, counter), counter,
                               cost};
}

static void emit_spending(struct emitter *emitter, LLVMValueRef amount) {
    if (amount)
        emitter->probes->trace->spending(emitter, amount);
}

static void emit_return(struct traced_function *traced, LLVMValueRef before, enum call_step step,
                        uint32_t counter, uint32_t cost) {
    emit_before(traced->emitter, before);
    traced->emitter->probes->trace->return_step(traced->emitter,
                                                step_at(traced, step, counter, cost));
}

// For a place that is also reached with no call open. There `code` is zero.
static void emit_return_if(struct traced_function *traced, LLVMValueRef code, bool has_counter,
                           uint32_t cost) {
    traced->emitter->probes->trace->chosen_step(
        traced->emitter, (struct step_probe){traced->position, 0, has_counter, cost}, code);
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
    bool tail = tail_call_of(LLVMGetInstructionParent(call)) == call ||
                is_returning_tail_call(emitter, call);
    struct step_probe step =
        step_at(traced, tail ? STEP_TAIL_CALL : STEP_CALL, site->counter, probe.cost);
    step.word |= site->callee ? 0 : (uint64_t)STEP_LONG << 32;
    emit_before(emitter, call);
    emit_spending(emitter, probe.looped);
    emitter->probes->trace->call_step(emitter, step,
                                      is_private_callee(callee) ? NULL : LLVMGetCalledValue(call));
    if (LLVMIsAInvokeInst(call))
        return emit_invoke_ends(traced, call, site->counter);
    LLVMValueRef next = ir_next_instruction(call);
    if (tail || !next || LLVMIsAUnreachableInst(next))
        return NULL;
    emit_before(emitter, next);
    LLVMValueRef cost =
        costs_of_library_call(emitter, call, unit_name(emitter->unit, callee->symbol));
    emit_spending(emitter, cost);
    if (cost)
        emitter->probes->trace->forgetting_callee(emitter);
    emit_return(traced, next, return_step_of(call), site->counter, RETURN_COST);
    return NULL;
}

static void emit_exit(struct traced_function *traced, struct probe probe) {
    struct emitter *emitter = traced->emitter;
    emit_before(emitter, probe.instruction);
    LLVMValueRef cost = LLVMConstInt(LLVMInt64TypeInContext(emitter->context), probe.cost, false);
    emit_spending(emitter, probe.looped ? LLVMBuildAdd(emitter->builder, probe.looped, cost, "")
                           : probe.cost > RETURN_COST ? cost
                                                      : NULL);
    if (traced->outside)
        emitter->probes->trace->exit_step(
            emitter, step_at(traced, STEP_EXIT, traced->entry_counter, ANY_TIME), traced->outside);
}

llscope_error *emit_call_trace(struct emitter *emitter, LLVMValueRef function,
                               uint32_t entry_counter) {
    SCOPED(traced_function_free) struct traced_function traced = {emitter, entry_counter};
    TRY(costs_find(emitter, function, &traced.probes));
    // The probe that gives a new thread its slot is the first, and must stay so.
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    emit_before(emitter, entry_counter ? LLVMGetNextInstruction(first) : first);
    traced.position = emit_stack_address(emitter, emitter->probes->trace->position_intrinsic);
    if (entry_counter)
        traced.outside = emitter->probes->trace->entry_step(
            emitter, step_at(&traced, STEP_ENTER, entry_counter, ANY_TIME), function,
            emit_stub_of(emitter, function));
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
    FOR_EACH (call, tail_calls) {
        LLVMValueRef exit =
            entry_counter ? emit_ordinary_copy(emitter, *call, traced.outside) : NULL;
        if (exit)
            emit_exit(&traced, (struct probe){exit});
    }
    return NULL;
}
