// Reading DWARF's entries, where one may inherit attributes from another.
#pragma once

#include "bridge/dwarf.h"
#include "bridge/dwarf_constants.h"

// Only damaged debug info nests deeper. The limit keeps it from exhausting the stack.
enum { ENTRY_MAX_DEPTH = 1000 };

#define FOR_CHILDREN(child, parent)                                                                \
    for (struct bridge_die child = bridge_die_child(parent); child.entry;                          \
         child = bridge_die_sibling(child))

// Either may be NULL.
struct entry_names {
    const char *linkage, *plain;
};

struct entry_names entry_names(struct bridge_die die);
// The entry, or the first that it inherits from, that has the constant or reference.
struct bridge_die entry_holder(struct bridge_die die, unsigned attribute);

// The entry's own constant or flag, or 0.
static inline uint64_t entry_number(struct bridge_die die, unsigned attribute) {
    uint64_t number = 0;
    bridge_die_number(die, attribute, &number);
    return number;
}

// The name to show, or NULL. `symbol` is the one that covers a function that is not inlined.
const char *entry_best_name(struct entry_names names, const char *symbol);
