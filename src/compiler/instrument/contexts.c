// Counting by context. format/arena/contexts.h explains the method.
#include "compiler/instrument/emit.h"

#include "bridge/ir.h"
#include "compiler/describe/ir.h"

#include <llvm-c/DebugInfo.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A JIT's frames are not known until it has compiled the probes too.
enum { GUESSED_FRAME = 32, LARGEST_FRAME = 1 << 30 };

static uint32_t link_bytes(const struct unit_site *site) {
    return site->callee ? offsetof(struct site_link, target) : sizeof(struct site_link);
}

static uint32_t function_of_site(const struct unit *unit, const struct unit_site *site) {
    return unit_function_of(unit, site->instruction);
}

static uint64_t tail_call_key(const struct unit *unit, uint32_t function, uint32_t callee,
                              uint32_t location) {
    const struct unit_location *place = &unit->locations.items[location];
    return XXH3_64bits((uint32_t[]){function, callee, place->line, place->line ? place->column : 0},
                       4 * sizeof(uint32_t)) |
           1;
}

// Whether it is one in the code without probes. Calls that the generator has merged have no line.
static bool is_tail_call(const struct description *description, const struct map *generated,
                         const struct unit_site *site) {
    const struct unit *unit = description->unit;
    LLVMValueRef call = description->sites.items[ROW_OF(site, unit->sites)].instruction;
    if (tail_call_of(LLVMGetInstructionParent(call)) != call)
        return false;
    uint32_t function = function_of_site(unit, site);
    uint32_t location = unit->instructions.items[site->instruction].location;
    return unit->frames.count < 2 ||
           map_get(generated, tail_call_key(unit, function, site->callee, location)) ||
           map_get(generated, tail_call_key(unit, function, site->callee, 0));
}

// The links of tail calls come last, so that one offset tells the runtime which those are.
void contexts_plan(struct description *description) {
    struct unit *unit = description->unit;
    unit->header.flags |= UNIT_HAS_CONTEXTS;
    SCOPED_MAP struct map generated = {0};
    FOR_ROWS (call, unit->machine_calls)
        if (call->kind == MACHINE_TAIL_CALL)
            unit->failed |=
                !!map_put(&generated,
                          tail_call_key(unit, call->function, call->callee, call->location), true);
    FOR_ROWS (function, unit->functions)
        function->account_bytes = function->context_counter ? sizeof(struct account) : 0;
    for (int tails = false; tails <= true; tails++) {
        FOR_ROWS (function, unit->functions)
            function->first_tail_link = function->account_bytes;
        FOR_ROWS (site, unit->sites) {
            if (!site->counter || is_tail_call(description, &generated, site) != tails)
                continue;
            struct unit_function *function = &unit->functions.items[function_of_site(unit, site)];
            site->link = function->account_bytes;
            function->account_bytes += link_bytes(site);
        }
    }
}

// What a direct call says of its callee. To take the address would change how the program is
// linked. It is negative in 32 bits, and so no address. C++ has two names for most constructors and
// destructors.
static uint64_t name_of(const struct unit *unit, uint32_t row) {
    const struct unit_function *function = &unit->functions.items[row];
    function = function->alias_of ? &unit->functions.items[function->alias_of] : function;
    uint32_t hash = 0;
    char before = 0;
    for (const char *at = unit_name(unit, function->symbol); *at; before = *at++)
        hash =
            hash * 1000003 + (*at == '1' && (before == 'C' || before == 'D') ? '2' : (uint8_t)*at);
    return ~(uint64_t)(hash % INT32_MAX);
}

static void set_account(struct emitter *emitter, const struct context_function *function,
                        LLVMValueRef account) {
    if (!function->account)
        return;
    LLVMBuildStore(emitter->builder, account, function->account);
    LLVMBuildStore(emitter->builder, emitter->probes->counts->counters(emitter),
                   function->counters);
}

