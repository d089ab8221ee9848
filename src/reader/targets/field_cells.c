// Units need not agree on a struct's name, since C, C++ and the IR each have a way to spell it. A
// name that one of these never uses may be any of its names, so there only the offset counts.
#include "reader/targets/field_cells.h"

struct joiner {
    struct function_flow *flow;
    struct names types;
    struct map spellings; // from a type to the kinds of field that use its name, as bits
    struct map named;     // from a type and an offset to a node, where something loads that
    struct map unnamed;   // from a kind and an offset to a node, likewise
};

static void joiner_free(struct joiner *joiner) {
    names_free(&joiner->types);
    map_free(&joiner->spellings);
    map_free(&joiner->named);
    map_free(&joiner->unnamed);
}

void field_cells_free(struct field_cells *cells) {
    FOR_EACH (rows, cells->by_unit)
        array_free(rows);
    array_free(&cells->by_unit);
}

static bool has_cell(const struct unit_field *field) {
    return field->kind >= FIELD_SLOT && field->kind <= FIELD_OF_IR;
}

static uint64_t type_of(struct joiner *joiner, const struct unit *unit,
                        const struct unit_field *field) {
    return names_intern(&joiner->types, unit_name(unit, field->type)) + 1UL;
}

static llscope_error *read_from(struct joiner *joiner, struct map *nodes, uint64_t key,
                                uint32_t reader) {
    uint64_t *node = map_slot(nodes, key);
    if (!node)
        return error_no_memory();
    *node = *node ? *node : function_flow_node(joiner->flow);
    function_flow_edge(joiner->flow, (uint32_t)*node, reader, ALL_DOUBTS);
    return NULL;
}

static llscope_error *add_loads(struct joiner *joiner, struct field_cells *cells,
                                const struct unit *unit) {
    TRY(EXTEND(cells->by_unit.items[unit->header.number], unit->fields.count));
    FOR_ROWS (row, unit->flows) {
        const struct unit_field *field = &unit->fields.items[row->field];
        struct cell *cell = field_cell(cells, unit, row->field);
        bool loads = row->kind == FLOW_LOAD || row->kind == FLOW_LOAD_NUMBER;
        uint32_t *node = loads ? &cell->loaded : &cell->stored;
        if (!has_cell(field) || *node)
            continue;
        *node = function_flow_node(joiner->flow);
        uint64_t type = type_of(joiner, unit, field);
        TRY(map_put(&joiner->spellings, type,
                    map_get(&joiner->spellings, type) | 1U << field->kind));
        if (loads && field->type)
            TRY(read_from(joiner, &joiner->named, PAIR_KEY(type, field->offset), *node));
        if (loads)
            TRY(read_from(joiner, &joiner->unnamed, PAIR_KEY(field->kind, field->offset), *node));
    }
    return NULL;
}

static void add_store(struct joiner *joiner, const struct unit *unit,
                      const struct unit_field *field, uint32_t stored) {
    uint64_t type = type_of(joiner, unit, field);
    uint64_t spellings = field->type ? map_get(&joiner->spellings, type) : 0;
    uint32_t named = (uint32_t)map_get(&joiner->named, PAIR_KEY(type, field->offset));
    function_flow_edge(joiner->flow, stored, named, ALL_DOUBTS);
    for (uint32_t kind = FIELD_SLOT; kind <= FIELD_OF_IR; kind++) {
        uint32_t unnamed = (uint32_t)map_get(&joiner->unnamed, PAIR_KEY(kind, field->offset));
        if ((kind == FIELD_SLOT) != (field->kind == FIELD_SLOT))
            continue;
        bool is_spelled = spellings >> kind & 1;
        // A field that nothing loads may be read through a struct that starts in the same way.
        if (!is_spelled || !named)
            function_flow_edge(joiner->flow, stored, unnamed,
                               is_spelled || !field->type ? 0 : ALL_DOUBTS);
    }
}

llscope_error *field_cells_make(struct field_cells *cells, const struct program *program,
                                struct function_flow *flow) {
    SCOPED(joiner_free) struct joiner joiner = {flow};
    TRY(EXTEND(cells->by_unit, program->unit_count));
    FOR_UNITS (unit, program)
        TRY(add_loads(&joiner, cells, unit));
    FOR_UNITS (unit, program) {
        FOR_ROWS (field, unit->fields) {
            uint32_t stored = field_cell(cells, unit, ROW_OF(field, unit->fields))->stored;
            if (stored)
                add_store(&joiner, unit, field, stored);
        }
    }
    return text_check(&joiner.types.text);
}
