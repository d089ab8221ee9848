// Where a jump or a call leads.
//
// A call is a jump that first sets a return address. So all that matters on leaving for another
// function is the return address that is then in place: the procedure's own makes it a tail call,
// and a constant says where the walk goes on.
#include "machine/walk.h"

enum { DEEPEST_CONTEXT = 4, LONGEST_PART = 256, MOST_CONTEXTS = 1 << 20 };

// These never return. A program's own function of such a name might, and then shows that by having
// code after its call that nothing else reaches.
static bool is_endless(const char *name) {
    static const char names[] =
        "abort exit _exit _Exit quick_exit __assert_fail __assert_func __assert_perror_fail "
        "__stack_chk_fail __chk_fail __fortify_fail __libc_fatal __libc_start_main pthread_exit "
        "thrd_exit longjmp _longjmp siglongjmp __longjmp __longjmp_chk _dl_signal_error "
        "_dl_signal_exception __cxa_throw __cxa_rethrow __cxa_bad_cast __cxa_bad_typeid "
        "__cxa_throw_bad_array_new_length __cxa_call_unexpected __cxa_end_cleanup _Unwind_Resume "
        "_ZSt9terminatev";
    return is_one_of(name, names) || (starts_with(name, "_ZSt") && strstr(name, "__throw_"));
}

void walk_leave_contexts(const struct walk *walk, struct state *state, uint64_t code_address) {
    uint64_t address = without_mode(walk->file, code_address);
    for (uint32_t at = state->context; at; at = walk->contexts.items[at].parent) {
        const struct context *context = &walk->contexts.items[at];
        const struct context *parent = &walk->contexts.items[context->parent];
        if (context->return_address == code_address ||
            (range_holds(parent->range, address) && !range_holds(context->range, address)))
            state->context = context->parent;
    }
}

static llscope_error *enter_part(const struct transfer *transfer, struct state *state,
                                 struct procedure *callee, bool is_trial) {
    struct walk *walk = transfer->walk;
    struct context context = {
        walk_place(walk, state),
        transfer->effect->kind == EFFECT_CALL ? walk->next : 0,
        code_extent_at(walk->file, without_mode(walk->file, transfer->target)),
        state->context,
        walk->contexts.items[state->context].depth + 1,
        callee,
        .is_trial = is_trial};
    context.has_own_link = walk->contexts.items[state->context].has_own_link ||
                           (context.return_address && transfer->effect->reg == walk->set->link);
    if (context.depth <= DEEPEST_CONTEXT && walk->contexts.count < MOST_CONTEXTS) {
        uint64_t *known =
            map_slot(&walk->context_keys, PAIR_KEY(state->context + 1, (uint32_t)walk->address));
        if (!known)
            return error_no_memory();
        if (!*known) {
            *known = walk->contexts.count;
            TRY(PUSH(walk->contexts, context));
        }
        state->context = (uint32_t)*known;
    }
    return walk_arrive(walk, state, transfer->target);
}

static bool is_named_part(const struct walk *walk, uint64_t target) {
    const struct code_symbol *symbol = code_function_at(walk->file, target);
    return symbol && (starts_with(symbol->name, "OUTLINED_FUNCTION_") ||
                      (walk->set->parts && has_prefix_in(symbol->name, walk->set->parts)));
}

// NULL, with the callee among those that the walk needs, if it is yet to be walked.
static llscope_error *find_callee(struct walk *walk, uint64_t entry, struct procedure **callee) {
    *callee = map_get_pointer(&walk->procedures->by_entry, entry + 1);
    return *callee ? NULL : PUSH(walk->needed, entry);
}

static bool is_tail_call(const struct transfer *transfer, struct state *state) {
    const struct value *pointer = stack_pointer_of(transfer->walk, state);
    return walk_return_address(transfer, state).kind == VALUE_RETURN &&
           pointer->id == STACK_ENTRY && pointer->number >= transfer->walk->entry_offset;
}

