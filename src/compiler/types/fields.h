// A type's fields, which are the members of its members, as far in as they have one meaning.
#pragma once

#include "compiler/describe/source.h"
#include "compiler/types/data_types.h"

struct field {
    uint64_t first_bit, bits;
    const struct data_type *type; // NULL where it is no one member
    bool is_bit_field, is_open;
};

struct field_list {
    ARRAY(struct field) fields; // by offset; empty for a type that has too many
    uint32_t first_row;         // in the unit
};

// Zero it, then set the first two.
struct field_lists {
    struct data_types *types;
    struct source_map *sources;
    struct map by_identity;
};

void field_lists_free(struct field_lists *lists);
// Adds the type and its fields to the unit when it is first asked for. NULL without memory.
const struct field_list *fields_of(struct field_lists *lists, const struct data_type *type);
