#include "format/unit/unit.h"

llscope_error *unit_create(struct unit **unit) {
    SCOPED_UNIT struct unit *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
#define X(letter, type, member, columns) TRY(EXTEND(made->member, 1));
    UNIT_TABLES(X)
#undef X
    *unit = made;
    made = NULL;
    return NULL;
}

void unit_destroy(struct unit *unit) {
    if (!unit)
        return;
#define X(letter, type, member, columns) array_free(&unit->member);
    UNIT_TABLES(X)
#undef X
    names_free(&unit->names);
    map_free(&unit->function_by_symbol);
    free(unit);
}

void unit_release(struct unit **unit) {
    unit_destroy(*unit);
}

llscope_error *unit_check(const struct unit *unit) {
    return unit->failed ? error_no_memory() : text_check(&unit->names.text);
}

uint32_t unit_function_named(struct unit *unit, const char *symbol, size_t length) {
    // A leading \1 tells LLVM not to mangle the name, and is no part of it.
    size_t marker = length && symbol[0] == '\1';
    name_id name = names_add(&unit->names, symbol + marker, length - marker);
    uint64_t *row = map_slot(&unit->function_by_symbol, name + 1UL);
    if (!row) {
        unit->failed = true;
        return 0;
    }
    if (!*row)
        *row = UNIT_ADD(unit, functions, {.symbol = name});
    return (uint32_t)*row;
}

uint32_t unit_user_location(const struct unit *unit, uint32_t location) {
    while (location && unit->locations.items[location].system)
        location = unit->locations.items[location].inlined_at;
    return location;
}

uint32_t unit_site_words(const struct unit_site *site) {
    if (site->kind < SITE_READ)
        return 0;
    switch (site->shape) {
    case SHAPE_RANGE:
        return 2;
    case SHAPE_MASKED:
        return 1 + (site->lanes + 31) / 32;
    case SHAPE_LANES:
        return site->lanes;
    default:
        return 1;
    }
}
