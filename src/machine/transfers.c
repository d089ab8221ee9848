// Jumps, calls and returns.
//
// A call is a jump that first sets a return address. So all that matters on leaving for another
// function is the return address that is then in place: the procedure's own makes it a tail call,
// and a constant says where the walk goes on.
#include "machine/unwind_tables.h"
#include "machine/walk.h"

enum { DEEPEST_CONTEXT = 4, LONGEST_PART = 96, MOST_CONTEXTS = 1 << 20 };

// Their standards say that these never return.
#define ENDLESS                                                                                    \
    "abort exit _exit _Exit quick_exit __assert_fail __assert_func __stack_chk_fail longjmp "      \
    "_longjmp siglongjmp __longjmp_chk __chk_fail __fortify_fail pthread_exit thrd_exit "          \
    "__cxa_throw __cxa_rethrow __cxa_bad_cast __cxa_bad_typeid __cxa_throw_bad_array_new_length "  \
    "__cxa_call_unexpected __cxa_end_cleanup _Unwind_Resume _ZSt9terminatev __libc_start_main"

struct transfer {
    struct walk *walk;
    const struct effect *effect;
    uint64_t target;
    bool resolved;
};

static struct value return_address(const struct walk *walk, struct state *state) {
    if (walk->set->link != NO_REGISTER)
        return state->registers[walk->set->link];
    const struct value *top =
        state_slot(state, stack_pointer_of(walk, state), walk->set->word_bytes);
    return top ? *top : (struct value){0};
}

static llscope_error *move_stack_pointer(struct walk *walk, struct state *state, int64_t bytes) {
    return !bytes ? NULL
                  : walk_set(walk, state, walk->set->stack_pointer,
                             value_sum(walk->file, *stack_pointer_of(walk, state),
                                       value_constant(bytes, false)));
}

static llscope_error *note_return(struct walk *walk, struct state *state) {
    struct procedure *procedure = walk->procedure;
    const struct value *pointer = stack_pointer_of(walk, state);
    bool balanced = pointer->id == STACK_ENTRY && pointer->number >= 0;
    if (balanced)
        procedure->popped_bytes =
            procedure->returns ? MIN_OF(procedure->popped_bytes, pointer->number) : pointer->number;
    procedure->returns = true;
    walk->has_other_result |=
        !value_mentions(&state->registers[walk->set->result], &procedure->result_bits);
    return balanced ? NULL : walk_add_gap(walk, state, CODE_UNBALANCED);
}

static llscope_error *note_arguments(const struct transfer *transfer, struct state *state) {
    struct walk *walk = transfer->walk;
    const struct instruction_set *set = walk->set;
    struct watched_call call = {walk_place(walk, state), transfer->target};
    for (unsigned at = 0; at < WATCHED_ARGUMENTS; at++) {
        struct value address = *stack_pointer_of(walk, state);
        address.number +=
            ((int64_t)at - set->argument_count) * set->word_bytes - walk->entry_offset;
        const struct value *value = at < set->argument_count
                                        ? &state->registers[set->arguments[at]]
                                        : state_slot(state, &address, set->word_bytes);
        if (value && value->kind == VALUE_CONSTANT) {
            call.arguments[at] = value_address(walk->file, value);
            call.known |= (uint8_t)(1U << at);
        }
    }
    FOR_EACH (known, walk->procedure->watched)
        if (known->address == call.address && known->known == call.known &&
            memcmp(known->arguments, call.arguments, sizeof call.arguments) == 0)
            return NULL;
    return PUSH(walk->procedure->watched, call);
}

static llscope_error *note_call(const struct transfer *transfer, struct state *state, bool tail) {
    struct walk *walk = transfer->walk;
    struct procedure *procedure = walk->procedure;
    int64_t depth = walk->entry_offset - stack_pointer_of(walk, state)->number;
    struct procedure_call call = {walk_place(walk, state),    transfer->target,
                                  (uint64_t)MAX_OF(depth, 0), transfer->resolved,
                                  tail && depth <= 0,         transfer->effect->direct};
    walk->makes_calls |= !call.tail;
    if (transfer->resolved && map_get(&walk->procedures->watched, transfer->target + 1))
        TRY(note_arguments(transfer, state));
    uint64_t *index =
        map_slot(&walk->call_keys, (call.address * 0x9e3779b97f4a7c15 ^ call.target) | 1ULL << 63);
    if (!index)
        return error_no_memory();
    struct procedure_call *known = *index ? &procedure->calls.items[*index - 1] : NULL;
    if (known && known->address == call.address && known->target == call.target &&
        known->resolved == call.resolved) {
        known->depth = MAX_OF(known->depth, call.depth);
        known->tail &= call.tail;
        return NULL;
    }
    *index = procedure->calls.count + 1UL;
    return PUSH(procedure->calls, call);
}

