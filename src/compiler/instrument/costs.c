#include "compiler/instrument/costs.h"

#include "bridge/ir.h"
#include "compiler/describe/ir.h"

enum { COPIED_BYTES_AN_INSTRUCTION = 16, LIBRARY_CALL_COST = 20 };

struct costs {
    struct emitter *emitter;
    LLVMValueRef function;
    struct map arriving; // at each block
    struct map heads;    // of loops; they add what arrives to `looped`
    LLVMValueRef looped; // a variable
};

static void costs_free(struct costs *costs) {
    map_free(&costs->arriving);
    map_free(&costs->heads);
}

static LLVMValueRef copied_length(LLVMValueRef instruction) {
    const char *intrinsic = ir_intrinsic(instruction);
    return intrinsic && starts_with(intrinsic, "mem") ? LLVMGetOperand(instruction, 2) : NULL;
}

static uint32_t cost_of(LLVMValueRef instruction) {
    LLVMValueRef length = copied_length(instruction);
    if (length && LLVMIsAConstantInt(length))
        return (uint32_t)MIN_OF(LLVMConstIntGetZExtValue(length) / COPIED_BYTES_AN_INSTRUCTION + 1,
                                ANY_TIME);
    const char *intrinsic = ir_intrinsic(instruction);
    if (intrinsic)
        return !starts_with(intrinsic, "lifetime.");
    // The program's own assembly may make a system call. Probes have no memory operand or clobber.
    if (ir_is_call(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))) {
        size_t size = 0;
        const char *constraints =
            LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(instruction), &size);
        return memmem(constraints, size, "~{memory}", 9) ? ANY_TIME : 0;
    }
    return !LLVMIsAPHINode(instruction) && !LLVMIsAAllocaInst(instruction);
}

static bool is_traced_call(const struct costs *costs, LLVMValueRef instruction) {
    return ir_is_call(instruction) && call_site_of(costs->emitter, instruction);
}

static uint32_t cost_at_start(const struct costs *costs, LLVMBasicBlockRef block) {
    return map_get(&costs->heads, KEY(block)) ? 0 : (uint32_t)map_get(&costs->arriving, KEY(block));
}

static llscope_error *spread_costs(struct costs *costs) {
    SCOPED_ARRAY ARRAY(LLVMBasicBlockRef) pending = {0};
    for (LLVMBasicBlockRef block = LLVMGetLastBasicBlock(costs->function); block;
         block = LLVMGetPreviousBasicBlock(block))
        TRY(PUSH(pending, block));
    while (pending.count) {
        LLVMBasicBlockRef block = pending.items[--pending.count];
        uint32_t cost = cost_at_start(costs, block);
        FOR_INSTRUCTIONS (instruction, block)
            cost = is_traced_call(costs, instruction)
                       ? 0
                       : MIN_OF(cost + cost_of(instruction), ANY_TIME);
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(last, i);
            if (cost <= map_get(&costs->arriving, KEY(next)))
                continue;
            TRY(map_put(&costs->arriving, KEY(next), cost));
            TRY(PUSH(pending, next));
        }
    }
    return NULL;
}

// Every cycle has a jump to a block that is not later.
static llscope_error *find_heads(struct costs *costs) {
    SCOPED_MAP struct map seen = {0};
    FOR_BLOCKS (block, costs->function) {
        TRY(map_put(&seen, KEY(block), true));
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
            if (map_get(&seen, KEY(LLVMGetSuccessor(last, i))))
                TRY(map_put(&costs->heads, KEY(LLVMGetSuccessor(last, i)), true));
    }
    return NULL;
}

static LLVMValueRef word(const struct costs *costs, uint64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(costs->emitter->context), value, false);
}

static LLVMValueRef load_looped(const struct costs *costs) {
    return LLVMBuildLoad2(costs->emitter->builder, LLVMGetAllocatedType(costs->looped),
                          costs->looped, "");
}

static void add_looped(const struct costs *costs, LLVMValueRef more) {
    LLVMBuilderRef builder = costs->emitter->builder;
    LLVMBuildStore(builder, LLVMBuildAdd(builder, load_looped(costs), more, ""), costs->looped);
}

static LLVMValueRef cost_of_bytes(const struct costs *costs, LLVMValueRef length) {
    LLVMBuilderRef builder = costs->emitter->builder;
    LLVMValueRef unit = word(costs, COPIED_BYTES_AN_INSTRUCTION);
    return LLVMBuildUDiv(builder, LLVMBuildIntCast2(builder, length, LLVMTypeOf(unit), false, ""),
                         unit, "");
}

