// Where a linker or a loader sends a name.
#include "reader/code/code.h"

#include "machine/dynamic.h"

static struct destination destination_of(struct code_input *input,
                                         const struct code_symbol *symbol) {
    return (struct destination){input, symbol->address, symbol->kind == SYMBOL_IFUNC};
}

// A scope's maps lead from the key of a name to an index in its objects, over 1 + one in the
// symbols.
static const struct code_symbol *symbol_of(const struct link_scope *scope, uint64_t found) {
    return found ? &scope->objects.items[found >> 32]
                        ->procedures.file->symbols.items[(uint32_t)found - 1]
                 : NULL;
}

// A member is only linked for a name that nothing else has.
static int strength(const struct link_scope *scope, uint64_t found) {
    if (!found)
        return 0;
    if (scope->objects.items[found >> 32]->role == INPUT_MEMBER)
        return 1;
    return symbol_of(scope, found)->weak ? 2 : 3;
}

// Several of a JIT's modules may define one name, so their functions are bound by the program.
static bool is_of_unit(const struct code_input *input, const struct code_symbol *symbol) {
    return input->role == INPUT_OF_UNIT && symbol->kind != SYMBOL_IFUNC &&
           input_body_at(input, symbol->address);
}

static llscope_error *index_symbol(struct link_scope *scope, uint64_t found) {
    const struct code_symbol *symbol = symbol_of(scope, found);
    uint64_t key = code_name_key(symbol->name);
    // Nothing says which of a JIT's several definitions a name was bound to.
    if (input_is_of_jit(scope->objects.items[found >> 32]) && strength(scope, found) == 3 &&
        strength(scope, map_get(&scope->definitions, key)) == 3)
        return map_put(&scope->ambiguous, key, true);
    if (!symbol->weak && strength(scope, found) == 1 && !map_get(&scope->rivals, key))
        TRY(map_put(&scope->rivals, key, found));
    return strength(scope, found) > strength(scope, map_get(&scope->definitions, key))
               ? map_put(&scope->definitions, key, found)
               : NULL;
}

llscope_error *scope_index_objects(struct program_code *code, struct link_scope *scope) {
    for (uint32_t index = 0; index < scope->objects.count; index++) {
        struct code_input *input = scope->objects.items[index];
        TRY(code_open(code, input));
        const struct code_file *file = input->procedures.file;
        for (uint32_t at = 0; file && at < file->symbols.count; at++)
            if (!file->symbols.items[at].local && !is_of_unit(input, &file->symbols.items[at]))
                TRY(index_symbol(scope, PAIR_KEY(index, at + 1)));
    }
    return NULL;
}

static struct destination look_up(const struct link_scope *scope, const struct map *map,
                                  const char *name) {
    uint64_t key = code_name_key(name);
    uint64_t found = map_get(&scope->ambiguous, key) ? 0 : map_get(map, key);
    const struct code_symbol *symbol = symbol_of(scope, found);
    return symbol && equal(symbol->name, name)
               ? destination_of(scope->objects.items[found >> 32], symbol)
               : (struct destination){0};
}

struct destination bind_rival(const struct link_scope *scope, const char *name) {
    return look_up(scope, &scope->rivals, name);
}

static const struct code_symbol *exported(const struct code_file *file, const char *name,
                                          const char *version) {
    for (const struct code_symbol *symbol = NULL;
         file && (symbol = code_next_named(file, name, symbol));)
        if (symbol->exported &&
            (*version && *symbol->version ? equal(version, symbol->version) : !symbol->old_version))
            return symbol;
    return NULL;
}

static llscope_error *load(struct program_code *code, const struct link_scope *scope,
                           const char *name, const char *version, struct destination *destination) {
    *destination = (struct destination){0};
    FOR_EACH (input, scope->linked) {
        TRY(code_open(code, *input));
        const struct code_symbol *symbol = exported((*input)->procedures.file, name, version);
        if (symbol) {
            *destination = destination_of(*input, symbol);
            break;
        }
    }
    return NULL;
}

llscope_error *bind_from_object(struct program_code *code, const struct link_scope *scope,
                                const char *name, struct destination *destination) {
    *destination = look_up(scope, &scope->definitions, name);
    if (destination->input)
        return NULL;
    TRY(load(code, scope, name, "", destination));
    // A library that was only needed by another is not linked with.
    if (destination->input && !destination->input->given)
        *destination = (struct destination){0};
    return NULL;
}

llscope_error *bind_import(struct program_code *code, const struct link_scope *scope,
                           struct code_input *from, const struct code_import *import,
                           struct destination *destination) {
    const struct code_file *file = from->procedures.file;
    const struct code_symbol *own =
        import->defined ? code_function_at(file, import->address) : NULL;
    if (import->kind == IMPORT_IFUNC) {
        *destination = (struct destination){from, import->address, true};
    } else if (from->role != INPUT_LINKED && import->defined && !import->weak) {
        own = code_next_named(file, import->name, NULL);
        *destination =
            (struct destination){from, import->address, own && own->kind == SYMBOL_IFUNC};
    } else if (from->role != INPUT_LINKED) {
        TRY(bind_from_object(code, scope, import->name, destination));
    } else if (own && dynamic_prefers_itself(file)) {
        *destination = destination_of(from, own);
    } else {
        TRY(load(code, scope, import->name, import->version, destination));
    }
    destination->lazy = import->lazy;
    return NULL;
}

const struct code_import *input_import_named(const struct code_input *input, const char *name) {
    uint64_t index = map_get(&input->imports, code_name_key(name));
    const struct code_import *import =
        index ? &input->procedures.file->imports.items[index - 1] : NULL;
    return import && equal(import->name, name) ? import : NULL;
}

llscope_error *bind_in_host(struct program_code *code, const struct link_scope *scope,
                            struct code_input *host, const char *name,
                            struct destination *destination) {
    *destination = (struct destination){0};
    TRY(code_open(code, host));
    const struct code_file *file = host->procedures.file;
    const struct code_import *import = file ? input_import_named(host, name) : NULL;
    if (import)
        return bind_import(code, scope, host, import, destination);
    const struct code_symbol *hidden = NULL;
    unsigned hidden_count = 0;
    for (const struct code_symbol *symbol = NULL;
         file && (symbol = code_next_named(file, name, symbol));) {
        const struct body *body = input_body_at(host, symbol->address);
        if (!symbol->local && !symbol->old_version) {
            *destination = destination_of(host, symbol);
            return NULL;
        }
        if (!body || !(body->unit->functions.items[body->row].flags & FUNCTION_LOCAL)) {
            hidden = symbol;
            hidden_count++;
        }
    }
    if (hidden_count == 1)
        *destination = destination_of(host, hidden);
    // The code without probes may call a helper that the final code does not.
    return hidden_count || !file || !file->has_symbol_table
               ? NULL
               : load(code, scope, name, "", destination);
}

bool scope_is_whole(const struct program_code *code, const struct link_scope *scope) {
    bool has_program = false;
    FOR_EACH (input, scope->linked)
        has_program |= input_is_program(*input);
    return has_program && !code->missing_libraries.length;
}
