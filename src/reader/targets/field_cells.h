// A node for each struct field and vtable slot of the program, whichever object it is in.
#pragma once

#include "format/unit/program.h"
#include "reader/targets/function_flow.h"

struct cell {
    uint32_t stored, loaded; // nodes
    uint32_t guessed;        // the node for what only the offset suggests that a load may get
};

struct field_cells {
    ARRAY(ARRAY(struct cell)) by_unit; // then by the row of the field
};

// Joins what is stored in each field to all the fields that may be the same one.
llscope_error *field_cells_make(struct field_cells *cells, const struct program *program,
                                struct function_flow *flow);
// Once the flow is solved, offers the guesses to the fields that may be function pointers. In
// fields of data they would only spread to everything.
void field_cells_add_guesses(const struct field_cells *cells, struct function_flow *flow);
void field_cells_free(struct field_cells *cells);

static inline struct cell *field_cell(const struct field_cells *cells, const struct unit *unit,
                                      uint32_t field) {
    return &cells->by_unit.items[unit->header.number].items[field];
}
