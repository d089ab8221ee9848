// Finds which function each of a JIT's modules was linked to, where the name does not say. Several
// modules may define one name, and a host may bind a name to any address, or call an address.
#include "reader/write/jit_objects.h"

struct definition {
    const struct image *image;
    uint32_t row, earlier;
};

struct binder {
    const struct recording *recording;
    struct map *bindings;
    struct names symbols;
    struct map newest; // from a symbol to 1 + its index in the list
    ARRAY(struct definition) list;
};

static void binder_free(struct binder *binder) {
    names_free(&binder->symbols);
    map_free(&binder->newest);
    array_free(&binder->list);
}

static const struct definition *definition_at(const struct binder *binder, uint32_t number) {
    return number && binder->list.items ? binder->list.items + number - 1 : NULL;
}

static const struct definition *newest_definition(const struct binder *binder, const char *symbol) {
    name_id name = names_find(&binder->symbols, symbol);
    return definition_at(binder, name ? (uint32_t)map_get(&binder->newest, name + 1UL) : 0);
}

static bool coexist(const struct binder *binder, const struct image *caller,
                    const struct image *other) {
    struct images seen = images_seen_by(binder->recording, caller);
    if (!image_is_of(&seen, other, caller->process))
        return images_process_had(&seen, other);
    return (!caller->removed || caller->removed > other->added) &&
           (!other->removed || other->removed > caller->added);
}

// The only one that was there with the caller, or NULL.
static const struct definition *choose(const struct binder *binder, const struct definition *newest,
                                       const struct image *caller) {
    const struct definition *only = NULL;
    for (const struct definition *one = newest; one; one = definition_at(binder, one->earlier)) {
        if (!coexist(binder, caller, one->image))
            continue;
        if (only)
            return NULL;
        only = one;
    }
    return only;
}

static uint64_t claim_of(const struct definition *definition) {
    return PAIR_KEY(definition->image->unit, definition->row);
}

static llscope_error *list_definition(struct binder *binder, const struct image *image,
                                      uint32_t row, const char *symbol) {
    uint64_t key = names_intern(&binder->symbols, symbol) + 1UL;
    TRY(PUSH(binder->list, {image, row, (uint32_t)map_get(&binder->newest, key)}));
    return map_put(&binder->newest, key, binder->list.count);
}

// A weak definition yields only to one that is still there.
static llscope_error *add_definition(struct binder *binder, const struct image *image,
                                     const struct unit *unit, uint32_t row) {
    const char *symbol = unit_name(unit, unit->functions.items[row].symbol);
    const struct definition *rival =
        unit->functions.items[row].flags & FUNCTION_WEAK ? newest_definition(binder, symbol) : NULL;
    uint64_t own = PAIR_KEY(image->unit, row);
    if (rival && coexist(binder, image, rival->image))
        return map_put(binder->bindings, own, claim_of(rival));
    TRY(rival ? map_put(binder->bindings, own, own) : NULL);
    return list_definition(binder, image, row, symbol);
}

// The unit over the row of the function that starts at the address, or 0.
static uint64_t claim_at(const struct binder *binder, const struct image *image, uint64_t address) {
    const struct unit *unit = unit_of_object(binder->recording, image);
    const struct image_symbol *symbol = unit ? image_symbol_at(image, address) : NULL;
    name_id name = symbol && symbol->address == address
                       ? names_find(&unit->names, names_get(&image->names, symbol->name))
                       : 0;
    uint64_t row = name ? map_get(&unit->function_by_symbol, name + 1UL) : 0;
    return row && (unit->functions.items[row].flags & FUNCTION_DEFINED) ? PAIR_KEY(image->unit, row)
                                                                        : 0;
}

static llscope_error *bind_reference(struct binder *binder, const struct image *caller,
                                     const struct unit *unit, uint32_t row, uint64_t *unresolved) {
    uint64_t reference = PAIR_KEY(caller->unit, row);
    uint64_t address = linked_address(binder->recording, caller, unit, row);
    const struct image *holder = address ? linked_image(binder->recording, caller, &address) : NULL;
    uint64_t claim = claim_at(binder, holder, address);
    if (claim)
        return map_put(binder->bindings, reference, claim);
    const struct definition *newest =
        newest_definition(binder, unit_name(unit, unit->functions.items[row].symbol));
    if (newest && holder && holder->path)
        return map_put(binder->bindings, reference, reference);
    // The linker did not say, or gave an address that is not known, such as a stub of the host's.
    if (!newest || !newest->earlier)
        return NULL;
    const struct definition *chosen = choose(binder, newest, caller);
    *unresolved += !chosen;
    // Without an answer the call stays with the declaration, as one of unseen code.
    return map_put(binder->bindings, reference, chosen ? claim_of(chosen) : reference);
}

llscope_error *find_bindings(const struct recording *recording, struct map *bindings,
                             uint64_t *unresolved) {
    SCOPED(binder_free) struct binder binder = {recording, bindings};
    FOR_OBJECT_ROWS (image, unit, row, recording)
        if (is_exported_definition(&unit->functions.items[row]))
            TRY(add_definition(&binder, *image, unit, row));
    TRY(text_check(&binder.symbols.text));
    FOR_OBJECT_ROWS (image, unit, row, recording)
        if (!(unit->functions.items[row].flags & FUNCTION_DEFINED))
            TRY(bind_reference(&binder, *image, unit, row, unresolved));
    return NULL;
}