// Some conventions return a result in a register that the usual one preserves.
static void clobber(struct walk *walk, struct state *state, const struct procedure *callee) {
    const struct instruction_set *set = walk->set;
    uint32_t registers = callee ? callee->clobbered : ~set->preserved;
    registers |= set->link == NO_REGISTER ? 0 : 1U << set->link;
    walk->written |= registers;
    for (unsigned at = 0; at < walk->register_count; at++) {
        struct value *value = &state->registers[at];
        bool doubtful = !callee && value_is_plain(value) && !value_is_address(walk->file, value);
        if (at != set->stack_pointer && ((registers >> at & 1) || doubtful))
            *value = (struct value){0};
    }
    state->flags.kind = FLAGS_UNKNOWN;
    state->holds = ALWAYS;
    walk_forget_frame(walk, state, true);
    state_forget_below(state, stack_pointer_of(walk, state));
}

static llscope_error *enter_landing_pad(struct walk *walk, const struct state *state,
                                        uint64_t after) {
    struct landing_pad pad;
    if (!unwind_landing_pad(walk->file, without_mode(walk->file, after), &pad))
        return walk_add_gap(walk, state, CODE_LANDING_PADS);
    if (!pad.address)
        return NULL;
    struct state landed = *state;
    clobber(walk, &landed, NULL);
    TRY(move_stack_pointer(walk, &landed, (int64_t)pad.argument_bytes));
    return walk_arrive(walk, &landed, pad.address | (after & walk->set->mode_mask));
}

static void leave_contexts(const struct walk *walk, struct state *state, uint64_t target) {
    uint64_t address = without_mode(walk->file, target);
    for (uint32_t at = state->context; at; at = walk->contexts.items[at].parent) {
        const struct context *context = &walk->contexts.items[at];
        const struct context *parent = &walk->contexts.items[context->parent];
        if (context->return_address == target ||
            (range_holds(parent->range, address) && !range_holds(context->range, address)))
            state->context = context->parent;
    }
}

// A call with nothing of its own function after it does not return.
static llscope_error *resume(struct walk *walk, struct state *state, uint64_t after) {
    const struct code_file *file = walk->file;
    uint64_t call = without_mode(file, after) - 1;
    struct address_range range = range_holds(walk->procedure->range, call)
                                     ? walk->procedure->range
                                     : code_extent_at(file, call);
    if (map_get(&walk->lessons.endless_calls, call + 1))
        return NULL;
    for (uint32_t index = 0;; after += walk->instructions.items[index].instruction.size) {
        if (!code_is_instruction(file, after) ||
            (range.end && without_mode(file, after) >= range.end))
            return NULL;
        TRY(walk_decode(walk, after, &index));
        if (!walk->instructions.items[index].instruction.is_padding)
            break;
    }
    if (!range.end && code_starts_function(file, after) &&
        stack_pointer_of(walk, state)->number != walk->entry_offset)
        return NULL;
    state->after_call = call;
    return walk_arrive(walk, state, after);
}

// `callee` is NULL for one that is only known to keep to the ABI.
static llscope_error *call_regular(const struct transfer *transfer, struct state *state,
                                   const struct procedure *callee, bool returns) {
    struct walk *walk = transfer->walk;
    struct value link = return_address(walk, state);
    bool goes_on = link.kind == VALUE_CONSTANT && link.number;
    uint64_t after = value_address(walk->file, &link);
    int64_t pushed = transfer->effect->kind == EFFECT_CALL ? transfer->effect->b.number : 0;
    TRY(move_stack_pointer(walk, state, -pushed));
    TRY(note_call(transfer, state, link.kind == VALUE_RETURN));
    TRY(move_stack_pointer(walk, state, pushed));
    stack_pointer_of(walk, state)->number -= walk->entry_offset;
    walk_note_depth(walk, state);
    if (goes_on) {
        leave_contexts(walk, state, after);
        TRY(enter_landing_pad(walk, state, after));
    }
    if (!returns)
        return NULL;
    TRY(move_stack_pointer(walk, state, callee ? callee->popped_bytes : 0));
    clobber(walk, state, callee);
    if (goes_on)
        return resume(walk, state, after);
    if (link.kind == VALUE_RETURN)
        return note_return(walk, state);
    return link.kind == VALUE_CONSTANT ? NULL : walk_add_gap(walk, state, CODE_BRANCH);
}

