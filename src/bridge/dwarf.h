// Symbols and debug info of one object file. An address is a section and an offset in a
// relocatable object, and an address with BRIDGE_ANY_SECTION in a linked one.
#pragma once

#include "bridge/api.h"

#define BRIDGE_ANY_SECTION UINT64_MAX

typedef struct bridge_object bridge_object;

struct bridge_address {
    uint64_t section, value;
};

struct bridge_symbol {
    struct bridge_string name; // lives as long as the object
    struct bridge_address address;
    uint64_t size;
    bool code, local, weak;
};

struct bridge_source_frame {
    const char *function, *file; // empty when unknown
    uint32_t line, column;
};

// A call that the debug info lists within a function.
struct bridge_call_site {
    const char *callee; // NULL for a call through a pointer
    // Where the call returns to. DWARF 5 gives a tail call's own address instead.
    uint64_t address;
    bool tail, address_is_return;
};

// NULL when it is no object file. The bytes must outlive the object.
BRIDGE_API bridge_object *bridge_object_from_bytes(struct bridge_string bytes);
BRIDGE_API bridge_object *bridge_object_from_file(const char *path);
BRIDGE_API void bridge_object_destroy(bridge_object *object);

BRIDGE_API void bridge_object_symbols(bridge_object *object,
                                      void (*callback)(void *, const struct bridge_symbol *),
                                      void *user);

// Innermost first; the last is the function that holds the address.
BRIDGE_API void bridge_object_frames(bridge_object *object, struct bridge_address address,
                                     void (*callback)(void *, const struct bridge_source_frame *),
                                     void *user);

// Lists the calls of the function that holds the address. Returns whether the debug info claims
// to list them all.
BRIDGE_API bool bridge_object_calls(bridge_object *object, struct bridge_address address,
                                    void (*callback)(void *, const struct bridge_call_site *),
                                    void *user);

struct bridge_relocation {
    uint64_t offset;
    struct bridge_address target;
    bool addend_in_place;
};

struct bridge_section {
    struct bridge_string name, bytes;
    const struct bridge_relocation *relocations;
    size_t relocation_count;
};

struct bridge_binary_reader {
    void *user;
    // A new object starts: the file itself, or an archive's member.
    void (*object)(void *user, bridge_object *object, struct bridge_string member,
                   unsigned pointer_bytes, bool little_endian);
    void (*section)(void *user, const struct bridge_section *section);
};

// Visits the sections with one of the two names. False when it is no ELF file or archive of them.
BRIDGE_API bool bridge_read_binary(struct bridge_string bytes, const char *const names[2],
                                   struct bridge_binary_reader reader);

// As llvm-cxxfilt prints it. Free it with free(); NULL when out of memory.
BRIDGE_API char *bridge_demangle(const char *symbol);