// The label of a case that cannot happen may be at the very end of the procedure.
static bool branches_to_end(const struct transfer *transfer, const struct state *state) {
    const struct walk *walk = transfer->walk;
    return transfer->effect->kind == EFFECT_JUMP && !state->context && walk->is_conditional &&
           without_mode(walk->file, transfer->target) == walk->procedure->range.end;
}

static llscope_error *go_to_function(const struct transfer *transfer, struct state *state) {
    struct walk *walk = transfer->walk;
    struct procedure *callee = NULL;
    TRY(find_callee(walk, transfer->target, &callee));
    if (!callee)
        return NULL;
    bool calls = transfer->effect->kind == EFFECT_CALL;
    if ((calls && transfer->effect->reg != walk->set->link) ||
        is_named_part(walk, transfer->target))
        return enter_part(transfer, state, callee, false);
    // After a tail call, a callee is in the state that its own walk started from.
    if (callee->irregular && !calls && !is_tail_call(transfer, state))
        return enter_part(transfer, state, callee, false);
    if (callee->irregular && calls && callee->instruction_count <= LONGEST_PART &&
        !map_get(&walk->lessons.whole_calls, walk_place(walk, state) + 1))
        return enter_part(transfer, state, callee, true);
    // The next function would have nowhere to return to.
    if (callee->finished && callee->returns && !callee->gaps.count &&
        branches_to_end(transfer, state) && !is_tail_call(transfer, state) &&
        walk_return_address(transfer, state).kind != VALUE_CONSTANT)
        return NULL;
    if (callee->finished && !callee->gaps.count)
        return walk_call(transfer, state,
                         (struct callee){callee, callee->popped_bytes, !callee->returns});
    const struct code_symbol *symbol = code_function_at(walk->file, transfer->target);
    return walk_call(transfer, state,
                     (struct callee){.is_endless = symbol && is_endless(symbol->name)});
}

// Whatever takes the place of the file's own definition must have the same convention.
static llscope_error *go_to_import(struct transfer *transfer, struct state *state,
                                   const struct code_import *import) {
    struct walk *walk = transfer->walk;
    struct procedure *own = NULL;
    if (import->defined && import->kind == IMPORT_SYMBOL && walk->file->relocatable &&
        code_is_instruction(walk->file, import->address)) {
        if (is_named_part(walk, import->address)) {
            transfer->target = import->address;
            return go_to_function(transfer, state);
        }
        TRY(find_callee(walk, import->address, &own));
        if (!own)
            return NULL;
    }
    return walk_call(transfer, state,
                     (struct callee){NULL, own && own->finished ? own->popped_bytes : 0,
                                     is_endless(import->name)});
}

static llscope_error *call_inside(const struct transfer *transfer, struct state *state) {
    // Thumb's short branch reaches only 2 KiB, so a compiler makes a longer one of a call.
    enum { NEAR = 1024 };
    struct walk *walk = transfer->walk;
    bool is_far = (transfer->target & walk->set->mode_mask) &&
                  transfer->target - walk->address + NEAR > 2UL * NEAR;
    return is_far ? walk_arrive(walk, state, transfer->target)
                  : enter_part(transfer, state, NULL, false);
}

// Whether there is only what aligns the next function, whatever the linker has filled it with.
static llscope_error *find_hole(struct walk *walk, uint64_t code_address, bool *is_hole) {
    uint32_t index = 0;
    TRY(walk_decode(walk, code_address, &index));
    *is_hole = !code_extent_at(walk->file, without_mode(walk->file, code_address)).end &&
               (walk->instructions.items[index].instruction.is_padding ||
                ((code_address & walk->set->mode_mask) &&
                 code_starts_function(walk->file, code_address + 2)));
    return NULL;
}

