#include "format/unit/program.h"

static int strength(const struct unit_function *function) {
    if (!(function->flags & FUNCTION_DEFINED))
        return 1;
    return function->flags & FUNCTION_WEAK ? 2 : 3;
}

static const struct unit_function *claimed(const struct program *program, uint64_t claim) {
    return &program->units[claim >> 32]->functions.items[(uint32_t)claim];
}

// Maps each symbol to the unit and row with the best claim to it.
static llscope_error *choose_definitions(struct program *program, struct map *claims) {
    FOR_UNITS (unit, program) {
        FOR_ROWS (function, unit->functions) {
            if (function->flags & FUNCTION_LOCAL)
                continue;
            name_id symbol = names_intern(&program->symbols, unit_name(unit, function->symbol));
            uint64_t *claim = map_slot(claims, symbol + 1UL);
            if (!claim)
                return error_no_memory();
            if (!*claim || strength(function) > strength(claimed(program, *claim)))
                *claim = PAIR_KEY(unit->header.number, ROW_OF(function, unit->functions));
        }
    }
    return text_check(&program->symbols.text);
}

static uint64_t resolve(const struct program *program, const struct map *claims, uint64_t claim) {
    const struct unit *unit = program->units[claim >> 32];
    const struct unit_function *function = claimed(program, claim);
    uint64_t bound = program->bindings ? map_get(program->bindings, claim) : 0;
    // Two JITs, or two of their libraries, may each define a name for their own use.
    if (bound)
        claim = bound;
    else if (!(function->flags & FUNCTION_LOCAL) && strength(function) < 3)
        claim =
            map_get(claims, names_find(&program->symbols, unit_name(unit, function->symbol)) + 1UL);
    for (int depth = 0; depth < 64 && claimed(program, claim)->alias_of; depth++)
        claim = PAIR_KEY(claim >> 32, claimed(program, claim)->alias_of);
    return claim;
}

static llscope_error *link_unit(struct program *program, const struct map *claims,
                                const struct unit *unit) {
    FOR_ROWS (function, unit->functions) {
        uint32_t row = ROW_OF(function, unit->functions);
        uint64_t claim = resolve(program, claims, PAIR_KEY(unit->header.number, row));
        uint32_t *linked = &program->by_row.items[claim >> 32].items[(uint32_t)claim];
        if (!*linked) {
            TRY(PUSH(program->functions, {program->units[claim >> 32], (uint32_t)claim}));
            *linked = program->functions.count - 1;
        }
        program->by_row.items[unit->header.number].items[row] = *linked;
        program->functions.items[*linked].address_taken |=
            (function->flags & FUNCTION_ADDRESS_TAKEN) != 0;
    }
    return NULL;
}

llscope_error *program_link(struct program *program, struct unit *const *units, uint32_t count,
                            const struct map *bindings) {
    *program = (struct program){units, count, .bindings = bindings};
    SCOPED_MAP struct map claims = {0};
    TRY(choose_definitions(program, &claims));
    TRY(EXTEND(program->functions, 1));
    TRY(EXTEND(program->by_row, count));
    FOR_UNITS (unit, program)
        TRY(EXTEND(program->by_row.items[unit->header.number], unit->functions.count));
    FOR_UNITS (unit, program)
        TRY(link_unit(program, &claims, unit));
    FOR_UNITS (unit, program)
        FOR_ROWS (frame, unit->frames)
            if (frame->function && program_keeps(program, unit, frame->function))
                program->functions.items[program_function_of(program, unit, frame->function)]
                    .frame = ROW_OF(frame, unit->frames);
    FOR_MAP (claim, &claims)
        TRY(map_put(&program->by_symbol, claim->key,
                    program->by_row.items[claim->value >> 32].items[(uint32_t)claim->value]));
    return NULL;
}

void program_free(struct program *program) {
    FOR_EACH (rows, program->by_row)
        array_free(rows);
    array_free(&program->by_row);
    array_free(&program->functions);
    names_free(&program->symbols);
    map_free(&program->by_symbol);
    map_free(&program->redirects);
}

uint32_t program_find(const struct program *program, const char *symbol) {
    name_id id = names_find(&program->symbols, symbol);
    return id ? (uint32_t)map_get(&program->by_symbol, id + 1UL) : 0;
}