static llscope_error *enter_part(const struct transfer *transfer, struct state *state) {
    struct walk *walk = transfer->walk;
    struct context context = {
        walk_place(walk, state), transfer->effect->kind == EFFECT_CALL ? walk->next : 0,
        code_extent_at(walk->file, without_mode(walk->file, transfer->target)), state->context,
        walk->contexts.items[state->context].depth + 1};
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

static llscope_error *go_to_function(const struct transfer *transfer, struct state *state) {
    struct walk *walk = transfer->walk;
    const struct effect *effect = transfer->effect;
    struct procedure *callee = map_get_pointer(&walk->procedures->by_entry, transfer->target + 1);
    if (!callee)
        return PUSH(walk->needed, transfer->target);
    bool calls = effect->kind == EFFECT_CALL;
    bool is_short = callee->finished && callee->instruction_count <= LONGEST_PART;
    if ((calls && effect->reg != walk->set->link) || is_named_part(walk, transfer->target) ||
        (callee->irregular && (is_short || !calls))) {
        callee->is_part = true;
        return enter_part(transfer, state);
    }
    bool is_known = callee->finished && !callee->gaps.count;
    return call_regular(transfer, state, is_known ? callee : NULL, !is_known || callee->returns);
}

static llscope_error *go_to(struct transfer *transfer, struct state *state, uint64_t target) {
    struct walk *walk = transfer->walk;
    const struct code_file *file = walk->file;
    const struct code_import *import = code_import_at(file, target);
    uint64_t address = without_mode(file, target);
    transfer->target = import ? address : target;
    transfer->resolved = true;
    if (import && import->kind != IMPORT_SLOT)
        return call_regular(transfer, state, NULL, !is_one_of(import->name, ENDLESS));
    bool calls = transfer->effect->kind == EFFECT_CALL;
    // A case that cannot happen may have its label at the very end.
    if (!calls && address == walk->procedure->range.end && file->relocatable &&
        !code_is_instruction(file, target))
        return NULL;
    if (!code_is_instruction(file, target))
        return address ? walk_add_gap(walk, state, CODE_LEAVES_FILE) : NULL;
    if (!calls && state->context) {
        uint32_t before = state->context;
        leave_contexts(walk, state, target);
        if (state->context != before)
            return walk_arrive(walk, state, target);
    }
    if (calls && target == walk->next)
        return walk_arrive(walk, state, target);
    bool is_own = range_holds(walk->contexts.items[state->context].range, address);
    if (calls)
        return is_own && !code_function_at(file, target) && target != walk->procedure->entry
                   ? enter_part(transfer, state)
                   : go_to_function(transfer, state);
    bool leaves = !is_own && target != walk->procedure->entry &&
                  (code_starts_function(file, target) ||
                   (code_is_in_plt(file, address) && !code_is_in_plt(file, walk->address)));
    return leaves ? go_to_function(transfer, state) : walk_arrive(walk, state, target);
}

static llscope_error *go_anywhere(struct transfer *transfer, struct state *state) {
    struct walk *walk = transfer->walk;
    struct value link = return_address(walk, state);
    const struct value *pointer = stack_pointer_of(walk, state);
    bool jumps = transfer->effect->kind == EFFECT_JUMP;
    bool stays = jumps && walk->hints.has_computed_jumps && !state->context;
    if (stays)
        TRY(walk_note_computed_jump(walk, state));
    bool is_call = link.kind == VALUE_CONSTANT &&
                   (!jumps || state->context || (uint64_t)link.number - walk->address <= 8);
    bool is_tail_call = link.kind == VALUE_RETURN && pointer->id == STACK_ENTRY &&
                        pointer->number >= walk->entry_offset;
    if (is_call || is_tail_call)
        return call_regular(transfer, state, NULL, true);
    return stays ? NULL : walk_add_gap(walk, state, CODE_BRANCH);
}

static llscope_error *jump(struct walk *walk, struct state *state, const struct effect *effect,
                           struct value target) {
    struct transfer transfer = {walk, effect};
    uint64_t mode = effect->keeps_mode ? walk->next & walk->set->mode_mask : 0;
    if (target.kind == VALUE_RETURN && effect->kind == EFFECT_JUMP)
        return note_return(walk, state);
    if (target.kind == VALUE_CONSTANT &&
        ((target.flags & VALUE_PLACED) || walk->file->fixed || !target.number))
        return go_to(&transfer, state, value_address(walk->file, &target) | mode);
    if (target.kind == VALUE_CONSTANT)
        return go_anywhere(&transfer, state);
    SCOPED_ARRAY address_list targets = {0};
    if (target.kind == VALUE_ENTRY)
        TRY(walk_read_table(walk, &target, effect, walk_place(walk, state), &targets));
    for (uint64_t bits = target.kind == VALUE_MENTIONED ? (uint64_t)target.number : 0; bits;
         bits &= bits - 1)
        TRY(PUSH(targets, walk->procedure->mentioned.items[__builtin_ctzll(bits)]));
    FOR_EACH (address, targets) {
        struct state copy = *state;
        TRY(go_to(&transfer, &copy, *address));
    }
    return targets.count ? NULL : go_anywhere(&transfer, state);
}

llscope_error *walk_transfer(struct walk *walk, struct state *state, const struct effect *effect) {
    struct value target = walk_operand(walk, state, &effect->a);
    walk_note_depth(walk, state);
    state->probing = 0;
    if (effect->kind == EFFECT_JUMP)
        return jump(walk, state, effect, target);
    struct value link =
        value_constant(number_extended((int64_t)walk->next, walk->set->word_bytes, true), true);
    if (effect->reg != NO_REGISTER) {
        state->registers[effect->reg] = link;
        walk->written |= 1U << effect->reg;
    } else if (walk->set->link == NO_REGISTER) {
        // The callee's frame counts the return address.
        struct value *pointer = stack_pointer_of(walk, state);
        pointer->number += walk->entry_offset;
        state_store(state, pointer, walk->set->word_bytes, &link);
    }
    return jump(walk, state, effect, target);
}
