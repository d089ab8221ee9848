#include "reader/places.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void places_forget(struct places *places) {
    map_free(&places->sites);
    map_free(&places->objects);
    map_free(&places->bodies);
    map_free(&places->edges);
    while (!places->borrowers && places->owned.count)
        free(places->owned.items[--places->owned.count]);
}

void places_free(struct places *places) {
    places_forget(places);
    array_free(&places->owned);
}

static void *keep(struct places *places, const void *bytes, size_t size) {
    void *copy = malloc(size);
    if (copy && !PUSH(places->owned, copy))
        return memcpy(copy, bytes, size);
    free(copy);
    return NULL;
}

// NULL for an empty text too.
static const char *keep_text(struct places *places, const char *text) {
    return text && *text ? keep(places, text, strlen(text) + 1) : NULL;
}

static const void *remember(struct map *map, uint64_t key, const void *value) {
    return value && !map_put(map, key, KEY(value)) ? value : NULL;
}

// The text is copied, since its unit may be dropped while a host still looks at it.
static const llscope_place *keep_place(struct places *places, uint64_t key, llscope_place place) {
    size_t symbol_bytes = strlen(place.symbol) + 1;
    size_t file_bytes = strlen(place.file) + 1;
    llscope_place *kept = malloc(sizeof place + symbol_bytes + file_bytes);
    if (!kept || PUSH(places->owned, kept)) {
        free(kept);
        return NULL;
    }
    char *text = (char *)(kept + 1);
    *kept = place;
    kept->symbol = *place.symbol ? memcpy(text, place.symbol, symbol_bytes) : NULL;
    kept->file = *place.file ? memcpy(text + symbol_bytes, place.file, file_bytes) : NULL;
    return remember(&places->sites, key, kept);
}

const llscope_place *places_summed_site(struct places *places, const struct removed_sums *sums,
                                        uint32_t row) {
    const llscope_place *known = map_get_pointer(&places->sites, PAIR_KEY(row, 0));
    return known ? known
                 : keep_place(places, PAIR_KEY(row, 0),
                              (llscope_place){sizeof *known, sums_symbol(sums, row), ""});
}

const llscope_place *places_site(struct places *places, const struct unit *unit, uint32_t row) {
    const llscope_place *known = map_get_pointer(&places->sites, unit->header.site_base + row);
    if (known)
        return known;
    const struct unit_instruction *instruction =
        &unit->instructions.items[unit->sites.items[row].instruction];
    const struct unit_block *block = &unit->blocks.items[instruction->block];
    const struct unit_location *location = &unit->locations.items[instruction->location];
    llscope_place place = {sizeof place,
                           unit_name(unit, unit->functions.items[block->function].symbol),
                           unit_name(unit, unit_file_spelling(unit, location->file)),
                           location->line,
                           location->column,
                           block->index,
                           instruction->index};
    return keep_place(places, unit->header.site_base + row, place);
}

// A host knows its files as it spelled them.
static const char *spelling_of(const struct recording *recording, const char *path) {
    FOR_EACH (unit, recording->units) {
        name_id name = *unit ? names_find(&(*unit)->names, path) : 0;
        if (name)
            return unit_name(*unit, unit_file_spelling(*unit, name));
    }
    return path;
}

const llscope_origin *places_object(struct places *places, const struct recording *recording,
                                    const struct object_table *table, uint32_t id) {
    const llscope_origin *known = map_get_pointer(&places->objects, id + 1UL);
    if (known)
        return known;
    const struct object *object = &table->objects.items[id];
    llscope_origin origin = {
        sizeof origin,
        object_kind_names[object->kind],
        keep_text(places, names_get(&table->names, object->name)),
        {sizeof origin.place, keep_text(places, names_get(&table->names, object->function)),
         keep_text(places, spelling_of(recording, names_get(&table->names, object->file))),
         object->line, object->column}};
    return remember(&places->objects, id + 1UL, keep(places, &origin, sizeof origin));
}

static struct callee defined_in(const struct unit *unit, const char *symbol) {
    name_id name = unit ? names_find(&unit->names, symbol) : 0;
    uint32_t row = name ? (uint32_t)map_get(&unit->function_by_symbol, name + 1UL) : 0;
    if (!row || !(unit->functions.items[row].flags & FUNCTION_DEFINED))
        return (struct callee){.symbol = symbol};
    row = unit->functions.items[row].alias_of ? unit->functions.items[row].alias_of : row;
    return (struct callee){unit, row, unit_name(unit, unit->functions.items[row].symbol)};
}

