// Where several of a JIT's modules define one name, finds which of them each caller was linked to.
#include "reader/write/writer.h"

struct definition {
    const struct image *image;
    uint32_t row, earlier;
};

struct definitions {
    struct names symbols;
    struct map newest; // from a symbol to 1 + its index in the list
    ARRAY(struct definition) list;
};

static void definitions_free(struct definitions *definitions) {
    names_free(&definitions->symbols);
    map_free(&definitions->newest);
    array_free(&definitions->list);
}

static const struct unit *unit_of(const struct recording *recording, const struct image *image) {
    return image && image->unit < recording->units.count ? recording->units.items[image->unit]
                                                         : NULL;
}

static llscope_error *list_definitions(const struct recording *recording,
                                       struct definitions *definitions) {
    FOR_EACH (image, recording->images.list) {
        const struct unit *unit = unit_of(recording, *image);
        for (uint32_t row = 1; unit && row < unit->functions.count; row++) {
            const struct unit_function *function = &unit->functions.items[row];
            if ((function->flags & (FUNCTION_DEFINED | FUNCTION_LOCAL | FUNCTION_WEAK)) !=
                FUNCTION_DEFINED)
                continue;
            name_id symbol = names_intern(&definitions->symbols, unit_name(unit, function->symbol));
            TRY(PUSH(definitions->list,
                     {*image, row, (uint32_t)map_get(&definitions->newest, symbol + 1UL)}));
            TRY(map_put(&definitions->newest, symbol + 1UL, definitions->list.count));
        }
    }
    return text_check(&definitions->symbols.text);
}

static bool coexist(const struct image *a, const struct image *b) {
    return (!a->removed || a->removed > b->added) && (!b->removed || b->removed > a->added);
}

// NULL when it cannot be told. The address is 0 where the linker does not say, and a stub's under
// lazy compilation.
static const struct definition *choose(const struct definitions *definitions, uint32_t newest,
                                       const struct image *caller, uint64_t address) {
    const struct definition *oldest = NULL;
    const struct definition *only = NULL;
    uint32_t alive = 0;
    for (uint32_t at = newest; at; at = definitions->list.items[at - 1].earlier) {
        const struct definition *one = &definitions->list.items[at - 1];
        if (!coexist(caller, one->image))
            continue;
        alive++;
        only = one;
        oldest = image_symbol_at(one->image, address) ? one : oldest;
        if (oldest && one->image->added < caller->added)
            break;
    }
    return oldest ? oldest : alive == 1 ? only : NULL;
}

llscope_error *find_bindings(const struct recording *recording, struct map *bindings,
                             uint64_t *unresolved) {
    SCOPED(definitions_free) struct definitions definitions = {0};
    TRY(list_definitions(recording, &definitions));
    FOR_EACH (image, recording->images.list) {
        const struct unit *unit = unit_of(recording, *image);
        for (uint32_t row = 1; unit && row < unit->functions.count; row++) {
            const char *symbol = unit_name(unit, unit->functions.items[row].symbol);
            name_id name = names_find(&definitions.symbols, symbol);
            uint32_t newest = name ? (uint32_t)map_get(&definitions.newest, name + 1UL) : 0;
            if ((unit->functions.items[row].flags & FUNCTION_DEFINED) || !newest ||
                newest > definitions.list.count || !definitions.list.items[newest - 1].earlier)
                continue;
            const struct definition *chosen =
                choose(&definitions, newest, *image, image_import(*image, symbol));
            *unresolved += !chosen;
            uint64_t reference = PAIR_KEY(unit->header.number, row);
            // Without an answer the call stays with the declaration, as one of unseen code.
            TRY(map_put(bindings, reference,
                        chosen ? PAIR_KEY(chosen->image->unit, chosen->row) : reference));
        }
    }
    return NULL;
}
