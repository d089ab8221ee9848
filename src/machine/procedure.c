// Walks procedures, callees first, on a stack of its own, since chains of calls can be long.
#include "machine/unwind_tables.h"
#include "machine/walk.h"

enum { MOST_ATTEMPTS = 8 };

static void procedure_clear(struct procedure *procedure) {
    array_free(&procedure->calls);
    array_free(&procedure->gaps);
    array_free(&procedure->mentioned);
    array_free(&procedure->watched);
    array_free(&procedure->variables);
    array_free(&procedure->assumed_tables);
    array_free(&procedure->steps);
    *procedure =
        (struct procedure){procedure->entry, procedure->range, .is_part = procedure->is_part};
}

void procedures_free(struct procedures_of_file *procedures) {
    FOR_MAP (entry, &procedures->by_entry) {
        struct procedure *procedure = (struct procedure *)(uintptr_t)entry->value;
        procedure_clear(procedure);
        free(procedure);
    }
    map_free(&procedures->by_entry);
    map_free(&procedures->hints);
    map_free(&procedures->watched);
}

llscope_error *procedures_hint(struct procedures_of_file *procedures, uint64_t entry,
                               struct procedure_hints hints) {
    return map_put(
        &procedures->hints, entry + 1,
        PAIR_KEY(hints.has_call_sites << 1 | hints.has_computed_jumps, hints.vector_bytes));
}

llscope_error *procedures_watch(struct procedures_of_file *procedures, uint64_t target) {
    return map_put(&procedures->watched, target + 1, true);
}

typedef ARRAY(struct walk) walk_stack;

static void end_walk(walk_stack *walks) {
    struct walk *walk = &walks->items[--walks->count];
    walk_clear(walk);
    map_free(&walk->lessons.endless_calls);
    map_free(&walk->lessons.table_starts);
    map_free(&walk->lessons.literals);
    map_free(&walk->lessons.whole_calls);
}

static void walk_stack_free(walk_stack *walks) {
    while (walks->count)
        end_walk(walks);
    array_free(walks);
}

static llscope_error *begin_walk(struct procedures_of_file *procedures, uint64_t entry,
                                 walk_stack *walks) {
    const struct code_file *file = procedures->file;
    struct procedure *procedure = calloc(1, sizeof *procedure);
    llscope_error *error =
        procedure ? map_put(&procedures->by_entry, entry + 1, KEY(procedure)) : error_no_memory();
    if (error) {
        free(procedure);
        return error;
    }
    procedure->entry = entry;
    procedure->range = code_extent_at(file, without_mode(file, entry));
    uint64_t hints = map_get(&procedures->hints, entry + 1);
    TRY(PUSH(
        *walks,
        {procedures, file, file->set, procedure, {(uint16_t)hints, hints >> 32 & 1, hints >> 33}}));
    return walk_start(&LAST(*walks));
}

static bool has_gap(const struct procedure *procedure, enum code_gap cause) {
    FOR_EACH (gap, procedure->gaps)
        if (gap->cause == cause)
            return true;
    return false;
}

// One that moves to another stack, as longjmp does, would make no more sense in its caller.
static bool is_irregular(const struct procedure *procedure) {
    return (has_gap(procedure, CODE_UNBALANCED) || has_gap(procedure, CODE_BRANCH)) &&
           !has_gap(procedure, CODE_SETS_STACK) && !has_gap(procedure, CODE_STARTS_STACK);
}

static int by_address(const void *a, const void *b) {
    const struct procedure_call *x = a, *y = b;
    return x->address != y->address ? COMPARE(x->address, y->address)
                                    : COMPARE(x->target, y->target);
}

static void sum_up(const struct walk *walk) {
    const struct instruction_set *set = walk->set;
    struct procedure *procedure = walk->procedure;
    SORT(procedure->calls, by_address);
    procedure->may_fill_red_zone =
        set->red_zone_bytes && !walk->makes_calls && (walk->indexes_frame || walk->escaped);
    procedure->irregular = is_irregular(procedure) || walk->pops_and_jumps;
    procedure->clobbered = walk->written & ~(set->preserved & walk->saved);
    procedure->instruction_count = walk->instructions.count;
    procedure->result_bits = walk->has_other_result ? 0 : procedure->result_bits;
    procedure->finished = true;
    FOR_EACH (decoded, walk->instructions)
        procedure->strays |=
            decoded->runner && !range_holds(procedure->range, decoded->code_address);
    FOR_EACH (context, walk->contexts)
        if (context->callee)
            context->callee->is_part = true;
    uint64_t address = without_mode(walk->file, procedure->entry);
    struct unwind_entry entry;
    if (unwind_entry_at(walk->file, address, &entry) && entry.start == address &&
        !code_is_in_plt(walk->file, address))
        procedure->unwind_bytes = entry.deepest;
}