static void emit_entry(struct emitter *emitter, LLVMBasicBlockRef block, uint32_t row,
                       uint32_t frame_bytes, bool counts_instructions) {
    const struct unit *unit = emitter->unit;
    const struct unit_function *facts = &unit->functions.items[row];
    struct context_function *own = &emitter->contexts.items[row];
    LLVMValueRef function = LLVMGetBasicBlockParent(block);
    struct context_entry entry = {counter_offset(emitter, facts->context_counter),
                                  facts->account_bytes, facts->first_tail_link, frame_bytes};
    // The probe that gives a new thread its slot is the first, and must stay so.
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    emit_before(emitter, facts->entry_counter ? LLVMGetNextInstruction(first) : first);
    if (facts->entry_counter) {
        entry.function = function;
        entry.position = emit_stack_address(emitter, "llvm.addressofreturnaddress");
        entry.stub = emit_stub_of(emitter, function);
        entry.name = name_of(unit, row);
    }
    LLVMValueRef values = emitter->probes->contexts->entry(emitter, entry);
    LLVMValueRef account = LLVMBuildExtractValue(emitter->builder, values, 1, "");
    own->bearing = LLVMBuildExtractValue(emitter->builder, values, 0, "");
    own->outside = entry.function ? LLVMBuildExtractValue(emitter->builder, values, 2, "") : NULL;
    if (counts_instructions) {
        own->account = LLVMBuildAlloca(emitter->builder, LLVMTypeOf(account), "");
        own->counters = LLVMBuildAlloca(emitter->builder, LLVMTypeOf(account), "");
    }
    set_account(emitter, own, account);
}

void emit_context_instructions(struct emitter *emitter, uint32_t block) {
    const struct unit_block *facts = &emitter->unit->blocks.items[block];
    LLVMValueRef variable =
        emitter->contexts.count ? emitter->contexts.items[facts->function].account : NULL;
    if (variable)
        emitter->probes->contexts->addition(
            emitter, LLVMBuildLoad2(emitter->builder, LLVMGetAllocatedType(variable), variable, ""),
            ACCOUNT_INSTRUCTIONS + facts->index % INSTRUCTION_WORDS * (uint32_t)sizeof(uint64_t),
            emitter->block_lengths.items[block]);
}

llscope_error *emit_context_entries(struct emitter *emitter, bool counts_instructions) {
    const struct unit *unit = emitter->unit;
    SCOPED_ARRAY index_array frames = {0};
    TRY(EXTEND(frames, unit->functions.count));
    TRY(EXTEND(emitter->block_lengths, unit->blocks.count));
    TRY(EXTEND(emitter->contexts, unit->functions.count));
    FOR_ROWS (frame, unit->frames)
        frames.items[frame->function] =
            (uint32_t)MIN_OF(frame->frame_bytes + frame->realign_bytes, LARGEST_FRAME);
    FOR_ROWS (instruction, unit->instructions)
        emitter->block_lengths.items[instruction->block]++;
    FOR_ROWS (facts, unit->blocks) {
        uint32_t row = ROW_OF(facts, unit->blocks);
        LLVMBasicBlockRef block = emitter->description->blocks.items[row];
        uint32_t frame = frames.items[facts->function];
        if (!unit->functions.items[facts->function].context_counter)
            continue;
        if (facts->index)
            emit_before(emitter, emit_first_place(block));
        else
            emit_entry(emitter, block, facts->function, frame ? frame : GUESSED_FRAME,
                       counts_instructions);
        if (facts->counter &&
            facts->counter != unit->functions.items[facts->function].entry_counter)
            emit_count(emitter, facts->function, facts->counter);
        emit_context_instructions(emitter, row);
    }
    return NULL;
}

static void emit_return(struct emitter *emitter, const struct context_function *function,
                        LLVMValueRef before) {
    emit_before(emitter, before);
    set_account(emitter, function, emitter->probes->contexts->comeback(emitter, function->bearing));
}

