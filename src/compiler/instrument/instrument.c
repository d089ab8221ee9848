#include "compiler/instrument/emit.h"

#include "bridge/ir.h"
#include "compiler/describe/target.h"
#include "compiler/describe/wrappings.h"

enum { INDIRECT_COUNTERS = sizeof(struct trie_node) / sizeof(uint64_t) };

static LLVMValueRef function_of_block(const struct description *description, uint32_t block) {
    return LLVMGetBasicBlockParent(description->blocks.items[block]);
}

static uint32_t block_of_site(const struct unit *unit, uint32_t site) {
    return unit->instructions.items[unit->sites.items[site].instruction].block;
}

static bool can_record(const struct description *description, uint32_t block) {
    const struct unit *unit = description->unit;
    return !(unit->functions.items[unit->blocks.items[block].function].flags & FUNCTION_SKIPPED) &&
           !ir_has_attribute(function_of_block(description, block), "naked");
}

// Only recorded calls reach the other functions, so their entries need no counter and no test.
static bool is_entered_from_outside(const struct unit *unit, const struct unit_function *function) {
    return !(function->flags & FUNCTION_LOCAL) || (function->flags & FUNCTION_ADDRESS_TAKEN) ||
           (unit->header.flags & UNIT_HAS_SKIPPED);
}

static uint32_t take_counters(struct unit *unit, uint32_t count) {
    unit->header.counter_count += count;
    return unit->header.counter_count - count + 1;
}

// Every place is an instruction of the program, so probes before it keep the order they are made.
static LLVMValueRef place_of(const struct site_values *values, const struct unit_site *site) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(values->instruction);
    LLVMValueRef tail_call = site->kind == SITE_DEATH ? block_tail_call(block) : NULL;
    // Nothing may come between a tail call and its return, and the callee uses no variable.
    for (LLVMValueRef at = tail_call; at; at = LLVMGetNextInstruction(at))
        if (at == values->instruction)
            return tail_call;
    return values->before ? values->instruction : LLVMGetNextInstruction(values->instruction);
}

static llscope_error *plan_segments(struct description *description) {
    struct unit *unit = description->unit;
    uint32_t segment = 0;
    uint32_t words = 0;
    const uint32_t leading_words = !!(unit->header.flags & UNIT_HAS_CONTEXTS);
    FOR_ROWS (site, unit->sites) {
        uint32_t row = ROW_OF(site, unit->sites);
        struct site_values *values = &description->sites.items[row];
        uint32_t more = unit_site_words(site);
        if (!more || !can_record(description, block_of_site(unit, row)))
            continue;
        if (site->lanes + leading_words >= MAX_SEGMENT_WORDS)
            return error_new(LLSCOPE_ERROR_UNSUPPORTED, "cannot record a masked access of %u lanes",
                             site->lanes);
        values->place = place_of(values, site);
        if (values->starts_segment || words + more >= MAX_SEGMENT_WORDS) {
            segment = UNIT_ADD(unit, segments, {.first_site = row});
            words = leading_words;
        }
        words += more;
        unit->segments.items[segment].site_count =
            row + 1 - unit->segments.items[segment].first_site;
    }
    return unit_check(unit);
}

static bool names_wrapper(const struct unit *unit, const wrapper_list *wrappers,
                          uint32_t function) {
    return is_wrapper(wrappers, unit_name(unit, unit->functions.items[function].symbol));
}

// The hook then finds wrappers and allocating lines on the stack, so they must stay there.
static void keep_allocating_frames(const struct description *description,
                                   const wrapper_list *wrappers) {
    const struct unit *unit = description->unit;
    FOR_ROWS (site, unit->sites) {
        LLVMValueRef call = description->sites.items[ROW_OF(site, unit->sites)].instruction;
        if (site->kind > SITE_INDIRECT_CALL || !LLVMIsACallInst(call) ||
            LLVMGetTailCallKind(call) != LLVMTailCallKindTail ||
            block_tail_call(LLVMGetInstructionParent(call)) != call)
            continue;
        bool stays = site->allocates || names_wrapper(unit, wrappers, site->callee) ||
                     names_wrapper(unit, wrappers, unit_function_of(unit, site->instruction));
        for (uint32_t at = unit->instructions.items[site->instruction].location; at && !stays;
             at = unit->locations.items[at].inlined_at)
            stays = is_wrapper(wrappers, unit_name(unit, unit->locations.items[at].function));
        if (stays)
            LLVMSetTailCallKind(call, LLVMTailCallKindNone);
    }
}

