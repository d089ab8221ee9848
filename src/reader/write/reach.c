// From an address or a name in machine code to the rows of functions.
#include "reader/write/follower.h"

#include "base/file.h"
#include "binary/unit_code.h"

#define IFUNC_KEY (1ULL << 63)

static void free_maps(struct map *maps) {
    FOR_MAP (entry, maps) {
        struct map *map = (struct map *)(uintptr_t)entry->value;
        if (map)
            map_free(map);
        free(map);
    }
    map_free(maps);
}

static void end_scope(struct follower *follower) {
    map_free(&follower->homes);
    map_free(&follower->queued);
    array_free(&follower->queue);
}

void follower_free(struct follower *follower) {
    end_scope(follower);
    follower_close_lines(follower);
    free_maps(&follower->tenancies);
    free_maps(&follower->sizes);
    array_free(&follower->tenants);
    array_free(&follower->home_list);
    map_free(&follower->written);
    map_free(&follower->described);
}

llscope_error *follower_map_of(struct map *maps, const struct code_input *input, struct map **map) {
    uint64_t *slot = map_slot(maps, KEY(input));
    if (slot && !*slot)
        *slot = KEY(calloc(1, sizeof **map));
    *map = slot ? (struct map *)(uintptr_t)*slot : NULL;
    return *map ? NULL : error_no_memory();
}

static llscope_error *first_tenant(struct follower *follower, struct destination destination,
                                   uint64_t **first) {
    struct map *tenants = NULL;
    TRY(follower_map_of(&follower->tenancies, destination.input, &tenants));
    *first = map_slot(tenants,
                      MAX_OF(destination.address + 1, 1) | (destination.is_ifunc ? IFUNC_KEY : 0));
    return *first ? NULL : error_no_memory();
}

static llscope_error *add_tenant(struct follower *follower, struct destination destination,
                                 uint32_t function) {
    uint64_t *first = NULL;
    TRY(first_tenant(follower, destination, &first));
    uint32_t last = 0;
    for (uint32_t at = (uint32_t)*first; at; last = at, at = follower->tenants.items[at - 1].next)
        if (follower->tenants.items[at - 1].function == function)
            return NULL;
    TRY(PUSH(follower->tenants, {function}));
    if (last)
        follower->tenants.items[last - 1].next = follower->tenants.count;
    else
        *first = follower->tenants.count;
    return NULL;
}

static bool has_ir(const struct follower *follower, uint32_t function) {
    const struct program *program = &follower->writer->program;
    return function && function < program->functions.count && program_has_body(program, function);
}

static llscope_error *note_homes(struct follower *follower, struct code_input *input) {
    const struct program *program = &follower->writer->program;
    TRY(input->units.count ? code_open(follower->code, input) : NULL);
    FOR_EACH (body, input->bodies) {
        uint32_t function = program_function_of(program, body->unit, body->row);
        bool has_own = body->unit->code.count > 1;
        if (has_ir(follower, function))
            TRY(add_tenant(follower, (struct destination){input, body->entry}, function));
        // A unit without probes is followed in the final code. Its own copy is for when none holds
        // it.
        if (program_keeps(program, body->unit, body->row) &&
            (input->role == INPUT_OF_UNIT || (!has_own && !body->unit->header.probe_bits)) &&
            !map_get(&follower->homes, function)) {
            TRY(PUSH(follower->home_list, {input, body->entry}));
            TRY(map_put(&follower->homes, function, follower->home_list.count));
        }
    }
    return NULL;
}

static llscope_error *note_all_homes(struct follower *follower, const input_list *inputs) {
    FOR_EACH (input, *inputs) {
        TRY(note_homes(follower, *input));
        FOR_EACH (number, (*input)->units) {
            struct code_input *own = follower->code->by_unit.items[*number];
            TRY(own && own != *input ? note_homes(follower, own) : NULL);
        }
    }
    return NULL;
}

llscope_error *follower_begin_scope(struct follower *follower, struct link_scope *scope) {
    end_scope(follower);
    follower->home_list.count = 0;
    follower->scope = scope;
    follower->has_main_input = false;
    FOR_EACH (input, scope->objects)
        follower->has_main_input |= (*input)->role != INPUT_MEMBER;
    FOR_EACH (input, scope->linked) {
        TRY((*input)->given ? code_open(follower->code, *input) : NULL);
        follower->has_main_input |= (*input)->given && input_is_program(*input);
    }
    TRY(note_all_homes(follower, &scope->objects));
    return note_all_homes(follower, &scope->linked);
}

bool follower_wants_whole(const struct follower *follower, const struct code_input *input) {
    return input->given &&
           (input->role <= INPUT_OBJECT || input_is_program(input) || !follower->has_main_input);
}

