// Where the linker did not bind a unit's name to the function of that name: after --wrap or
// --defsym, or to a definition that has no IR.
#include "reader/code/code.h"

#include "binary/unit_code.h"

#define WRAPPER_PREFIX "__wrap_"
#define REAL_PREFIX "__real_"

struct rebinding {
    struct program_code *code;
    struct link_scope *scope;
    struct code_input *host;
    struct map chosen;  // by reference: its binding in the scopes so far, or BY_NAME
    struct map clashes; // those that scopes bind differently
    struct map entries; // from a unit over a row, to 1 + its entry in the host
};

#define BY_NAME UINT64_MAX

static void rebinding_free(struct rebinding *rebinding) {
    map_free(&rebinding->chosen);
    map_free(&rebinding->clashes);
    map_free(&rebinding->entries);
}

// The host's own copy of the name, which lasts. NULL when it has no such symbol.
static const char *known_name(const struct code_input *host, const char *name) {
    const struct code_symbol *symbol = code_next_named(host->procedures.file, name, NULL);
    const struct code_import *import = input_import_named(host, name);
    return symbol ? symbol->name : import ? import->name : NULL;
}

static llscope_error *calls_name(struct code_input *host, uint64_t entry, const char *name,
                                 bool *found) {
    const struct code_file *file = host->procedures.file;
    const struct procedure *procedure = NULL;
    TRY(procedure_at(&host->procedures, entry, &procedure));
    FOR_EACH (call, procedure->calls) {
        const struct code_import *import = code_import_at(file, call->target);
        if (!call->resolved)
            continue;
        *found |= import && equal(import->name, name);
        for (const struct code_symbol *symbol = NULL;
             (symbol = code_next_named(file, name, symbol));)
            *found |= symbol->address == call->target;
        if (!import && code_is_in_plt(file, call->target) && !code_is_in_plt(file, entry))
            TRY(calls_name(host, call->target, name, found));
    }
    return NULL;
}

static bool is_linked_by_lld(const struct code_file *file) {
    const struct code_section *comment = code_section_named(file, ".comment");
    return comment && comment->bytes.length &&
           memmem(comment->bytes.bytes, comment->bytes.length, "LLD ", strlen("LLD "));
}

// The code of the unit's calls tells. Where it does not, the linker's rule is applied: only lld
// wraps a name in the object that defines it. Such a guess is noted, so that bounds cover both.
static llscope_error *is_wrapped(struct rebinding *rebinding, const struct unit *unit, uint32_t row,
                                 const char *wrapper, bool *wrapped) {
    struct code_input *host = rebinding->host;
    bool calls_wrapper = false;
    bool calls_itself = false;
    FOR_ROWS (call, unit->machine_calls) {
        uint64_t entry =
            map_get(&rebinding->entries, PAIR_KEY(unit->header.number, call->function));
        if (call->callee != row || !entry || !host->procedures.file->set)
            continue;
        TRY(calls_name(host, entry - 1, wrapper, &calls_wrapper));
        TRY(calls_name(host, entry - 1, unit_symbol_in_code(unit, row), &calls_itself));
    }
    bool defined = unit->functions.items[row].flags & FUNCTION_DEFINED;
    *wrapped = calls_wrapper;
    if (calls_wrapper != calls_itself)
        return NULL;
    *wrapped = !defined || is_linked_by_lld(host->procedures.file);
    TRY(map_put(&rebinding->scope->guesses, PAIR_KEY(unit->header.number, row),
                KEY(*wrapped ? unit_symbol_in_code(unit, row) : wrapper)));
    return NULL;
}

static llscope_error *find_rename(struct rebinding *rebinding, const struct unit *unit,
                                  uint32_t row, const char **renamed) {
    const char *name = unit_symbol_in_code(unit, row);
    *renamed = starts_with(name, REAL_PREFIX) && !known_name(rebinding->host, name)
                   ? known_name(rebinding->host, name + strlen(REAL_PREFIX))
                   : NULL;
    SCOPED_TEXT struct text text = {0};
    text_add(&text, WRAPPER_PREFIX);
    text_add(&text, name);
    TRY(text_check(&text));
    const char *wrapper = known_name(rebinding->host, text.bytes);
    bool wrapped = false;
    if (wrapper)
        TRY(is_wrapped(rebinding, unit, row, wrapper, &wrapped));
    *renamed = wrapped ? wrapper : *renamed;
    return NULL;
}

