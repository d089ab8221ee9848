// A type's fields, which are the members of its members, as far in as the arrays. The members of a
// union overlap. Code does not tell apart those of one size and kind, so they are one field.
#pragma once

#include "compiler/describe/source.h"
#include "compiler/types/data_types.h"

struct field {
    uint64_t first_bit, bits;
    const struct data_type *type; // NULL where it is no one member
    name_id name, declared;
    bool is_bit_field, is_open, is_in_union;
};

struct field_list {
    ARRAY(struct field) fields; // empty for a type that has too many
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