static llscope_error *go_to(struct transfer *transfer, struct state *state, uint64_t target) {
    struct walk *walk = transfer->walk;
    const struct code_file *file = walk->file;
    uint64_t address = without_mode(file, target);
    bool calls = transfer->effect->kind == EFFECT_CALL;
    bool is_own = range_holds(walk->contexts.items[state->context].range, address);
    if (is_own && !calls && !state->context && walk_has_run(walk, target))
        return walk_arrive(walk, state, target);
    const struct code_import *import = code_import_at(file, target);
    transfer->target = import ? address : target;
    transfer->resolved = true;
    if (import && import->kind != IMPORT_SLOT)
        return go_to_import(transfer, state, import);
    // A case that cannot happen may have its label at the very end.
    if (!calls && address == walk->procedure->range.end && file->relocatable &&
        !code_is_instruction(file, target))
        return NULL;
    // A null pointer, or a weak function that is not there.
    if (!address &&
        (!code_is_instruction(file, target) || (!is_own && !code_function_at(file, target))))
        return calls ? walk_call(transfer, state, (struct callee){.is_absent = true}) : NULL;
    if (!code_is_instruction(file, target))
        return walk_add_gap(walk, state, CODE_LEAVES_FILE);
    if (!calls && state->context) {
        uint32_t before = state->context;
        walk_leave_contexts(walk, state, target);
        if (state->context != before)
            return walk_arrive(walk, state, target);
    }
    if (calls && target == walk->next && !code_starts_function(file, target))
        return walk_arrive(walk, state, target);
    if (calls)
        return is_own && !code_function_at(file, target) && target != walk->procedure->entry
                   ? call_inside(transfer, state)
                   : go_to_function(transfer, state);
    if (branches_to_end(transfer, state) && !code_starts_function(file, target)) {
        bool is_hole = false;
        TRY(find_hole(walk, target, &is_hole));
        if (is_hole)
            return NULL;
    }
    bool leaves = !is_own && target != walk->procedure->entry &&
                  (code_starts_function(file, target) ||
                   (code_is_in_plt(file, address) && !code_is_in_plt(file, walk->address)));
    return leaves ? go_to_function(transfer, state) : walk_arrive(walk, state, target);
}

// The return address that the callee had is spent, so nothing can come back from there.
llscope_error *walk_jump_to(struct walk *walk, struct state *state, uint64_t code_address) {
    static const struct effect jump = {EFFECT_JUMP, NO_REGISTER};
    return go_to(&(struct transfer){walk, &jump}, state, code_address);
}

// Whether the value was computed from an address in the procedure's own code.
static bool is_near_labels(const struct walk *walk, const struct value *target) {
    struct value base = value_base(target);
    // A table of labels may be one that the program can change, to other labels.
    const struct code_section *section =
        target->kind == VALUE_ENTRY && !target->other
            ? code_section_at(walk->file, value_address(walk->file, target))
            : NULL;
    struct code_word first;
    if (section &&
        code_read_section(walk->file, section, value_address(walk->file, target), target->bytes,
                          &first) &&
        first.value != walk->procedure->entry)
        base = value_constant((int64_t)first.value, first.placed);
    return target->kind != VALUE_CONSTANT && base.kind == VALUE_CONSTANT &&
           range_holds(walk->procedure->range, value_address(walk->file, &base)) &&
           value_is_base(walk->file, &base);
}

static llscope_error *go_anywhere(struct transfer *transfer, struct state *state,
                                  const struct value *target) {
    struct walk *walk = transfer->walk;
    struct value link = walk_return_address(transfer, state);
    if (transfer->effect->kind == EFFECT_CALL ||
        (link.kind == VALUE_CONSTANT &&
         (state->context || value_address(walk->file, &link) == walk->next)))
        return walk_call(transfer, state, (struct callee){0});
    // A handler that switches tasks takes its return address from the next task's stack.
    if (state->switched_tasks)
        return walk_return(walk, state);
    bool is_near = !state->context && is_near_labels(walk, target);
    // With its frame in place, code that jumps to labels elsewhere does so here too.
    bool seems_near = is_near || (walk->lessons.has_loose_jumps && !is_tail_call(transfer, state));
    bool stays = (seems_near || walk->hints.has_computed_jumps) && !state->context;
    if (stays) {
        walk->unreached.jumps_anywhere = true;
        TRY(walk_note_loose_jump(walk, state));
    }
    // An index that is scaled or small steps through code that may all be reached in other ways.
    if (is_near && target->kind == VALUE_SERIES && (target->count || target->stride > 1))
        return NULL;
    TRY(walk_suspect_link(walk, target));
    if (is_tail_call(transfer, state)) {
        walk->pops_and_jumps |= stack_pointer_of(walk, state)->number > walk->entry_offset;
        if (!stays)
            walk->unreached.unproven_exit = walk_place(walk, state) + 1;
        return walk_call(transfer, state, (struct callee){0});
    }
    if (stays && !walk->hints.has_computed_jumps &&
        !(is_near && walk->lessons.table_starts.count && walk->lessons.has_loose_jumps))
        walk->unreached.unproven_jump = walk->address + 1;
    return stays ? NULL : walk_add_gap(walk, state, CODE_BRANCH);
}

