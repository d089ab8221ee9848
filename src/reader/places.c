#include "reader/places.h"

void places_free(struct places *places) {
    FOR_EACH (item, places->owned)
        free(*item);
    array_free(&places->owned);
    array_free(&places->edges);
    edge_table_free(&places->edge_ids);
    map_free(&places->sites);
    map_free(&places->objects);
    map_free(&places->bodies);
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

// A unit's names do not move once it is the reader's.
static const char *name_or_null(const struct unit *unit, name_id name) {
    return name ? unit_name(unit, name) : NULL;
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
                           name_or_null(unit, unit->functions.items[block->function].symbol),
                           name_or_null(unit, unit_file_spelling(unit, location->file)),
                           location->line,
                           location->column,
                           block->index,
                           instruction->index};
    return remember(&places->sites, unit->header.site_base + row,
                    keep(places, &place, sizeof place));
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

static struct callee callee_at(struct recording *recording, uint64_t address, uint64_t as_of) {
    struct images *images = &recording->images;
    images->as_of = as_of;
    struct located place = images_locate(images, address);
    images->as_of = 0;
    name_id import = address ? (name_id)map_get(&images->imports, address) : 0;
    uint32_t unit = place.image ? place.image->unit : 0;
    if (place.symbol && place.symbol->address == address && (unit || !import))
        return defined_in(unit < recording->units.count ? recording->units.items[unit] : NULL,
                          located_name(place));
    return (struct callee){.symbol = import ? names_get(&images->import_names, import) : NULL};
}

struct callee places_callee(struct recording *recording, struct traced_edge edge) {
    struct edge_meaning meaning = recording_edge(recording, edge);
    if (!meaning.callee)
        return callee_at(recording, edge.target, edge.as_of);
    const char *symbol =
        unit_name(meaning.unit, meaning.unit->functions.items[meaning.callee].symbol);
    struct callee callee = defined_in(meaning.unit, symbol);
    for (uint32_t i = recording->images.list.count; !callee.unit && i--;) {
        const struct image *caller = recording->images.list.items[i];
        if (caller->unit == meaning.unit->header.number && image_import(caller, symbol)) {
            struct callee linked =
                callee_at(recording, image_import(caller, symbol), caller->removed);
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

const llscope_edge *places_edge(struct places *places, struct recording *recording,
                                struct traced_edge taken) {
    uint32_t id = edge_table_find(&places->edge_ids, taken);
    if (!id || EXTEND(places->edges, id + 1UL))
        return NULL;
    if (places->edges.items[id])
        return places->edges.items[id];
    struct edge_meaning meaning = recording_edge(recording, taken);
    struct callee callee = places_callee(recording, taken);
    llscope_edge edge = {
        sizeof edge, meaning.site ? places_site(places, meaning.unit, meaning.site) : NULL,
        keep_text(places, callee.symbol), body_of(places, callee), meaning.site && !meaning.callee};
    if (meaning.site && !edge.site)
        return NULL;
    return places->edges.items[id] = keep(places, &edge, sizeof edge);
}