// An address is guessed, or a call taken not to return, only if the code makes no sense otherwise.
static llscope_error *learn(struct walk *walk, bool *again) {
    struct lessons *lessons = &walk->lessons;
    const struct procedure *procedure = walk->procedure;
    *again = ++lessons->attempts < MOST_ATTEMPTS;
    if (!*again || walk->misread)
        return NULL;
    bool is_lost = has_gap(procedure, CODE_BRANCH) || has_gap(procedure, CODE_SETS_STACK);
    if ((is_lost || has_gap(procedure, CODE_LEAVES_FILE) || has_gap(procedure, CODE_UNDECODABLE)) &&
        !lessons->guesses) {
        lessons->guesses = true;
        return NULL;
    }
    *again = false;
    if (!is_lost && !has_gap(procedure, CODE_UNBALANCED))
        return NULL;
    FOR_EACH (suspect, walk->suspects) {
        if (suspect->shares_frame && walk->restores_pointer)
            continue;
        *again = true;
        TRY(map_put(&lessons->endless_calls, suspect->call + 1, true));
    }
    if (!*again && has_gap(procedure, CODE_BRANCH) && walk->unreached.jump &&
        !lessons->has_loose_jumps)
        *again = lessons->has_loose_jumps = true;
    return NULL;
}

static llscope_error *advance(walk_stack *walks) {
    struct walk *walk = &LAST(*walks);
    if (walk->needed.count) {
        uint64_t callee = walk->needed.items[--walk->needed.count];
        return map_get(&walk->procedures->by_entry, callee + 1)
                   ? NULL
                   : begin_walk(walk->procedures, callee, walks);
    }
    if (walk->pending.count)
        return walk_run(walk);
    bool again = walk->unreached.jumps_anywhere && !walk->lessons.jumps_anywhere;
    if (again) {
        walk->lessons.jumps_anywhere = walk->lessons.guesses = true;
    } else if (!has_gap(walk->procedure, CODE_TOO_INTRICATE)) {
        TRY(walk_enter_unreached(walk));
        if (walk->pending.count)
            return NULL;
        TRY(walk_judge_unreached(walk));
        TRY(learn(walk, &again));
    }
    if (again) {
        walk_clear(walk);
        procedure_clear(walk->procedure);
        return walk_start(walk);
    }
    sum_up(walk);
    walk_finish_steps(walk);
    end_walk(walks);
    return NULL;
}

llscope_error *procedure_at(struct procedures_of_file *procedures, uint64_t entry,
                            const struct procedure **procedure) {
    REQUIRE(entry + 1);
    if (!map_get(&procedures->by_entry, entry + 1)) {
        SCOPED(walk_stack_free) walk_stack walks = {0};
        TRY(unwind_tables_read(procedures->file));
        TRY(begin_walk(procedures, entry, &walks));
        while (walks.count)
            TRY(advance(&walks));
    }
    *procedure = map_get_pointer(&procedures->by_entry, entry + 1);
    return NULL;
}

static const struct {
    const char *name, *words;
} gap_texts[] = {
    [CODE_UNDECODABLE] = {"undecodable", "has bytes that are no known instruction"},
    [CODE_SETS_STACK] = {"sets-stack", "sets the stack pointer in a way that is not followed"},
    [CODE_STARTS_STACK] = {"starts-stack", "moves to another stack"},
    [CODE_SETS_PROCESS_STACK] = {"sets-process-stack", "sets the process stack pointer"},
    [CODE_BRANCH] = {"branch", "jumps to an address that is not known"},
    [CODE_LEAVES_FILE] = {"leaves-file", "goes to an address at which its file has no code"},
    [CODE_UNBALANCED] = {"unbalanced", "may return without restoring the stack pointer"},
    [CODE_LANDING_PADS] = {"landing-pads", "has a table of exception handlers that cannot be read"},
    [CODE_TOO_INTRICATE] = {"too-intricate", "has too many paths to follow"},
    [CODE_NOT_DECODED] = {"not-decoded", "has only LLVM's figure, since its code was not decoded"},
};

const char *code_gap_name(enum code_gap gap) {
    return gap_texts[gap].name;
}

const char *code_gap_words(enum code_gap gap) {
    return gap_texts[gap].words;
}
