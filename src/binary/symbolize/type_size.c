// LLVM has this too, but does not follow a type into the file that dwz moved it to.
#include "binary/symbolize/type_size.h"

static struct bridge_die type_of(struct bridge_die entry) {
    return bridge_die_reference(entry, DW_AT_type);
}

// A dimension whose length is not a constant counts as one, as it does for llvm-symbolizer.
static uint64_t elements_of(struct bridge_die array) {
    uint64_t elements = 1;
    FOR_CHILDREN (dimension, array) {
        uint64_t number = 0;
        if (bridge_die_number(dimension, DW_AT_count, &number))
            elements *= number;
        else if (bridge_die_number(dimension, DW_AT_upper_bound, &number))
            elements *= number - entry_number(dimension, DW_AT_lower_bound) + 1;
    }
    return elements;
}

// 0 for a type that is no pointer.
static unsigned pointers_in(struct bridge_die type) {
    unsigned dw_tag = bridge_die_tag(type);
    if (dw_tag == DW_TAG_ptr_to_member_type)
        return bridge_die_tag(type_of(type)) == DW_TAG_subroutine_type ? 2 : 1;
    return dw_tag == DW_TAG_pointer_type || dw_tag == DW_TAG_reference_type ||
           dw_tag == DW_TAG_rvalue_reference_type;
}

bool entry_type_size(struct bridge_die entry, unsigned pointer_bytes, uint64_t *bytes) {
    uint64_t count = 1;
    struct bridge_die type = type_of(entry_holder(entry, DW_AT_type));
    for (int depth = 0; type.entry && depth < ENTRY_MAX_DEPTH; depth++, type = type_of(type)) {
        uint64_t size = (uint64_t)pointers_in(type) * pointer_bytes;
        if (bridge_die_number(type, DW_AT_byte_size, &size) || size) {
            *bytes = count * size;
            return true;
        }
        count *= bridge_die_tag(type) == DW_TAG_array_type ? elements_of(type) : 1;
    }
    return false;
}
