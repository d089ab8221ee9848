// Adds the probes that were planned, in an order that keeps each where it must be.
#include "compiler/instrument/emit.h"

#include "bridge/ir.h"
#include "compiler/describe/target.h"
#include "compiler/instrument/plan.h"

static void emit_entry(struct emitter *emitter, uint32_t counter) {
    emitter->probes->counts->entry(emitter, counter, counter_offset(emitter, counter));
}

// A probe in a shared return block would stop code generation from copying the return into the
// blocks that end in a tail call. So that is done here, and the probes go before the call.
struct folded_return {
    LLVMBasicBlockRef block;
    LLVMValueRef call;
    uint32_t exit; // the return block's row
};

typedef ARRAY(struct folded_return) folded_returns;

static llscope_error *find_folded_returns(const struct description *description,
                                          folded_returns *folds) {
    SCOPED_MAP struct map rows = {0};
    for (uint32_t row = 1; row < description->blocks.count; row++)
        if (block_only_returns(description->blocks.items[row]))
            TRY(map_put(&rows, KEY(description->blocks.items[row]), row));
    for (uint32_t row = 1; row < description->blocks.count; row++) {
        LLVMBasicBlockRef block = description->blocks.items[row];
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        LLVMValueRef call = LLVMIsABranchInst(last) ? block_tail_call(block) : NULL;
        if (call)
            TRY(PUSH(*folds,
                     {block, call, (uint32_t)map_get(&rows, KEY(LLVMGetSuccessor(last, 0)))}));
    }
    return NULL;
}

static llscope_error *emit_folded_returns(struct emitter *emitter, const folded_returns *folds) {
    const struct unit *unit = emitter->unit;
    SCOPED_MAP struct map first_segments = {0};
    for (uint32_t row = unit->segments.count; --row;)
        TRY(map_put(&first_segments, block_of_site(unit, unit->segments.items[row].first_site),
                    row));
    FOR_EACH (fold, *folds) {
        emit_before(emitter, fold->call);
        if (unit->blocks.items[fold->exit].counter)
            emit_count(emitter, unit->blocks.items[fold->exit].function,
                       unit->blocks.items[fold->exit].counter);
        emit_context_instructions(emitter, fold->exit);
        for (uint32_t row = (uint32_t)map_get(&first_segments, fold->exit);
             row && row < unit->segments.count &&
             block_of_site(unit, unit->segments.items[row].first_site) == fold->exit;
             row++)
            emit_segment(emitter, row, fold->call);
    }
    return NULL;
}

static void emit_block_probes(struct emitter *emitter) {
    const struct unit *unit = emitter->unit;
    FOR_ROWS (block, unit->blocks) {
        uint32_t row = ROW_OF(block, unit->blocks);
        const struct unit_function *function = &unit->functions.items[block->function];
        if (!can_record(emitter->description, row))
            continue;
        emit_before(emitter, emit_first_place(emitter->description->blocks.items[row]));
        uint32_t counter = function->entry_counter ? function->entry_counter : block->counter;
        // A built probe that counts nothing would never be armed.
        if (!block->index && is_entered_from_outside(unit, function) &&
            (counter || emitter->thread))
            emit_entry(emitter, counter);
        else if (block->counter && !function->context_counter)
            emit_count(emitter, block->function, block->counter);
    }
}

static void emit_call_probes(struct emitter *emitter, const struct instrument_options *options) {
    const struct unit *unit = emitter->unit;
    FOR_ROWS (site, unit->sites) {
        uint32_t row = ROW_OF(site, unit->sites);
        uint32_t location = unit->instructions.items[site->instruction].location;
        // Where the user's line may be further out, the allocator's hook unwinds to find it.
        bool names_origin = wants(options, LLSCOPE_COLLECT_MEMORY) && site->allocates &&
                            !options->allocators->count &&
                            (!location || unit_user_location(unit, location));
        if (!site->counter && !names_origin)
            continue;
        LLVMValueRef call = emitter->description->sites.items[row].instruction;
        emit_before(emitter, call);
        if (names_origin)
            emitter->probes->memory->origin(emitter, unit->header.site_base + row);
        if (!site->counter || site->counter == unit->blocks.items[block_of_site(unit, row)].counter)
            continue;
        if (site->callee)
            emit_count(emitter, unit_function_of(unit, site->instruction), site->counter);
        else
            emitter->probes->counts->indirect_count(emitter, counter_offset(emitter, site->counter),
                                                    LLVMGetCalledValue(call));
    }
}

