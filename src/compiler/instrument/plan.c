// Decides which probes a module gets, and numbers its counters and segments.
#include "compiler/instrument/plan.h"

#include "compiler/describe/target.h"
#include "compiler/describe/wrappings.h"
#include "compiler/instrument/emit.h"

enum { INDIRECT_COUNTERS = sizeof(struct trie_node) / sizeof(uint64_t) };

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
