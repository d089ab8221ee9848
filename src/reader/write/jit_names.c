// What a JIT's objects add to the names and premises of their units' functions.
#include "reader/write/jit_objects.h"

#define LAZY_COMPILING "the lazy JIT has compiled the function before it is called"

void jit_names_free(struct jit_names *names) {
    map_free(&names->key_claims);
    map_free(&names->by_row);
    names_free(&names->symbols);
    array_free(&names->behind_stubs);
}

// A name that several modules define is the id of the only one that is not removed, or of none.
static llscope_error *settle_keys(const struct recording *recording, const struct map *bindings,
                                  struct jit_names *names) {
    SCOPED_MAP struct map counts = {0}; // by symbol: all its definitions, over the live ones
    for (int settles = false; settles <= true; settles++) {
        FOR_OBJECT_ROWS (image, unit, row, recording) {
            uint64_t own = PAIR_KEY((*image)->unit, row);
            const struct unit_function *function = &unit->functions.items[row];
            if (!is_exported_definition(function) ||
                (map_get(bindings, own) && map_get(bindings, own) != own))
                continue;
            uint64_t key = names_intern(&names->symbols, unit_name(unit, function->symbol)) + 1UL;
            uint64_t count = map_get(&counts, key);
            if (!settles)
                TRY(map_add(&counts, key, PAIR_KEY(1, !(*image)->removed)));
            else if (count >> 32 > 1)
                TRY(map_put(&names->key_claims, own,
                            (uint32_t)count == 1 && !(*image)->removed ? KEY_PLAIN
                                                                       : KEY_QUALIFIED));
        }
    }
    return NULL;
}

// From a symbol that no object defines to a unit over a row that declares it.
static llscope_error *list_declarations(const struct recording *recording,
                                        const struct map *bindings, struct names *symbols,
                                        struct map *declarations) {
    SCOPED_MAP struct map defined = {0};
    FOR_OBJECT_ROWS (image, unit, row, recording) {
        const struct unit_function *function = &unit->functions.items[row];
        uint64_t key = names_intern(symbols, unit_name(unit, function->symbol)) + 1UL;
        uint64_t own = PAIR_KEY((*image)->unit, row);
        if (is_exported_definition(function))
            TRY(map_put(&defined, key, true));
        if (map_get(&defined, key))
            map_remove(declarations, key);
        else if (!(function->flags & FUNCTION_DEFINED) && !map_get(bindings, own) &&
                 !map_get(declarations, key))
            TRY(map_put(declarations, key, own));
    }
    return NULL;
}

// A call of the host's code by its address is one of the function that has that name, if any has.
static llscope_error *name_addresses(const struct recording *recording, struct map *bindings,
                                     struct jit_names *names) {
    SCOPED_MAP struct map declarations = {0};
    bool are_listed = false;
    FOR_OBJECT_ROWS (image, unit, row, recording) {
        uint64_t own = PAIR_KEY((*image)->unit, row);
        if (!(unit->functions.items[row].flags & FUNCTION_AT_ADDRESS) || map_get(bindings, own))
            continue;
        TRY(are_listed ? NULL
                       : list_declarations(recording, bindings, &names->symbols, &declarations));
        are_listed = true;
        uint64_t address = linked_address(recording, *image, unit, row);
        struct image *holder = linked_image(recording, *image, &address);
        char room[ADDRESS_NAME_BYTES];
        name_id name =
            names_intern(&names->symbols, name_of_address(&recording->images,
                                                          holder ? image_locate(holder, address)
                                                                 : (struct located){0},
                                                          address, room));
        uint64_t declaration = map_get(&declarations, name + 1UL);
        if (declaration && declaration != own) {
            TRY(map_put(bindings, own, declaration));
            continue;
        }
        // Another process may have the same function at another address.
        TRY(map_put(&declarations, name + 1UL, own));
        TRY(map_put(bindings, own, own));
        TRY(map_put(&names->by_row, own, name));
    }
    return NULL;
}

static llscope_error *list_stubs(const struct recording *recording, struct jit_names *names) {
    FOR_EACH (stub, recording->images.stubs) {
        const struct unit *unit = unit_of_object(recording, stub->image);
        name_id name =
            unit ? names_find(&unit->names, names_get(&stub->image->names, stub->name)) : 0;
        uint64_t row = name ? map_get(&unit->function_by_symbol, name + 1UL) : 0;
        TRY(row ? PUSH(names->behind_stubs, PAIR_KEY(stub->image->unit, row)) : NULL);
    }
    return NULL;
}

llscope_error *find_jit_names(const struct recording *recording, struct map *bindings,
                              struct jit_names *names) {
    TRY(settle_keys(recording, bindings, names));
    TRY(name_addresses(recording, bindings, names));
    TRY(list_stubs(recording, names));
    return text_check(&names->symbols.text);
}

// The first call compiles it, on the caller's stack.
void write_stub_premises(struct writer *writer) {
    FOR_EACH (row, writer->jit_names.behind_stubs)
        DB_RUN(writer->db, "INSERT INTO premises (function, text) VALUES (?, ?)",
               INT(program_function_of(&writer->program, writer->program.units[*row >> 32],
                                       (uint32_t)*row)),
               TEXT(LAZY_COMPILING));
}

const char *name_of_address(const struct images *images, struct located found, uint64_t address,
                            char room[ADDRESS_NAME_BYTES]) {
    name_id import = address ? (name_id)map_get(&images->imports, address) : 0;
    if (import)
        return names_get(&images->import_names, import);
    if (found.symbol && found.symbol->address == address)
        return located_name(found);
    const char *file = found.image && found.image->path ? strrchr(found.image->path, '/') : NULL;
    snprintf(room, ADDRESS_NAME_BYTES, "%s%s0x%lx", file ? file + 1 : "", file ? "+" : "",
             file ? found.in_file.value : address);
    return room;
}