struct destination follower_home_of(const struct follower *follower, uint32_t function) {
    uint64_t index = map_get(&follower->homes, function);
    struct destination home =
        index ? follower->home_list.items[index - 1] : (struct destination){0};
    return home.input && home.input->procedures.file->set ? home : (struct destination){0};
}

llscope_error *follower_reach(struct follower *follower, uint32_t function,
                              struct destination destination) {
    if (map_get(&follower->queued, function))
        return NULL;
    TRY(map_put(&follower->queued, function, true));
    return PUSH(follower->queue,
                {function,
                 has_ir(follower, function) ? follower_home_of(follower, function) : destination});
}

static llscope_error *add_row(struct follower *follower, struct destination destination,
                              uint32_t *function) {
    struct writer *writer = follower->writer;
    const struct code_file *file = destination.input->procedures.file;
    const struct code_symbol *symbol = code_function_at(file, destination.address);
    const char *owner = destination.input->role == INPUT_MEMBER ? strrchr(file->name, '(') : NULL;
    SCOPED_TEXT struct text name = {0};
    if (owner)
        text_append(&name, owner + 1, strlen(owner) - 2);
    else
        text_add(&name, path_last_part(file->name));
    if (!symbol)
        text_printf(&name, "+0x%lx", shown_address(file, without_mode(file, destination.address)));
    TRY(text_check(&name));
    // An ifunc's symbol is at its resolver, which is another function.
    bool is_local = symbol && (symbol->local || input_is_of_jit(destination.input) ||
                               (symbol->kind == SYMBOL_IFUNC) != destination.is_ifunc);
    *function =
        writer_prebuilt_function(writer, symbol ? symbol->name : name.bytes, name.bytes, is_local);
    return add_tenant(follower, destination, *function);
}

llscope_error *follower_callees_of(struct follower *follower, struct destination destination,
                                   uint32_t named, struct callees *callees) {
    uint64_t *slot = NULL;
    TRY(first_tenant(follower, destination, &slot));
    uint32_t first = (uint32_t)*slot;
    uint32_t function = first ? follower->tenants.items[first - 1].function : 0;
    callees->lazy |= destination.lazy;
    if (has_ir(follower, function)) {
        callees->are_folded = !callees->functions.count;
        // Functions that the linker has folded may differ in where their indirect calls go.
        for (uint32_t at = first; at; at = follower->tenants.items[at - 1].next) {
            function = follower->tenants.items[at - 1].function;
            TRY(has_ir(follower, function) ? PUSH(callees->functions, function) : NULL);
            TRY(has_ir(follower, function) ? follower_reach(follower, function, destination)
                                           : NULL);
        }
        return NULL;
    }
    callees->are_folded = false;
    if (named && !has_ir(follower, named))
        TRY(add_tenant(follower, destination, function = named));
    if (!function)
        TRY(add_row(follower, destination, &function));
    TRY(follower_reach(follower, function, destination));
    return PUSH(callees->functions, function);
}

static uint32_t row_named(const struct unit *unit, const char *name) {
    name_id id = names_find(&unit->names, name);
    return id ? (uint32_t)map_get(&unit->function_by_symbol, id + 1UL) : 0;
}

// `*function` is the one that the unit knows by the name. Where it has IR, no definition is needed.
static llscope_error *bind_row(struct follower *follower, const struct unit *unit, uint32_t row,
                               const char *name, uint32_t *function,
                               struct destination *destination) {
    const struct program *program = &follower->writer->program;
    struct link_scope *scope = follower->scope;
    struct code_input *host = map_get_pointer(&scope->hosts, unit->header.number);
    const char *renamed =
        row ? map_get_pointer(&scope->renames, PAIR_KEY(unit->header.number, row)) : NULL;
    *function = row ? program_callee_of(program, unit, row) : program_find(program, name);
    *destination = (struct destination){0};
    if (host)
        return bind_in_host(follower->code, scope, host, renamed ? renamed : name, destination);
    if (has_ir(follower, *function))
        return NULL;
    // An ifunc's symbol is in the object that defines it.
    return bind_from_object(follower->code, scope, name, destination);
}

static llscope_error *add_named(struct follower *follower, uint32_t function, const char *name,
                                struct callees *callees) {
    function = function ? function : writer_other_function(follower->writer, name);
    TRY(has_ir(follower, function) ? follower_reach(follower, function, (struct destination){0})
                                   : NULL);
    return PUSH(callees->functions, function);
}

