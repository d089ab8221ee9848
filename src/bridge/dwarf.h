// LLVM's DWARF reader. All that it returns lives as long as the bridge_dwarf. What is damaged reads
// as absent.
#pragma once

#include "bridge/demangle.h"
#include "bridge/object.h"

typedef struct bridge_dwarf bridge_dwarf;
typedef struct bridge_lines bridge_lines;

// An entry of the debug info. Every function accepts the absent one, which is zeroed.
struct bridge_die {
    void *unit;
    const void *entry;
    bridge_dwarf *supplement; // what its file shares with others, where dwz has moved that out
};

typedef void (*bridge_range_callback)(void *user, struct bridge_address start, uint64_t end);

// `package` is where a .dwp file may be. The object must outlive the result.
BRIDGE_API bridge_dwarf *bridge_dwarf_create(bridge_object *object, const char *package);
BRIDGE_API void bridge_dwarf_destroy(bridge_dwarf *dwarf);

// Each compile unit and partial unit, without reading its entries.
BRIDGE_API void bridge_dwarf_units(bridge_dwarf *dwarf, void (*callback)(void *, void *unit),
                                   void *user);
BRIDGE_API struct bridge_die bridge_unit_root(void *unit, bridge_dwarf *supplement);
// False when the unit names no addresses.
BRIDGE_API bool bridge_unit_ranges(void *unit, bridge_range_callback callback, void *user);
// A skeleton's split part, where that is found, and otherwise the unit itself.
BRIDGE_API void *bridge_unit_full(void *unit);
BRIDGE_API void bridge_unit_entries(void *unit, bridge_dwarf *supplement, unsigned dw_tag,
                                    void (*callback)(void *, struct bridge_die), void *user);
// A slot of the unit's address table.
BRIDGE_API bool bridge_unit_address(void *unit, uint32_t index, struct bridge_address *address);

BRIDGE_API unsigned bridge_die_tag(struct bridge_die die);
BRIDGE_API struct bridge_die bridge_die_child(struct bridge_die die);
BRIDGE_API struct bridge_die bridge_die_sibling(struct bridge_die die);
BRIDGE_API void bridge_die_ranges(struct bridge_die die, bridge_range_callback callback,
                                  void *user);

// A constant or a flag.
BRIDGE_API bool bridge_die_number(struct bridge_die die, unsigned attribute, uint64_t *number);
BRIDGE_API bool bridge_die_address(struct bridge_die die, unsigned attribute, uint64_t *address);
BRIDGE_API const char *bridge_die_string(struct bridge_die die, unsigned attribute);
BRIDGE_API struct bridge_die bridge_die_reference(struct bridge_die die, unsigned attribute);
// The attribute's expression, or each of those in its location list.
BRIDGE_API void bridge_die_locations(struct bridge_die die, unsigned attribute,
                                     void (*callback)(void *, struct slice), void *user);

struct bridge_sequence {
    struct bridge_address start;
    uint64_t end;
    uint32_t first_row, end_row; // `end_row` is the one that marks the end
};

struct bridge_row {
    uint32_t file, line, column, discriminator;
};

// The bytes from the start of the unit's line table to the end of its section.
BRIDGE_API struct slice bridge_unit_line_bytes(void *unit);
// NULL when the unit has no line table. For a split unit, pass its skeleton.
BRIDGE_API const bridge_lines *bridge_unit_lines(void *unit);
BRIDGE_API bool bridge_lines_sequence(const bridge_lines *lines, uint32_t index,
                                      struct bridge_sequence *sequence);
BRIDGE_API uint64_t bridge_lines_address(const bridge_lines *lines, uint32_t row);
BRIDGE_API struct bridge_row bridge_lines_row(const bridge_lines *lines, uint32_t row);
// Free it with free(). NULL when the unit has no such file. `folder` is the one of the
// compile, or NULL.
BRIDGE_API char *bridge_unit_file(void *unit, uint64_t index, bool absolute, const char *folder);