static void count_copy(const struct costs *costs, LLVMValueRef copy) {
    LLVMValueRef length = copied_length(copy);
    if (!length || LLVMIsAConstantInt(length))
        return;
    emit_before(costs->emitter, copy);
    add_looped(costs, cost_of_bytes(costs, length));
}

// The value waits in a `freeze`, which outlives the variable.
static struct probe take_probe(const struct costs *costs, LLVMValueRef instruction, uint32_t cost) {
    LLVMBuilderRef builder = costs->emitter->builder;
    LLVMValueRef tail_call = block_tail_call(LLVMGetInstructionParent(instruction));
    emit_before(costs->emitter,
                LLVMIsAReturnInst(instruction) && tail_call ? tail_call : instruction);
    struct probe probe = {instruction, cost, LLVMBuildFreeze(builder, load_looped(costs), "")};
    LLVMBuildStore(builder, word(costs, 0), costs->looped);
    return probe;
}

static llscope_error *find_probes(struct costs *costs, LLVMBasicBlockRef block,
                                  struct probes *probes) {
    uint32_t cost = cost_at_start(costs, block);
    FOR_INSTRUCTIONS (instruction, block) {
        cost = MIN_OF(cost + cost_of(instruction), ANY_TIME);
        count_copy(costs, instruction);
        if (LLVMIsAReturnInst(instruction))
            TRY(PUSH(probes->returns, take_probe(costs, instruction, cost)));
        if (!is_traced_call(costs, instruction))
            continue;
        TRY(PUSH(probes->calls, take_probe(costs, instruction, cost)));
        cost = 0;
    }
    uint64_t arriving = map_get(&costs->arriving, KEY(block));
    if (arriving && map_get(&costs->heads, KEY(block))) {
        emit_before(costs->emitter, emit_first_place(block));
        add_looped(costs, word(costs, arriving));
    }
    return NULL;
}

static void settle(struct probe *probe) {
    LLVMValueRef holder = probe->looped;
    probe->looped = LLVMGetOperand(holder, 0);
    LLVMInstructionEraseFromParent(holder);
    if (LLVMIsAConstant(probe->looped))
        probe->looped = NULL;
}

llscope_error *costs_find(struct emitter *emitter, LLVMValueRef function, struct probes *probes) {
    SCOPED(costs_free) struct costs costs = {emitter, function};
    TRY(find_heads(&costs));
    TRY(spread_costs(&costs));
    emit_before(emitter, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    costs.looped = LLVMBuildAlloca(emitter->builder, LLVMTypeOf(word(&costs, 0)), "");
    LLVMBuildStore(emitter->builder, word(&costs, 0), costs.looped);
    FOR_BLOCKS (block, function)
        TRY(find_probes(&costs, block, probes));
    bridge_promote(costs.looped);
    FOR_EACH (probe, probes->calls)
        settle(probe);
    FOR_EACH (probe, probes->returns)
        settle(probe);
    return NULL;
}

LLVMValueRef costs_of_library_call(struct emitter *emitter, LLVMValueRef call, const char *symbol) {
    static const char *const fixed[] = {"__errno_location", "__ctype_b_loc", "__ctype_tolower_loc",
                                        "__ctype_toupper_loc"};
    static const char *const sized[] = {"bcmp",    "memchr", "memcmp", "memcpy",
                                        "memmove", "memset", "strncmp"};
    const struct costs costs = {emitter};
    LLVMValueRef length = strcmp(symbol, "strlen") == 0 ? call : NULL;
    for (size_t i = 0; i < LENGTH(fixed); i++)
        length = strcmp(symbol, fixed[i]) == 0 ? word(&costs, 0) : length;
    for (size_t i = 0; i < LENGTH(sized) && LLVMGetNumArgOperands(call) == 3; i++)
        length = strcmp(symbol, sized[i]) == 0 ? LLVMGetOperand(call, 2) : length;
    if (!length || LLVMTypeOf(length) != LLVMTypeOf(word(&costs, 0)))
        return NULL;
    return LLVMBuildAdd(emitter->builder, cost_of_bytes(&costs, length),
                        word(&costs, LIBRARY_CALL_COST), "");
}
