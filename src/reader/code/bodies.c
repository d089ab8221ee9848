// Finds the functions of units among a file's symbols.
#include "reader/code/code.h"

#include "binary/unit_code.h"
#include "format/parcel.h"
#include "machine/search.h"

struct marks {
    struct map
        sources;       // from a unit's identity to 1 + the number of its source in the symbol table
    struct map marked; // those numbers
    llscope_error *error;
};

static void marks_free(struct marks *marks) {
    map_free(&marks->sources);
    map_free(&marks->marked);
}

static void take_mark(void *user, const struct bridge_symbol *symbol) {
    struct marks *marks = user;
    if (!starts_with(symbol->name.bytes, UNIT_SYMBOL_PREFIX))
        return;
    uint64_t identity = strtoull(symbol->name.bytes + strlen(UNIT_SYMBOL_PREFIX), NULL, 16);
    error_keep_first(&marks->error,
                     map_put(&marks->sources, identity | 1, symbol->source_number + 1UL));
    error_keep_first(&marks->error, map_put(&marks->marked, symbol->source_number + 1UL, true));
}

// GNU ld lists the symbols that it has hidden under a source of no unit's, and lld under their own.
static const struct code_symbol *find_symbol(const struct code_file *file,
                                             const struct marks *marks, const struct unit *unit,
                                             uint32_t row) {
    const struct unit_function *function = &unit->functions.items[row];
    const char *name = unit_symbol_in_code(unit, row);
    uint64_t source = map_get(&marks->sources, unit->header.identity | 1);
    const struct code_symbol *global = NULL;
    const struct code_symbol *hidden = NULL;
    unsigned hidden_count = 0;
    for (const struct code_symbol *symbol = NULL; (symbol = code_next_named(file, name, symbol));) {
        if (symbol->local && symbol->source + 1UL == source)
            return symbol;
        if (!symbol->local && (!global || global->old_version))
            global = symbol;
        if (symbol->local && !map_get(&marks->marked, symbol->source + 1UL)) {
            hidden = symbol;
            hidden_count++;
        }
    }
    if (function->flags & FUNCTION_LOCAL)
        return NULL;
    // A weak definition has given way where the symbol is not weak.
    bool gave_way = global && !global->weak &&
                    (function->flags & (FUNCTION_WEAK | FUNCTION_IN_GROUP)) == FUNCTION_WEAK;
    return gave_way ? NULL : global ? global : hidden_count == 1 ? hidden : NULL;
}

static llscope_error *add_unit(struct code_input *input, const struct marks *marks,
                               const struct unit *unit) {
    const struct code_file *file = input->procedures.file;
    bool is_own = input->role == INPUT_OF_UNIT;
    SCOPED_ARRAY ARRAY(const struct code_symbol *) symbols = { 0 };
    TRY(EXTEND(symbols, unit->functions.count));
    FOR_ROWS (function, unit->functions) {
        uint32_t row = ROW_OF(function, unit->functions);
        if (!(function->flags & (FUNCTION_DEFINED | (is_own ? FUNCTION_DISCARDED : 0U))) ||
            (function->flags & FUNCTION_IFUNC) || function->alias_of)
            continue;
        symbols.items[row] =
            is_own ? unit_find_in_code(unit, row, file) : find_symbol(file, marks, unit, row);
        if (symbols.items[row] && symbols.items[row]->address + 1)
            TRY(PUSH(input->bodies, {unit, row, symbols.items[row]->address}));
    }
    FOR_ROWS (frame, unit->frames)
        if (symbols.items[frame->function] && symbols.items[frame->function]->address + 1)
            TRY(procedures_hint(&input->procedures, symbols.items[frame->function]->address,
                                unit_frame_hints(unit, frame)));
    return NULL;
}

static int by_entry(const void *a, const void *b) {
    const struct body *x = a, *y = b;
    if (x->entry != y->entry)
        return COMPARE(x->entry, y->entry);
    return COMPARE(PAIR_KEY(x->unit->header.number, x->row),
                   PAIR_KEY(y->unit->header.number, y->row));
}

llscope_error *input_find_bodies(struct program_code *code, struct code_input *input) {
    SCOPED(marks_free) struct marks marks = {0};
    if (input->role != INPUT_OF_UNIT && input->units.count)
        bridge_object_absolute_symbols(input->procedures.file->object, take_mark, &marks);
    TRY(marks.error);
    FOR_EACH (number, input->units)
        if (*number < code->unit_count && code->units[*number])
            TRY(add_unit(input, &marks, code->units[*number]));
    SORT(input->bodies, by_entry);
    return NULL;
}

const struct body *input_body_at(const struct code_input *input, uint64_t entry) {
    uint32_t first = FIRST_WHERE(at, input->bodies.count, input->bodies.items[at].entry >= entry);
    return first < input->bodies.count && input->bodies.items[first].entry == entry
               ? &input->bodies.items[first]
               : NULL;
}