struct callee places_callee_at(struct recording *recording, uint64_t address, uint64_t as_of) {
    struct images *images = &recording->images;
    images->as_of = as_of;
    struct located place = images_locate_callee(images, &address);
    images->as_of = 0;
    name_id import = address ? (name_id)map_get(&images->imports, address) : 0;
    uint32_t unit = place.image ? place.image->unit : 0;
    if (place.symbol && place.symbol->address == address && (unit || !import))
        return defined_in(unit < recording->units.count ? recording->units.items[unit] : NULL,
                          located_name(place));
    return (struct callee){.symbol = import ? names_get(&images->import_names, import) : NULL};
}

// The callee may have been loaded just after its caller, or have gone before it.
static struct callee linked_callee(struct recording *recording, const struct image *caller,
                                   const char *symbol) {
    uint64_t address = image_import(caller, symbol);
    struct callee first = places_callee_at(recording, address, caller->added + 1);
    struct callee last = first.unit ? first : places_callee_at(recording, address, caller->removed);
    return first.unit || (last.unit && equal(last.symbol, symbol)) ? last : (struct callee){0};
}

struct callee places_callee(struct recording *recording, struct edge_meaning meaning,
                            uint64_t target, uint64_t as_of) {
    if (!meaning.callee)
        return places_callee_at(recording, target, as_of);
    const char *symbol =
        unit_name(meaning.unit, meaning.unit->functions.items[meaning.callee].symbol);
    struct callee callee = defined_in(meaning.unit, symbol);
    for (uint32_t i = recording->images.list.count; !callee.unit && i--;) {
        const struct image *caller = recording->images.list.items[i];
        if (caller->unit == meaning.unit->header.number && image_import(caller, symbol)) {
            struct callee linked = linked_callee(recording, caller, symbol);
            callee = linked.unit ? linked : callee;
        }
    }
    // The linker did not say, or named a stub.
    for (uint32_t number = recording->units.count; !callee.unit && number--;) {
        struct callee other = defined_in(recording->units.items[number], symbol);
        if (other.unit && !(other.unit->functions.items[other.row].flags & FUNCTION_LOCAL))
            callee = other;
    }
    return callee;
}

static const char *body_of(struct places *places, struct callee callee) {
    const struct unit *unit = callee.unit;
    if (!unit || !(unit->header.flags & UNIT_HAS_TEXT))
        return NULL;
    uint64_t key = PAIR_KEY(unit->header.number, callee.row);
    if (map_get(&places->bodies, key))
        return map_get_pointer(&places->bodies, key);
    SCOPED_TEXT struct text text = {0};
    text_printf(&text, "%s {\n", unit_name(unit, unit->functions.items[callee.row].definition));
    FOR_ROWS (instruction, unit->instructions) {
        const struct unit_block *block = &unit->blocks.items[instruction->block];
        if (block->function == callee.row && !instruction->index)
            text_printf(&text, "%s:\n", unit_name(unit, block->label));
        if (block->function == callee.row)
            text_printf(&text, "  %s\n", unit_name(unit, instruction->text));
    }
    text_add(&text, "}\n");
    return text.failed ? NULL : remember(&places->bodies, key, keep_text(places, text.bytes));
}

const llscope_edge *places_edge_between(struct places *places, struct call_ends ends) {
    const struct callee *callee = &ends.callee;
    uint64_t identity[] = {KEY(ends.site), KEY(callee->unit), callee->row,
                           callee->symbol ? XXH3_64bits(callee->symbol, strlen(callee->symbol))
                                          : ends.target,
                           PAIR_KEY(callee->is_sum, ends.indirect)};
    uint64_t key = XXH3_64bits(identity, sizeof identity) | 1;
    const llscope_edge *known = map_get_pointer(&places->edges, key);
    if (known)
        return known;
    llscope_edge edge = {sizeof edge,
                         ends.site,
                         keep_text(places, callee->symbol),
                         body_of(places, *callee),
                         ends.indirect,
                         (ends.is_from_sum ? LLSCOPE_SUMMED_CALLER : 0U) |
                             (callee->is_sum ? LLSCOPE_SUMMED_CALLEE : 0U)};
    if (callee->symbol && *callee->symbol && !edge.callee)
        return NULL;
    return remember(&places->edges, key, keep(places, &edge, sizeof edge));
}

const llscope_edge *places_edge(struct places *places, struct recording *recording,
                                struct traced_edge taken) {
    struct edge_meaning meaning = recording_edge(recording, taken);
    struct call_ends ends = {meaning.site ? places_site(places, meaning.unit, meaning.site) : NULL,
                             places_callee(recording, meaning, taken.target, taken.as_of),
                             taken.target, .indirect = meaning.site && !meaning.callee};
    return meaning.site && !ends.site ? NULL : places_edge_between(places, ends);
}
