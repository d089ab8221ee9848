#include "compiler/feedback/weights.h"

#include "bridge/weights.h"
#include "compiler/feedback/edge_counts.h"

enum { MOST_TARGETS = 8 }; // LLVM promotes no more than three

void module_counts_free(struct module_counts *counts) {
    array_free(&counts->is_counted);
    array_free(&counts->blocks);
    array_free(&counts->targets);
}

static llscope_error *list_edges(const LLVMBasicBlockRef *blocks, uint32_t count,
                                 flow_edges *edges) {
    SCOPED_MAP struct map indexes = {0};
    for (uint32_t i = 0; i < count; i++)
        TRY(map_put(&indexes, KEY(blocks[i]), i));
    for (uint32_t i = 0; i < count; i++) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(blocks[i]);
        for (unsigned n = 0; n < LLVMGetNumSuccessors(last); n++)
            TRY(PUSH(*edges, {i, (uint32_t)map_get(&indexes, KEY(LLVMGetSuccessor(last, n)))}));
    }
    return NULL;
}

// A weight has 32 bits. A branch that never ran keeps whatever the host has said of it.
static llscope_error *weigh_branch(LLVMValueRef branch, const struct flow_edge *edges) {
    unsigned count = LLVMGetNumSuccessors(branch);
    uint64_t most = 0;
    for (unsigned i = 0; i < count; i++)
        most = MAX_OF(most, edges[i].count);
    if (count < 2 || !most ||
        !(LLVMIsABranchInst(branch) || LLVMIsASwitchInst(branch) || LLVMIsAIndirectBrInst(branch) ||
          LLVMIsAInvokeInst(branch)))
        return NULL;
    SCOPED_ARRAY index_array weights = {0};
    for (unsigned i = 0; i < count; i++)
        TRY(PUSH(weights, (uint32_t)(edges[i].count / (most / UINT32_MAX + 1))));
    bridge_set_branch_weights(branch, weights.items, count);
    return NULL;
}

static llscope_error *weigh_function(const LLVMBasicBlockRef *blocks,
                                     struct bridge_block_counts counts) {
    SCOPED_ARRAY flow_edges edges = {0};
    TRY(list_edges(blocks, (uint32_t)counts.length, &edges));
    TRY(edge_counts_solve(counts.counts, (uint32_t)counts.length, &edges));
    bridge_set_entry_count(LLVMGetBasicBlockParent(blocks[0]), counts.counts[0]);
    FOR_EACH (edge, edges)
        if (edge == edges.items || edge->from != edge[-1].from)
            TRY(weigh_branch(LLVMGetBasicBlockTerminator(blocks[edge->from]), edge));
    return NULL;
}

static int by_call_and_symbol(const void *a, const void *b) {
    const struct counted_target *x = a, *y = b;
    return COMPARE(PAIR_KEY(x->instruction, x->symbol), PAIR_KEY(y->instruction, y->symbol));
}

static int by_count(const void *a, const void *b) {
    const struct bridge_call_target *x = a, *y = b;
    return x->count != y->count ? COMPARE(y->count, x->count) : COMPARE(x->hash, y->hash);
}

// `*next` is the first of the call's targets, if it has any, and goes past them.
static llscope_error *weigh_call(const struct description *description, uint32_t site,
                                 const struct module_counts *counts, uint32_t *next) {
    const struct unit *unit = description->unit;
    uint32_t instruction = unit->sites.items[site].instruction;
    SCOPED_ARRAY ARRAY(struct bridge_call_target) targets = {0};
    uint64_t total = 0;
    name_id last = 0;
    for (; *next < counts->targets.count && counts->targets.items[*next].instruction <= instruction;
         ++*next) {
        const struct counted_target *target = &counts->targets.items[*next];
        if (target->instruction < instruction)
            continue;
        total += target->count;
        if (target->symbol != last)
            TRY(PUSH(targets,
                     {bridge_target_hash(description->module, unit_name(unit, target->symbol))}));
        if ((last = target->symbol))
            LAST(targets).count += target->count;
    }
    SORT(targets, by_count);
    if (targets.count)
        bridge_set_call_targets(description->sites.items[site].instruction, targets.items,
                                MIN_OF(targets.count, MOST_TARGETS), total);
    return NULL;
}

llscope_error *weights_apply(const struct description *description, struct module_counts *counts) {
    const struct unit *unit = description->unit;
    SCOPED_ARRAY ARRAY(struct bridge_block_counts) functions = {0};
    FOR_ROWS (block, unit->blocks) {
        if (block->index || !counts->is_counted.items[block->function])
            continue;
        const LLVMBasicBlockRef *blocks = &description->blocks.items[ROW_OF(block, unit->blocks)];
        TRY(PUSH(functions, {&counts->blocks.items[ROW_OF(block, unit->blocks)],
                             LLVMCountBasicBlocks(LLVMGetBasicBlockParent(*blocks))}));
        TRY(weigh_function(blocks, LAST(functions)));
    }
    SORT(counts->targets, by_call_and_symbol);
    uint32_t next = 0;
    FOR_ROWS (site, unit->sites)
        if (site->kind == SITE_INDIRECT_CALL)
            TRY(weigh_call(description, ROW_OF(site, unit->sites), counts, &next));
    if (functions.count)
        bridge_set_count_summary(description->module, functions.items, functions.count);
    return NULL;
}