static void emit_call(struct emitter *emitter, const struct unit_site *site, struct map *joins) {
    struct unit *unit = emitter->unit;
    const struct context_function *function =
        &emitter->contexts.items[function_of_site(unit, site)];
    LLVMValueRef call = emitter->description->sites.items[ROW_OF(site, unit->sites)].instruction;
    emit_before(emitter, call);
    if (site->callee)
        emitter->probes->contexts->call(emitter, function->bearing, site->link,
                                        is_private_callee(&unit->functions.items[site->callee])
                                            ? 0
                                            : name_of(unit, site->callee));
    else
        emitter->probes->contexts->indirect_call(emitter, function->bearing, site->link,
                                                 LLVMGetCalledValue(call));
    LLVMValueRef next = ir_next_instruction(call);
    if (next && !LLVMIsAUnreachableInst(next) &&
        tail_call_of(LLVMGetInstructionParent(call)) != call)
        emit_return(emitter, function, next);
    for (unsigned i = 0; !next && i < LLVMGetNumSuccessors(call); i++) {
        LLVMBasicBlockRef block = LLVMGetSuccessor(call, i);
        if (!map_get(joins, KEY(block)))
            emit_return(emitter, function, emit_first_place(block));
        unit->failed |= !!map_put(joins, KEY(block), true);
    }
}

void emit_context_calls(struct emitter *emitter) {
    const struct unit *unit = emitter->unit;
    SCOPED_MAP struct map joins = {0};
    FOR_ROWS (site, unit->sites)
        if (site->link)
            emit_call(emitter, site, &joins);
    FOR_EACH (place, emitter->comebacks)
        emit_return(emitter, &emitter->contexts.items[place->function], place->before);
    FOR_EACH (function, emitter->contexts) {
        if (function->account) {
            bridge_promote(function->account);
            bridge_promote(function->counters);
        }
    }
}

// Control may come back from these without a call, as after a switch of stacks or a fork.
static bool may_come_back(LLVMValueRef instruction) {
    if (ir_intrinsic(instruction))
        return has_prefix_in(ir_intrinsic(instruction),
                             "eh.sjlj.setjmp experimental.gc.statepoint experimental.patchpoint");
    LLVMValueRef code = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    size_t length = 0;
    return LLVMIsAInlineAsm(code) && LLVMGetInlineAsmAsmString(code, &length) && length;
}

llscope_error *contexts_find_comebacks(struct emitter *emitter) {
    const struct unit *unit = emitter->unit;
    FOR_ROWS (block, unit->blocks) {
        if (!unit->functions.items[block->function].context_counter)
            continue;
        FOR_INSTRUCTIONS (instruction,
                          emitter->description->blocks.items[ROW_OF(block, unit->blocks)])
            if (may_come_back(instruction) && LLVMGetNextInstruction(instruction))
                TRY(PUSH(emitter->comebacks,
                         {block->function, LLVMGetNextInstruction(instruction)}));
    }
    return NULL;
}

static llscope_error *emit_exits(struct emitter *emitter, LLVMValueRef outside) {
    SCOPED_ARRAY ARRAY(LLVMBasicBlockRef) ends = {0};
    FOR_BLOCKS (block, LLVMGetBasicBlockParent(LLVMGetInstructionParent(outside)))
        if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block)))
            TRY(PUSH(ends, block));
    FOR_EACH (block, ends) {
        LLVMValueRef call = tail_call_of(*block);
        LLVMValueRef exit = call && call_site_of(emitter, call)
                                ? emit_ordinary_copy(emitter, call, outside)
                                : LLVMGetBasicBlockTerminator(*block);
        if (!exit)
            continue;
        emit_before(emitter, exit);
        emitter->probes->contexts->exit(emitter, outside);
    }
    return NULL;
}

llscope_error *emit_context_exits(struct emitter *emitter) {
    FOR_EACH (function, emitter->contexts)
        if (function->outside)
            TRY(emit_exits(emitter, function->outside));
    return NULL;
}
