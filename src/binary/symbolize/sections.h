// The sections of one ELF file.
#pragma once

#include "base/array.h"
#include "bridge/object.h"

// In the order of their indexes.
typedef ARRAY(struct bridge_section_header) section_list;

llscope_error *sections_read(bridge_object *object, section_list *sections);
// NULL when there is none, or it has no contents in this file.
const struct bridge_section_header *sections_named(const section_list *sections, const char *name);
// The first loaded section that holds the address and has all of the flags, or NULL.
const struct bridge_section_header *sections_at(const section_list *sections, uint64_t address,
                                                uint64_t flags);
bool section_name_starts_with(const struct bridge_section_header *section, const char *prefix);

// One number for an address, which keeps a relocatable object's sections apart.
static inline uint64_t address_key(struct bridge_address address) {
    return address.section == BRIDGE_ANY_SECTION ? address.value
                                                 : ((address.section + 1) << 40) + address.value;
}
