// Units need not agree on a struct's name, since C, C++ and the IR each have a way to spell it. A
// name that one of these never uses may be any of its names, so there only the offset counts.
#include "reader/targets/field_cells.h"

struct joiner {
    struct function_flow *flow;
    struct names types;
    struct map spellings; // from a type to the kinds of field that use its name, as bits
    struct map named;     // from a type and an offset to a node, where something loads that
    struct map unnamed;   // from a kind and an offset to a node, likewise
    struct map guessed;   // the same, for what was stored in a struct that is not known
};

static void joiner_free(struct joiner *joiner) {
    names_free(&joiner->types);
    map_free(&joiner->spellings);
    map_free(&joiner->named);
    map_free(&joiner->unnamed);
    map_free(&joiner->guessed);
}

void field_cells_free(struct field_cells *cells) {
    FOR_EACH (rows, cells->by_unit)
        array_free(rows);
    array_free(&cells->by_unit);
}

static bool has_cell(const struct unit_flow_field *field) {
    return field->kind >= FIELD_SLOT && field->kind <= FIELD_OF_IR;
}

static uint64_t type_of(struct joiner *joiner, const struct unit *unit,
                        const struct unit_flow_field *field) {
    return names_intern(&joiner->types, unit_name(unit, field->type)) + 1UL;
}

static uint32_t node_for(struct joiner *joiner, struct map *nodes, uint64_t key) {
    uint64_t *node = map_slot(nodes, key);
    joiner->flow->failed |= !node;
    if (node && !*node)
        *node = function_flow_node(joiner->flow);
    return node ? (uint32_t)*node : 0;
}

static void add_load(struct joiner *joiner, uint64_t type, const struct unit_flow_field *field,
                     struct cell *cell) {
    uint64_t place = PAIR_KEY(field->kind, field->offset);
    uint32_t named =
        field->type ? node_for(joiner, &joiner->named, PAIR_KEY(type, field->offset)) : 0;
    function_flow_edge(joiner->flow, named, cell->loaded, ALL_DOUBTS);
    function_flow_edge(joiner->flow, node_for(joiner, &joiner->unnamed, place), cell->loaded,
                       ALL_DOUBTS);
    cell->guessed = node_for(joiner, &joiner->guessed, place);
}

static llscope_error *add_cells(struct joiner *joiner, struct field_cells *cells,
                                const struct unit *unit) {
    TRY(EXTEND(cells->by_unit.items[unit->header.number], unit->flow_fields.count));
    FOR_ROWS (row, unit->flows) {
        const struct unit_flow_field *field = &unit->flow_fields.items[row->field];
        struct cell *cell = field_cell(cells, unit, row->field);
        bool loads = row->kind == FLOW_LOAD || row->kind == FLOW_LOAD_NUMBER;
        uint32_t *node = loads ? &cell->loaded : &cell->stored;
        if (!has_cell(field) || *node)
            continue;
        *node = function_flow_node(joiner->flow);
        uint64_t type = type_of(joiner, unit, field);
        TRY(map_put(&joiner->spellings, type,
                    map_get(&joiner->spellings, type) | 1U << field->kind));
        if (loads)
            add_load(joiner, type, field, cell);
    }
    return NULL;
}

static void add_store(struct joiner *joiner, const struct unit *unit,
                      const struct unit_flow_field *field, uint32_t stored) {
    uint64_t type = type_of(joiner, unit, field);
    uint64_t spellings = field->type ? map_get(&joiner->spellings, type) : 0;
    uint32_t named = (uint32_t)map_get(&joiner->named, PAIR_KEY(type, field->offset));
    function_flow_edge(joiner->flow, stored, named, ALL_DOUBTS);
    for (uint32_t kind = FIELD_SLOT; kind <= FIELD_OF_IR; kind++) {
        if ((kind == FIELD_SLOT) != (field->kind == FIELD_SLOT))
            continue;
        // A field that nothing loads may be read through a struct that starts in the same way.
        bool is_guess = kind != FIELD_SLOT && (!field->type || (spellings >> kind & 1));
        if (is_guess && named)
            continue;
        uint64_t place = PAIR_KEY(kind, field->offset);
        function_flow_edge(joiner->flow, stored,
                           (uint32_t)map_get(is_guess ? &joiner->guessed : &joiner->unnamed, place),
                           is_guess ? 0 : ALL_DOUBTS);
    }
}

void field_cells_add_guesses(const struct field_cells *cells, struct function_flow *flow) {
    FOR_EACH (rows, cells->by_unit)
        FOR_EACH (cell, *rows)
            if (!(flow->nodes.items[cell->loaded].doubts & (DOUBT_ANY | DOUBT_DATA)))
                function_flow_edge(flow, cell->guessed, cell->loaded, 0);
}

llscope_error *field_cells_make(struct field_cells *cells, const struct program *program,
                                struct function_flow *flow) {
    SCOPED(joiner_free) struct joiner joiner = {flow};
    TRY(EXTEND(cells->by_unit, program->unit_count));
    FOR_UNITS (unit, program)
        TRY(add_cells(&joiner, cells, unit));
    FOR_UNITS (unit, program) {
        FOR_ROWS (field, unit->flow_fields) {
            uint32_t stored = field_cell(cells, unit, ROW_OF(field, unit->flow_fields))->stored;
            if (stored)
                add_store(&joiner, unit, field, stored);
        }
    }
    return text_check(&joiner.types.text);
}