static llscope_error *add_other_guess(struct follower *follower, const struct unit *unit,
                                      uint32_t row, struct callees *callees) {
    struct link_scope *scope = follower->scope;
    const char *name = map_get_pointer(&scope->guesses, PAIR_KEY(unit->header.number, row));
    struct destination destination = {0};
    if (name)
        TRY(bind_in_host(follower->code, scope, map_get_pointer(&scope->hosts, unit->header.number),
                         name, &destination));
    return destination.input ? follower_callees_of(follower, destination, 0, callees) : NULL;
}

llscope_error *follower_callees_of_row(struct follower *follower, const struct unit *unit,
                                       uint32_t row, struct callees *callees) {
    const char *name = unit_symbol_in_code(unit, row);
    uint32_t function = program_function_of(&follower->writer->program, unit, row);
    struct destination destination = {0};
    if (!(unit->functions.items[row].flags & FUNCTION_LOCAL))
        TRY(bind_row(follower, unit, row, name, &function, &destination));
    TRY(add_other_guess(follower, unit, row, callees));
    return destination.input ? follower_callees_of(follower, destination, function, callees)
                             : add_named(follower, function, name, callees);
}

static llscope_error *callees_of_import(struct follower *follower, struct code_input *from,
                                        const struct code_import *import, struct callees *callees) {
    const struct program *program = &follower->writer->program;
    struct destination destination = {0};
    uint32_t named = *import->name ? program_find(program, import->name) : 0;
    if (from->role == INPUT_OF_UNIT && import->kind == IMPORT_SYMBOL) {
        const struct unit *unit = follower->code->units[from->units.items[0]];
        TRY(bind_row(follower, unit, row_named(unit, import->name), import->name, &named,
                     &destination));
        TRY(add_other_guess(follower, unit, row_named(unit, import->name), callees));
        // What the unit's assembly defines is the same with probes and without.
        if (!destination.input && !has_ir(follower, named) && import->defined)
            destination = (struct destination){from, import->address};
    } else if (from->role == INPUT_LINKED || !has_ir(follower, named) ||
               (import->defined && !import->weak)) {
        TRY(bind_import(follower->code, follower->scope, from, import, &destination));
    }
    if (destination.input)
        return follower_callees_of(follower, destination, named, callees);
    // The loader leaves it null, and the code does not call it then.
    if (import->weak && from->role == INPUT_LINKED &&
        scope_is_whole(follower->code, follower->scope))
        return NULL;
    return add_named(follower, from->role == INPUT_LINKED && has_ir(follower, named) ? 0 : named,
                     import->name, callees);
}

static llscope_error *only_forwards(struct code_input *input, uint64_t entry,
                                    const struct procedure **stub) {
    const struct code_file *file = input->procedures.file;
    *stub = NULL;
    if (file->relocatable || !file->set || !code_is_in_plt(file, without_mode(file, entry)))
        return NULL;
    TRY(procedure_at(&input->procedures, entry, stub));
    bool forwards =
        !(*stub)->gaps.count && !(*stub)->grows &&
        (*stub)->frame_bytes <= (file->set->link == NO_REGISTER ? file->word_bytes : 0U);
    FOR_EACH (call, (*stub)->calls)
        forwards &=
            call->resolved && call->tail && !code_is_in_plt(file, without_mode(file, call->target));
    *stub = forwards ? *stub : NULL;
    return NULL;
}

llscope_error *follower_callees_at(struct follower *follower, struct code_input *from,
                                   uint64_t target, struct callees *callees) {
    const struct code_import *import = code_import_at(from->procedures.file, target);
    if (import)
        return callees_of_import(follower, from, import, callees);
    const struct procedure *stub = NULL;
    TRY(only_forwards(from, target, &stub));
    if (!stub)
        return follower_callees_of(follower, (struct destination){from, target}, 0, callees);
    FOR_EACH (call, stub->calls)
        TRY(follower_callees_at(follower, from, call->target, callees));
    return NULL;
}

llscope_error *follower_place_declarations(struct follower *follower, const struct unit *unit) {
    const struct program *program = &follower->writer->program;
    FOR_ROWS (facts, unit->functions) {
        uint32_t row = ROW_OF(facts, unit->functions);
        uint32_t function = program_function_of(program, unit, row);
        struct destination destination = {0};
        if (has_ir(follower, function) || (facts->flags & FUNCTION_DISCARDED))
            continue;
        TRY(bind_row(follower, unit, row, unit_symbol_in_code(unit, row), &function, &destination));
        if (!destination.input || has_ir(follower, function) ||
            (!destination.is_ifunc && input_body_at(destination.input, destination.address)))
            continue;
        TRY(add_tenant(follower, destination, function));
        if (program->functions.items[function].address_taken)
            TRY(follower_reach(follower, function, destination));
    }
    return NULL;
}
