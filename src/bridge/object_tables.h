// An ELF file's tables of symbols and relocations, entry for entry, as a linker or loader reads
// them.
#pragma once

#include "bridge/object.h"

// The names have a NUL after them. The numbers are ELF's.
struct bridge_table_symbol {
    const char *name, *version;
    uint64_t value, size;
    uint32_t index, section; // `section` is 0 for a symbol that lies in none
    uint8_t type, binding, visibility;
    bool undefined, old_version;
};

BRIDGE_API void bridge_object_table_symbols(bridge_object *object, bool dynamic,
                                            void (*callback)(void *,
                                                             const struct bridge_table_symbol *),
                                            void *user);

struct bridge_table_relocation {
    uint64_t offset;
    int64_t addend;
    uint32_t type, symbol;
    uint32_t section; // that it applies to, in an object
    bool lacks_addend;
};

// An object's relocations, or of a linked file those that the loader applies.
BRIDGE_API void
bridge_object_table_relocations(bridge_object *object,
                                void (*callback)(void *, const struct bridge_table_relocation *),
                                void *user);

// Calls back with each member, which the callback owns. It is NULL for one that is no ELF file.
// False when the file is no archive, or a damaged one.
BRIDGE_API bool bridge_archive_members(const char *path,
                                       void (*callback)(void *, struct slice name, bridge_object *),
                                       void *user);
