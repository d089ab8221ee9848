// The code of a procedure that no path has reached.
//
// Compilers leave hardly any dead code, so it is a sign that the walk has wrongly ended a path, or
// missed a label. It is then run after all, which can only add to the frame and the calls.
#include "machine/walk.h"

void unreached_free(struct unreached *unreached) {
    array_free(&unreached->dead_ends);
    array_free(&unreached->entered);
    map_free(&unreached->by_place);
    free(unreached->jump);
}

llscope_error *walk_find_sequel(struct walk *walk, uint64_t *after) {
    const struct code_file *file = walk->file;
    uint64_t last = without_mode(file, *after) - 1;
    struct address_range range = range_holds(walk->procedure->range, last)
                                     ? walk->procedure->range
                                     : code_extent_at(file, last);
    for (uint32_t index = 0;; *after += walk->instructions.items[index].instruction.size) {
        if ((range.end && without_mode(file, *after) >= range.end) || !walk_is_code(walk, *after)) {
            *after = 0;
            return NULL;
        }
        TRY(walk_decode(walk, *after, &index));
        if (!walk->instructions.items[index].instruction.is_padding)
            return NULL;
    }
}

llscope_error *walk_note_dead_end(struct walk *walk, struct state *state, uint64_t after,
                                  bool *goes_on) {
    struct unreached *unreached = &walk->unreached;
    uint64_t place = without_mode(walk->file, after) - 1;
    if (!range_holds(walk->procedure->range, place))
        return NULL;
    if (!map_get(&unreached->by_place, place + 1)) {
        TRY(PUSH(unreached->dead_ends, {after}));
        TRY(map_put(&unreached->by_place, place + 1, unreached->dead_ends.count));
    }
    struct dead_end *end =
        &unreached->dead_ends.items[map_get(&unreached->by_place, place + 1) - 1];
    end->block = walk->block;
    *goes_on = end->is_revived;
    state->revived |= *goes_on;
    return NULL;
}

llscope_error *walk_note_loose_jump(struct walk *walk, const struct state *state) {
    struct unreached *unreached = &walk->unreached;
    if (unreached->jump) {
        unreached->jump_has_changed |=
            state_join(&walk->rules, unreached->jump, state, unreached->entered.count);
        return NULL;
    }
    if (!(unreached->jump = malloc(sizeof *state)))
        return error_no_memory();
    state_copy(&walk->rules, unreached->jump, state);
    return NULL;
}

static llscope_error *revive_dead_end(struct walk *walk) {
    struct unreached *unreached = &walk->unreached;
    while (unreached->next_dead_end < unreached->dead_ends.count) {
        struct dead_end *end = &unreached->dead_ends.items[unreached->next_dead_end++];
        TRY(walk_find_sequel(walk, &end->after));
        end->is_revived = end->after && !walk_has_run(walk, end->after);
        if (end->is_revived)
            return walk_schedule(walk, end->block);
    }
    return NULL;
}

// Goes on from where the last search ended. `*found` is NULL at the end of the range.
static llscope_error *search(struct walk *walk, const struct decoded **found) {
    struct address_range range = walk->procedure->range;
    uint64_t mode = walk->procedure->entry & walk->set->mode_mask;
    for (*found = NULL; !*found && walk->unreached.searched < range.end - range.start;) {
        uint64_t address = range.start + walk->unreached.searched;
        bool has_run = walk_has_run(walk, address | mode);
        uint32_t index = 0;
        if (!code_section_at(walk->file, address))
            break;
        if (!has_run && (!walk_is_code(walk, address) || (address & walk->set->mode_mask))) {
            walk->unreached.searched++;
            continue;
        }
        TRY(walk_decode(walk, address | mode, &index));
        const struct decoded *decoded = &walk->instructions.items[index];
        walk->unreached.searched += decoded->instruction.size;
        *found = has_run || decoded->instruction.is_padding ? NULL : decoded;
    }
    return NULL;
}

llscope_error *walk_starts_instruction(struct walk *walk, uint64_t code_address, bool *starts) {
    struct address_range range = walk->procedure->range;
    uint64_t mode = code_address & walk->set->mode_mask, *swept = &walk->unreached.swept;
    uint32_t index = 0;
    *starts = true;
    if (!range_holds(range, code_address - mode))
        return NULL;
    while (range.start + *swept + mode <= code_address) {
        uint64_t address = range.start + *swept;
        bool is_code = walk_is_code(walk, address);
        if (is_code) {
            TRY(walk_decode(walk, address | mode, &index));
            walk->instructions.items[index].is_in_step = true;
        }
        *swept += is_code ? walk->instructions.items[index].instruction.size : 1;
    }
    TRY(walk_decode(walk, code_address, &index));
    *starts = walk->instructions.items[index].is_in_step;
    return NULL;
}

static llscope_error *enter(struct walk *walk, uint64_t code_address) {
    struct state state;
    state_copy(&walk->rules, &state, walk->unreached.jump);
    state_forget_paths(&walk->rules, &state);
    state.revived = !walk->unreached.jumps_anywhere;
    state.holds = ALWAYS;
    return walk_arrive(walk, &state, code_address);
}

llscope_error *walk_enter_unreached(struct walk *walk) {
    struct unreached *unreached = &walk->unreached;
    if (unreached->jump_has_changed) {
        unreached->jump_has_changed = false;
        FOR_EACH (address, unreached->entered)
            TRY(enter(walk, *address));
    }
    // After a jump to anywhere, the code that follows a dead end is more likely one of its labels.
    if (!walk->pending.count && !unreached->jumps_anywhere)
        TRY(revive_dead_end(walk));
    const struct decoded *found = NULL;
    if (!walk->pending.count && unreached->jump)
        TRY(search(walk, &found));
    if (!found)
        return NULL;
    TRY(PUSH(unreached->entered, found->code_address));
    return enter(walk, LAST(unreached->entered));
}

static bool may_need_stack(const struct walk *walk, const struct decoded *decoded) {
    bool needs = false;
    for (unsigned at = 0; at < decoded->instruction.effect_count; at++) {
        const struct effect *effect = &walk->effects.items[decoded->first_effect + at];
        needs |= effect->kind == EFFECT_CALL ||
                 (effect->kind == EFFECT_JUMP && effect->direct &&
                  !range_holds(walk->procedure->range, (uint64_t)effect->a.number)) ||
                 (effect->kind == EFFECT_STORE && effect->a.reg == walk->set->stack_pointer);
    }
    return needs;
}

llscope_error *walk_judge_unreached(struct walk *walk) {
    const struct unreached *unreached = &walk->unreached;
    if (unreached->unproven_jump && !unreached->entered.count)
        TRY(walk_add_gap_at(walk, unreached->unproven_jump - 1, CODE_BRANCH));
    if (!unreached->unproven_exit || walk->procedure->has_pruned)
        return NULL;
    const struct decoded *found = NULL;
    do
        TRY(search(walk, &found));
    while (found && !may_need_stack(walk, found));
    return found ? walk_add_gap_at(walk, unreached->unproven_exit - 1, CODE_BRANCH) : NULL;
}