// On Cortex-M, a jump to one of the highest addresses returns from an exception.
static bool is_return(const struct walk *walk, const struct value *target) {
    return target->kind == VALUE_RETURN ||
           (value_is_plain(target) && (walk->next & walk->set->mode_mask) && target->number < 0 &&
            target->number >= -0x100);
}

// Into unrolled code, or a row of branches. A mask may allow more steps than the code takes.
static llscope_error *list_steps(struct walk *walk, const struct value *series, uint64_t mode,
                                 address_list *targets) {
    for (uint64_t step = 0; step < series->count; step++) {
        uint64_t target = (value_address(walk->file, series) + step * series->stride) | mode;
        bool fits = range_holds(walk->procedure->range, target) && walk_is_code(walk, target);
        if (fits)
            TRY(walk_starts_instruction(walk, target, &fits));
        if (!fits) {
            targets->count = 0;
            break;
        }
        TRY(PUSH(*targets, target));
    }
    return NULL;
}

static llscope_error *jump(struct walk *walk, struct state *state, const struct effect *effect,
                           struct value target) {
    struct transfer transfer = {walk, effect};
    uint64_t mode = effect->keeps_mode ? walk->next & walk->set->mode_mask : 0;
    if (effect->kind == EFFECT_JUMP && is_return(walk, &target))
        return walk_return(walk, state);
    if (target.kind == VALUE_CONSTANT &&
        ((target.flags & VALUE_PLACED) || walk->file->fixed || !target.number))
        return go_to(&transfer, state, value_address(walk->file, &target) | mode);
    SCOPED_ARRAY address_list targets = {0};
    if (target.kind == VALUE_ENTRY)
        TRY(walk_read_table(walk, state, &target, effect, &targets));
    if (target.kind == VALUE_SERIES && !(target.flags & VALUE_GUESSED) &&
        is_near_labels(walk, &target))
        TRY(list_steps(walk, &target, mode, &targets));
    for (uint64_t bits = target.kind == VALUE_MENTIONED ? (uint64_t)target.number : 0; bits;
         bits &= bits - 1)
        TRY(PUSH(targets, walk->procedure->mentioned.items[__builtin_ctzll(bits)]));
    FOR_EACH (address, targets) {
        struct state copy;
        state_copy(&walk->rules, &copy, state);
        TRY(go_to(&transfer, &copy, *address));
    }
    return targets.count ? NULL : go_anywhere(&transfer, state, &target);
}

llscope_error *walk_transfer(struct walk *walk, struct state *state, const struct effect *effect) {
    struct value target = walk_operand(walk, state, &effect->a);
    walk_note_depth(walk, state);
    state->probing = 0;
    if (effect->kind == EFFECT_JUMP)
        return jump(walk, state, effect, target);
    struct value link =
        value_constant(number_extended((int64_t)walk->next, walk->set->word_bytes, true), true);
    link.flags |= VALUE_LINK;
    if (effect->reg != NO_REGISTER) {
        state->registers[effect->reg] = link;
        walk->written |= 1U << effect->reg;
    } else if (walk->set->link == NO_REGISTER) {
        // The callee's frame counts the return address.
        struct value *pointer = stack_pointer_of(walk, state);
        pointer->number += walk->entry_offset;
        state_store(&walk->rules, state, pointer, walk->set->word_bytes, &link);
    }
    return jump(walk, state, effect, target);
}
