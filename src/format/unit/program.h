// Units linked as a program's objects would be: each function once, whichever unit names it.
#pragma once

#include "format/unit/unit.h"

struct program_function {
    const struct unit *unit; // the one that defines it, or else the first that names it
    uint32_t row;
    uint32_t frame; // its row in that unit, or 0
    bool address_taken;
    bool replaced; // it is weak, and the linker takes a definition that has no IR
};

struct program {
    struct unit *const *units; // by number; some may be NULL
    uint32_t unit_count;
    ARRAY(struct program_function) functions; // function 0 is none
    ARRAY(index_array) by_row;                // for each unit, the function of each of its rows
    struct names symbols;
    struct map by_symbol;
    const struct map *bindings;
    struct map redirects; // from a unit over a row that it defines, to what its calls of it reach
};

// `bindings` may be NULL. It gives some declarations their definitions, each a unit over a row.
llscope_error *program_link(struct program *program, struct unit *const *units, uint32_t count,
                            const struct map *bindings);
void program_free(struct program *program);

// The function that the whole program knows by this symbol, or 0.
uint32_t program_find(const struct program *program, const char *symbol);

// Where a call of that row goes: past aliases, to the definition that the linker would choose.
static inline uint32_t program_function_of(const struct program *program, const struct unit *unit,
                                           uint32_t row) {
    return program->by_row.items[unit->header.number].items[row];
}

// The same for the callee of a site, which a linker may send elsewhere.
static inline uint32_t program_callee_of(const struct program *program, const struct unit *unit,
                                         uint32_t row) {
    uint64_t other = row ? map_get(&program->redirects, PAIR_KEY(unit->header.number, row)) : 0;
    return other ? (uint32_t)other : program_function_of(program, unit, row);
}

static inline const struct unit_function *program_facts(const struct program *program,
                                                        uint32_t function) {
    const struct program_function *linked = &program->functions.items[function];
    return &linked->unit->functions.items[linked->row];
}

static inline const char *program_symbol(const struct program *program, uint32_t function) {
    return unit_name(program->functions.items[function].unit,
                     program_facts(program, function)->symbol);
}

// Whether llscope has seen the function's IR.
static inline bool program_has_body(const struct program *program, uint32_t function) {
    uint32_t flags = program_facts(program, function)->flags;
    return (flags & FUNCTION_DEFINED) && !(flags & FUNCTION_IFUNC) &&
           !program->functions.items[function].replaced;
}

// False for a copy that the linker would drop.
static inline bool program_keeps(const struct program *program, const struct unit *unit,
                                 uint32_t row) {
    const struct program_function *linked =
        &program->functions.items[program_function_of(program, unit, row)];
    return linked->unit == unit && linked->row == row && !linked->replaced &&
           !(unit->functions.items[row].flags & FUNCTION_DISCARDED);
}

#define FOR_UNITS(unit, program)                                                                   \
    for (uint32_t unit##_number = 0; unit##_number < (program)->unit_count; unit##_number++)       \
        for (const struct unit *unit = (program)->units[unit##_number]; unit; unit = NULL)
