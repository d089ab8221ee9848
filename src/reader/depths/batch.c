#include "reader/depths/batch.h"

void batch_free(struct unit_batch *batch) {
    array_free(&batch->members);
    map_free(&batch->numbers);
    map_free(&batch->bindings);
    array_free(&batch->callees);
}

static llscope_error *join(struct unit_batch *batch, struct tracked_unit *tracked) {
    if (!tracked || map_get(&batch->numbers, KEY(tracked)))
        return NULL;
    TRY(PUSH(batch->members, tracked));
    batch->takes_addresses |= unit_takes_addresses(tracked->unit);
    return map_put(&batch->numbers, KEY(tracked), batch->members.count);
}

static struct live_function callee_of(const struct unit_batch *batch, struct tracked_unit *tracked,
                                      uint32_t row) {
    return linkage_callee(batch->linkage, batch->recording, (struct live_function){tracked, row});
}

static llscope_error *join_callees(struct unit_batch *batch, struct tracked_unit *tracked) {
    const struct unit *unit = tracked->unit;
    FOR_ROWS (function, unit->functions) {
        struct tracked_unit *callee =
            callee_of(batch, tracked, ROW_OF(function, unit->functions)).tracked;
        // Results can stand in for a declaration, but not for a weak definition that gave way.
        if (callee && (batch->is_whole || (function->flags & FUNCTION_DEFINED) ||
                       !depths_are_known(batch->depths, callee)))
            TRY(join(batch, callee));
    }
    FOR_ROWS (variable, unit->variables) {
        const struct name_link *link =
            variable->symbol && !variable->defined
                ? linkage_named(batch->linkage, unit_name(unit, variable->symbol), ROLE_VARIABLE)
                : NULL;
        // Where there are several, it is not known which, and the variable may hold anything.
        if (!link || link->newer != link)
            continue;
        batch->others_take_addresses |= !batch->is_whole;
        TRY(batch->is_whole ? join(batch, link->function.tracked) : NULL);
    }
    return NULL;
}

static bool may_call_indirectly(const struct unit *unit) {
    FOR_ROWS (site, unit->sites)
        if (site->kind == SITE_INDIRECT_CALL)
            return true;
    FOR_ROWS (function, unit->functions)
        if (function->flags & FUNCTION_HAS_ASSEMBLY)
            return true;
    return false;
}

static llscope_error *join_assumed_targets(struct unit_batch *batch) {
    const llscope_assumptions *assumptions = &batch->depths->assumptions;
    FOR_EACH (assumption, assumptions->list)
        FOR_EACH (name, assumption->targets)
            TRY(join(
                batch,
                linkage_definition(batch->linkage, names_get(&assumptions->names, *name)).tracked));
    return NULL;
}

// Each row gets a binding, since two members may have the same name and not be linked by it.
static llscope_error *bind_rows(struct unit_batch *batch, uint32_t number) {
    struct tracked_unit *tracked = batch->members.items[number - 1];
    for (uint32_t row = 1; row < tracked->unit->functions.count; row++) {
        struct live_function callee = callee_of(batch, tracked, row);
        uint64_t member = callee.tracked ? map_get(&batch->numbers, KEY(callee.tracked)) : 0;
        TRY(map_put(&batch->bindings, PAIR_KEY(number, row),
                    member ? PAIR_KEY(member, callee.row) : PAIR_KEY(number, row)));
        if (member || !callee.tracked)
            continue;
        TRY(PUSH(batch->callees, {number, row, callee.tracked->depths, callee.row}));
        batch->others_take_addresses |= callee.tracked->depths->takes_addresses;
    }
    return NULL;
}

llscope_error *batch_gather(struct unit_batch *batch, struct tracked_unit *first) {
    TRY(join(batch, first));
    bool has_targets = false;
    for (uint32_t at = 0; at < batch->members.count; at++) {
        struct tracked_unit *member = batch->members.items[at];
        TRY(join_callees(batch, member));
        if (!has_targets && (has_targets = may_call_indirectly(member->unit)))
            TRY(join_assumed_targets(batch));
    }
    for (uint32_t number = 1; number <= batch->members.count; number++)
        TRY(bind_rows(batch, number));
    return NULL;
}