static bool makes_system_call(const struct probe_set *probes, LLVMValueRef instruction) {
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    size_t length = 0;
    const char *text = LLVMIsAInlineAsm(callee) ? LLVMGetInlineAsmAsmString(callee, &length) : "";
    return memmem(text, length, probes->system_call, strlen(probes->system_call));
}

// The call may have been a fork that no hook saw, and a child must not write to its parent's slot.
static void emit_fork_checks(struct emitter *emitter, const struct instrument_options *options) {
    for (uint32_t row = 1; row < emitter->description->blocks.count; row++) {
        FOR_INSTRUCTIONS (instruction, emitter->description->blocks.items[row]) {
            if (!makes_system_call(emitter->probes, instruction) ||
                !can_record(emitter->description, row))
                continue;
            emit_before(emitter, LLVMGetNextInstruction(instruction));
            if (wants(options, LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS))
                emitter->probes->counts->fork_check(emitter, BUILT_COUNTS_THREAD);
            if (wants(options, LLSCOPE_COLLECT_MEMORY))
                emitter->probes->counts->fork_check(emitter, BUILT_MEMORY_THREAD);
        }
    }
}

static llscope_error *emit_call_traces(struct emitter *emitter) {
    const struct unit *unit = emitter->unit;
    FOR_ROWS (block, unit->blocks) {
        uint32_t row = ROW_OF(block, unit->blocks);
        if (!block->index && can_record(emitter->description, row))
            TRY(emit_call_trace(emitter, function_of_block(emitter->description, row),
                                unit->functions.items[block->function].entry_counter));
    }
    return NULL;
}

// What a built unit's probes write to while their gates are shut.
static uint64_t spare_bytes(const struct unit *unit, const struct instrument_options *options) {
    uint64_t words =
        wants(options, LLSCOPE_COLLECT_MEMORY | LLSCOPE_COLLECT_CONTEXTS) ? MAX_SEGMENT_WORDS : 0;
    if (wants(options, LLSCOPE_COLLECT_CONTEXTS) && wants(options, LLSCOPE_COLLECT_BLOCKS))
        words = MAX_OF(words, unit->header.counter_count);
    return words * sizeof(uint64_t);
}

static llscope_error *emit_probes(struct emitter *emitter,
                                  const struct instrument_options *options) {
    SCOPED_ARRAY folded_returns folds = {0};
    if (wants(options, LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY | LLSCOPE_COLLECT_CONTEXTS |
                           COLLECT_CALL_TRACE))
        TRY(find_folded_returns(emitter->description, &folds));
    TRY(contexts_find_comebacks(emitter));
    emit_fork_checks(emitter, options);
    emit_block_probes(emitter);
    if (wants(options, LLSCOPE_COLLECT_CONTEXTS))
        TRY(emit_context_entries(emitter, wants(options, LLSCOPE_COLLECT_BLOCKS)));
    if (wants(options, LLSCOPE_COLLECT_MEMORY))
        emit_own_definitions(emitter);
    for (uint32_t segment = 1; segment < emitter->unit->segments.count; segment++)
        emit_segment(emitter, segment, NULL);
    TRY(emit_folded_returns(emitter, &folds));
    emit_call_probes(emitter, options);
    FOR_EACH (fold, folds)
        bridge_fold_return(fold->block);
    emit_context_calls(emitter);
    if (wants(options, COLLECT_CALL_TRACE))
        TRY(emit_call_traces(emitter));
    TRY(emit_context_exits(emitter));
    emit_library_gates(emitter);
    return NULL;
}

llscope_error *instrument_module(struct description *description,
                                 const struct instrument_options *options) {
    LLVMContextRef context = LLVMGetModuleContext(description->module);
    struct emitter emitter = {
        description, description->unit,           LLVMCreateBuilderInContext(context),
        context,     description->target->probes, options->thread_offset};
    llscope_error *error = emit_probes(&emitter, options);
    if (!options->thread_offset)
        emit_registration(&emitter, spare_bytes(emitter.unit, options));
    LLVMDisposeBuilder(emitter.builder);
    array_free(&emitter.contexts);
    array_free(&emitter.comebacks);
    array_free(&emitter.block_lengths);
    array_free(&emitter.gated);
    map_free(&emitter.returning_tail_calls);
    FOR_FUNCTIONS (function, description->module)
        if (ir_is_defined(function) && emitter.probes->function_attribute)
            ir_add_attribute(function, emitter.probes->function_attribute, 0);
    return error ? error : unit_check(description->unit);
}