static llscope_error *rebind_row(struct rebinding *rebinding, const struct unit *unit,
                                 uint32_t row) {
    uint64_t reference = PAIR_KEY(unit->header.number, row);
    const char *name = unit_symbol_in_code(unit, row);
    const char *renamed = NULL;
    TRY(find_rename(rebinding, unit, row, &renamed));
    if (renamed)
        TRY(map_put(&rebinding->scope->renames, reference, KEY(renamed)));
    if (unit->functions.items[row].flags & (FUNCTION_DEFINED | FUNCTION_DISCARDED))
        return NULL;
    struct destination destination = {0};
    if (renamed || code_next_named(rebinding->host->procedures.file, name, NULL))
        TRY(bind_in_host(rebinding->code, rebinding->scope, rebinding->host,
                         renamed ? renamed : name, &destination));
    const struct body *body = destination.input && !destination.is_ifunc
                                  ? input_body_at(destination.input, destination.address)
                                  : NULL;
    uint64_t target = body ? PAIR_KEY(body->unit->header.number, body->row) : reference;
    // Functions that the linker has folded share an address, and their names tell them apart.
    bool by_name = !renamed && !body;
    for (const struct body *other = body;
         other && other <= &LAST(destination.input->bodies) && other->entry == body->entry; other++)
        if (equal(unit_symbol_in_code(other->unit, other->row), renamed ? renamed : name)) {
            target = PAIR_KEY(other->unit->header.number, other->row);
            by_name = !renamed;
        }
    target = by_name ? BY_NAME : target;
    uint64_t before = map_get(&rebinding->chosen, reference);
    TRY(before && before != target ? map_put(&rebinding->clashes, reference, true) : NULL);
    return map_put(&rebinding->chosen, reference, target);
}

static llscope_error *rebind_host(struct rebinding *rebinding) {
    struct code_input *host = rebinding->host;
    TRY(host->units.count ? code_open(rebinding->code, host) : NULL);
    if (!host->units.count || !host->procedures.file)
        return NULL;
    map_free(&rebinding->entries);
    FOR_EACH (body, host->bodies)
        TRY(map_put(&rebinding->entries, PAIR_KEY(body->unit->header.number, body->row),
                    body->entry + 1));
    FOR_EACH (number, host->units) {
        const struct unit *unit = rebinding->code->units[*number];
        FOR_ROWS (function, unit->functions)
            if (!(function->flags & FUNCTION_LOCAL))
                TRY(rebind_row(rebinding, unit, ROW_OF(function, unit->functions)));
    }
    return NULL;
}

llscope_error *code_rebind(struct program_code *code, struct map *bindings, uint64_t *unresolved) {
    SCOPED(rebinding_free) struct rebinding rebinding = {code};
    FOR_EACH (scope, code->scopes) {
        TRY(scope_index_objects(code, scope));
        FOR_EACH (host, scope->linked) {
            rebinding.scope = scope;
            rebinding.host = *host;
            TRY(rebind_host(&rebinding));
        }
    }
    FOR_MAP (entry, &rebinding.chosen) {
        bool clashes = map_get(&rebinding.clashes, entry->key);
        *unresolved += clashes && map_get(bindings, entry->key) != entry->key;
        if (clashes || entry->value != BY_NAME)
            TRY(map_put(bindings, entry->key, clashes ? entry->key : entry->value));
    }
    return NULL;
}

static llscope_error *find_replaced(struct program_code *code, struct program *program) {
    struct link_scope *scope = code->scopes.items;
    for (uint32_t function = 1; scope->definitions.count && function < program->functions.count;
         function++) {
        struct program_function *linked = &program->functions.items[function];
        struct destination destination = {0};
        if (!(program_facts(program, function)->flags & FUNCTION_WEAK) ||
            !program_has_body(program, function) ||
            map_get(&scope->hosts, linked->unit->header.number))
            continue;
        const char *name = unit_symbol_in_code(linked->unit, linked->row);
        TRY(bind_from_object(code, scope, name, &destination));
        const struct code_input *input = destination.input;
        linked->replaced = input && input->role <= INPUT_OBJECT &&
                           !code_next_named(input->procedures.file, name, NULL)->weak &&
                           !input_body_at(input, destination.address);
        linked->frame = linked->replaced ? 0 : linked->frame;
    }
    return NULL;
}

// lld also wraps a call within the object that defines the callee.
llscope_error *code_amend_program(struct program_code *code, struct program *program) {
    FOR_EACH (scope, code->scopes) {
        FOR_MAP (rename, &scope->renames) {
            const struct unit *unit = code->units[rename->key >> 32];
            uint32_t wrapper = program_find(program, (const char *)(uintptr_t)rename->value);
            if (wrapper && (unit->functions.items[(uint32_t)rename->key].flags & FUNCTION_DEFINED))
                TRY(map_put(&program->redirects, rename->key, wrapper));
        }
    }
    return find_replaced(code, program);
}