static bool wants(const struct instrument_options *options, uint32_t any_of) {
    return options->collect & any_of;
}

// Whether it cannot fault, and changes nothing that could be seen afterwards.
static bool is_quiet(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMPHI:
    case LLVMLandingPad:
    case LLVMGetElementPtr:
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
    case LLVMShl:
    case LLVMLShr:
    case LLVMAShr:
    case LLVMICmp:
    case LLVMSelect:
    case LLVMTrunc:
    case LLVMZExt:
    case LLVMSExt:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMExtractValue:
    case LLVMFreeze:
        return true;
    default:
        return ir_intrinsic(instruction) && starts_with(ir_intrinsic(instruction), "lifetime.");
    }
}

// Such a call is made as often as its block is entered, even in a run that crashes. An entry's
// counter also names its function in a trace, and a JIT moves a site's count as its callee goes.
static bool shares_block_counter(const struct description *description, uint32_t site) {
    const struct unit *unit = description->unit;
    uint32_t row = block_of_site(unit, site);
    const struct unit_block *block = &unit->blocks.items[row];
    if (!(unit->header.flags & UNIT_BUILT) || !unit->sites.items[site].callee || !block->counter ||
        block->counter == unit->functions.items[block->function].entry_counter)
        return false;
    LLVMValueRef at = description->sites.items[site].instruction;
    do
        at = LLVMGetPreviousInstruction(at);
    while (at && is_quiet(at));
    return !at;
}

static void skip_exclusive_functions(const struct description *description) {
    struct unit *unit = description->unit;
    const char *names = description->target->probes->exclusive_intrinsics;
    for (uint32_t row = 1; names && row < description->blocks.count; row++) {
        FOR_INSTRUCTIONS (instruction, description->blocks.items[row]) {
            if (!ir_intrinsic(instruction) || !has_prefix_in(ir_intrinsic(instruction), names))
                continue;
            unit->functions.items[unit->blocks.items[row].function].flags |=
                FUNCTION_SKIPPED | FUNCTION_EXCLUSIVE;
            unit->header.flags |= UNIT_HAS_SKIPPED;
        }
    }
}

llscope_error *instrument_plan(struct description *description,
                               const struct instrument_options *options) {
    struct unit *unit = description->unit;
    uint32_t site = 1;
    skip_exclusive_functions(description);
    // In the order of the code, so that the counters of a hot path share cache lines.
    FOR_ROWS (block, unit->blocks) {
        uint32_t row = ROW_OF(block, unit->blocks);
        struct unit_function *function = &unit->functions.items[block->function];
        bool counts_calls = wants(options, LLSCOPE_COLLECT_CALLS) && can_record(description, row);
        if (wants(options, LLSCOPE_COLLECT_BLOCKS) && can_record(description, row))
            block->counter = take_counters(unit, 1);
        if (counts_calls && !block->index && is_entered_from_outside(unit, function))
            function->entry_counter = block->counter ? block->counter : take_counters(unit, 1);
        if (counts_calls && !block->index && wants(options, LLSCOPE_COLLECT_CONTEXTS))
            function->context_counter = take_counters(unit, 1);
        for (; site < unit->sites.count && block_of_site(unit, site) == row; site++) {
            struct unit_site *call = &unit->sites.items[site];
            if (counts_calls && call->kind <= SITE_INDIRECT_CALL)
                call->counter = shares_block_counter(description, site)
                                    ? block->counter
                                    : take_counters(unit, call->callee ? 1 : INDIRECT_COUNTERS);
        }
    }
    if (wants(options, LLSCOPE_COLLECT_CONTEXTS))
        contexts_plan(description);
    if (!wants(options, LLSCOPE_COLLECT_MEMORY))
        return unit_check(unit);
    if (wants(options, LLSCOPE_COLLECT_CONTEXTS))
        TRY(describe_wrappings(description));
    if (options->allocators->count)
        keep_allocating_frames(description, options->allocators);
    return plan_segments(description);
}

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
