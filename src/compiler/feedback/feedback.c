#include "compiler/feedback/feedback.h"

#include "base/orc_symbol.h"
#include "compiler/feedback/weights.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// A function's rows are next to each other.
struct body {
    uint32_t function, first_block, first_instruction;
    uint64_t shape; // a digest of its blocks' sizes and its branches
};

typedef ARRAY(struct body) body_list;

// How far a function's rows in the copy lie from those in one of the session's units.
struct shift {
    uint32_t blocks, instructions;
};

struct feedback {
    struct description description; // of the copy
    body_list bodies;
    struct map by_function; // to 1 + an index of those
    struct map seen;        // the copy's functions whose symbols the session has
    struct map in_namesake; // those that a module of the copy's name has
    ARRAY(struct shift) shifts;
    struct map matches; // by unit and function, to 1 + an index of those
    struct module_counts counts;
};

void feedback_destroy(struct feedback *feedback) {
    if (!feedback)
        return;
    unit_destroy(feedback->description.unit);
    description_free(&feedback->description);
    array_free(&feedback->bodies);
    map_free(&feedback->by_function);
    map_free(&feedback->seen);
    map_free(&feedback->in_namesake);
    array_free(&feedback->shifts);
    map_free(&feedback->matches);
    module_counts_free(&feedback->counts);
    free(feedback);
}

// Other instructions' text has numbers and names of types that differ between copies.
static llscope_error *list_bodies(const struct unit *unit, body_list *bodies) {
    FOR_ROWS (instruction, unit->instructions) {
        const struct unit_block *block = &unit->blocks.items[instruction->block];
        if (!bodies->count || LAST(*bodies).function != block->function)
            TRY(PUSH(*bodies, {block->function, instruction->block,
                               ROW_OF(instruction, unit->instructions)}));
        const char *text = unit_name(unit, instruction->text);
        size_t length = starts_with(text, "br ") || starts_with(text, "switch ") ? strlen(text) : 0;
        LAST(*bodies).shape = XXH3_64bits_withSeed(
            text, length, LAST(*bodies).shape + PAIR_KEY(block->index, instruction->index));
    }
    return NULL;
}

// A lazy JIT renames static functions.
static name_id symbol_in(struct unit *copy, const char *symbol) {
    SCOPED_FREE char *original = symbol ? orc_symbol_original(symbol) : NULL;
    return names_intern(&copy->names, original ? original : symbol);
}

static uint32_t function_in(struct unit *copy, const struct unit *unit, uint32_t row) {
    name_id symbol = symbol_in(copy, unit_name(unit, unit->functions.items[row].symbol));
    return (uint32_t)map_get(&copy->function_by_symbol, symbol + 1UL);
}

static llscope_error *match_unit(struct feedback *feedback, const struct unit *unit,
                                 bool is_namesake) {
    SCOPED_ARRAY body_list bodies = {0};
    TRY(list_bodies(unit, &bodies));
    FOR_EACH (body, bodies) {
        uint32_t function = function_in(feedback->description.unit, unit, body->function);
        uint64_t number = function ? map_get(&feedback->by_function, function) : 0;
        if (!number || !unit->blocks.items[body->first_block].counter ||
            (!is_namesake && map_get(&feedback->in_namesake, function)))
            continue;
        TRY(map_put(&feedback->seen, function, true));
        const struct body *own = &feedback->bodies.items[number - 1];
        if (own->shape != body->shape)
            continue;
        TRY(is_namesake ? map_put(&feedback->in_namesake, function, true) : NULL);
        feedback->counts.is_counted.items[function] = true;
        TRY(PUSH(feedback->shifts, {own->first_block - body->first_block,
                                    own->first_instruction - body->first_instruction}));
        TRY(map_put(&feedback->matches, PAIR_KEY(unit->header.number, body->function),
                    feedback->shifts.count));
    }
    return NULL;
}

// Static functions of different modules may be alike, so a module of the copy's name comes first.
llscope_error *feedback_match(struct feedback *feedback, struct unit *const *units,
                              uint32_t count) {
    const struct unit *copy = feedback->description.unit;
    for (int wants_namesake = 1; wants_namesake >= 0; wants_namesake--)
        for (struct unit *const *unit = units; unit < units + count; unit++)
            if (*unit && wants_namesake == equal(unit_name(*unit, (*unit)->header.name),
                                                 unit_name(copy, copy->header.name)))
                TRY(match_unit(feedback, *unit, wants_namesake));
    return NULL;
}

// NULL unless the function is one of the copy's.
static const struct shift *shift_of(const struct feedback *feedback, uint32_t unit,
                                    uint32_t function) {
    uint64_t number = map_get(&feedback->matches, PAIR_KEY(unit, function));
    return number ? &feedback->shifts.items[number - 1] : NULL;
}

void feedback_add_block(struct feedback *feedback, const struct unit *unit, uint32_t block,
                        uint64_t count) {
    const struct shift *shift =
        shift_of(feedback, unit->header.number, unit->blocks.items[block].function);
    if (shift)
        feedback->counts.blocks.items[block + shift->blocks] += count;
}

llscope_error *feedback_add_target(struct feedback *feedback, const struct unit *unit,
                                   uint32_t site, const char *symbol, uint64_t count) {
    uint32_t instruction = unit->sites.items[site].instruction;
    const struct shift *shift =
        shift_of(feedback, unit->header.number, unit_function_of(unit, instruction));
    return shift ? PUSH(feedback->counts.targets,
                        {instruction + shift->instructions,
                         symbol_in(feedback->description.unit, symbol), count})
                 : NULL;
}

llscope_error *feedback_create(LLVMModuleRef module, struct feedback **made) {
    struct feedback *feedback = *made = calloc(1, sizeof *feedback);
    if (!feedback)
        return error_no_memory();
    TRY(unit_create(&feedback->description.unit));
    struct unit *unit = feedback->description.unit;
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    unit->header.name = names_add(&unit->names, name, length);
    TRY(describe_module(&feedback->description, module, unit, DESCRIBE_TEXT));
    TRY(list_bodies(unit, &feedback->bodies));
    FOR_EACH (body, feedback->bodies)
        TRY(map_put(&feedback->by_function, body->function, ROW_OF(body, feedback->bodies) + 1));
    TRY(EXTEND(feedback->counts.is_counted, unit->functions.count));
    return EXTEND(feedback->counts.blocks, unit->blocks.count);
}

llscope_error *feedback_apply(struct feedback *feedback, llscope_applied_counts *applied) {
    TRY(unit_check(feedback->description.unit));
    uint32_t counted = 0;
    FOR_EACH (is_counted, feedback->counts.is_counted)
        counted += *is_counted;
    uint32_t seen = (uint32_t)feedback->seen.count;
    if (applied)
        *applied = (llscope_applied_counts){applied->size, counted, seen - counted,
                                            feedback->bodies.count - seen};
    if (counted)
        return weights_apply(&feedback->description, &feedback->counts);
    return error_new(LLSCOPE_ERROR_NOT_FOUND,
                     seen ? "the module's functions differ from those that were counted; copy it "
                            "after the passes of its first compile"
                          : "the session has counted none of the module's functions");
}
