// The symbols, sections and relocations of one ELF file. Outside the runtime, every ELF file is
// read through this. An address is a section and an offset in a relocatable object, and an address
// with BRIDGE_ANY_SECTION in a linked one.
#pragma once

#include "bridge/api.h"

#define BRIDGE_ANY_SECTION UINT64_MAX

typedef struct bridge_object bridge_object;

struct bridge_address {
    uint64_t section, value;
};

// NULL when it is no ELF file, or a damaged one. Unless they are copied, the bytes must outlive it.
BRIDGE_API bridge_object *bridge_object_from_bytes(struct slice bytes);
BRIDGE_API bridge_object *bridge_object_from_copy(struct slice bytes);
BRIDGE_API bridge_object *bridge_object_from_file(const char *path);
BRIDGE_API void bridge_object_destroy(bridge_object *object);

// Strings and bytes from here on live as long as the object.
struct bridge_object_facts {
    struct slice bytes;
    unsigned machine, pointer_bytes;
    bool little_endian, relocatable;
    struct slice path; // a NUL follows it; empty for one that came from bytes
    unsigned type, flags;
    uint64_t entry;
};

BRIDGE_API struct bridge_object_facts bridge_object_describe(bridge_object *object);
// Of the whole file, as .gnu_debuglink has it.
BRIDGE_API uint32_t bridge_object_crc32(bridge_object *object);

struct bridge_symbol {
    struct slice name; // a NUL follows it, as one does `source`
    struct bridge_address address;
    uint64_t size;
    bool code, local, weak, dynamic;
    uint8_t type;
    uint64_t section_flags;
    struct slice source;    // the name of the last STT_FILE before it
    uint32_t source_number; // how many of those there have been
};

// Those defined in a section: the static table's, then the dynamic table's.
BRIDGE_API void bridge_object_symbols(bridge_object *object,
                                      void (*callback)(void *, const struct bridge_symbol *),
                                      void *user);

// Those in no section, but for STT_FILE.
BRIDGE_API void
bridge_object_absolute_symbols(bridge_object *object,
                               void (*callback)(void *, const struct bridge_symbol *), void *user);

struct bridge_section_header {
    struct slice name, bytes; // a NUL follows the name
    uint64_t index, address, size, flags;
    uint32_t type;
    uint64_t header_offset; // in the file
    uint32_t link, info;
};

BRIDGE_API void
bridge_object_sections(bridge_object *object,
                       void (*callback)(void *, const struct bridge_section_header *), void *user);

struct bridge_relocation {
    uint64_t offset;
    struct bridge_address target;
    bool implicit_addend;
    uint32_t type;
    struct slice symbol; // empty for a section's; a NUL follows it
};

// Those that apply to a section, or with BRIDGE_ANY_SECTION those that the loader applies.
BRIDGE_API void
bridge_object_relocations(bridge_object *object, uint64_t of_section,
                          void (*callback)(void *, const struct bridge_relocation *), void *user);
