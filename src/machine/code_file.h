// One ELF file as its code sees it: memory, symbols, and what the linker or loader will fill in.
//
// Each file has addresses of its own. A linked file keeps those that it was linked at, and an
// object's sections are laid end to end. Whatever is bound by name, later and perhaps to another
// file, is an *import*, and has an address beyond the sections. So a file's code can be followed
// without knowing what it is linked with.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/names.h"
#include "bridge/object.h"
#include "machine/instruction_set.h"

struct code_section {
    uint64_t address, size;
    const char *name;
    struct slice bytes; // empty for one of zeros
    uint64_t flags;
    uint32_t type, link;
    uint32_t first_fixup, fixup_count;
};

enum symbol_kind { SYMBOL_LABEL, SYMBOL_FUNCTION, SYMBOL_IFUNC, SYMBOL_VARIABLE };

struct code_symbol {
    uint64_t address; // a code address, for code
    uint64_t size;
    const char *name;
    const char *version; // "" for none
    uint32_t source;     // of a local: how many STT_FILE symbols come before it
    uint8_t kind;
    bool local, weak;
    bool exported;    // the loader can bind to it
    bool old_version; // only if the version is asked for
};

enum import_kind {
    IMPORT_SYMBOL,
    IMPORT_IFUNC, // what the resolver at `address` returns
    IMPORT_SLOT,  // in an object, a slot in the GOT that holds `address`
};

// Slots lie apart, so that a field of an imported variable is not taken for one.
enum { IMPORT_SPACING = 16, MOST_IMPORTS = 1 << 22, FIRST_SLOT = IMPORT_SPACING * MOST_IMPORTS };

struct code_import {
    const char *name, *version;
    uint64_t address; // for a symbol: the file's own definition, if `defined`
    uint8_t kind;
    bool defined, weak;
    bool lazy; // the loader may bind it only when it is first called
};

struct address_range {
    uint64_t start, end;
};

struct code_file {
    bridge_object *object;
    char *name;                        // its path, with an archive's member in parentheses
    const struct instruction_set *set; // NULL when there is no decoder for it
    uint8_t word_bytes;
    bool relocatable, big_endian;
    bool has_probes; // llscope's own, whose calls into the runtime are to be left out
    bool fixed;      // it runs at the addresses that it was linked at
    bool has_symbol_table;
    uint32_t flags;   // ELF's
    uint32_t variant; // see the set's read_variant
    uint64_t entry;
    ARRAY(struct code_section) sections; // by index. Those that are not loaded have no address
    index_array loaded;                  // those that are, by address
    ARRAY(struct fixup) fixups;          // by section, then address
    ARRAY(struct code_symbol) symbols;   // by address; the best name comes first
    ARRAY(struct address_range) data;    // what mapping symbols mark as data among code, in order
    ARRAY(struct code_import) imports;
    uint64_t first_import; // its address
    struct map functions;  // from 1 + a code address to 1 + an index in the symbols
    struct map by_name;    // see code_next_named
    index_array same_name;
    struct unwind_tables *unwind_tables; // read when they are first needed
};

// Takes the object, even when it fails.
llscope_error *code_file_open(bridge_object *object, const char *name, struct code_file **file);
void code_file_destroy(struct code_file *file);

// These yield NULL where there is none.
const struct code_section *code_section_at(const struct code_file *file, uint64_t address);
const struct code_section *code_section_named(const struct code_file *file, const char *name);
const struct code_import *code_import_at(const struct code_file *file, uint64_t address);
// The function, or global label of code, that starts at this code address.
const struct code_symbol *code_function_at(const struct code_file *file, uint64_t code_address);
// The function or variable whose size covers the address.
const struct code_symbol *code_symbol_around(const struct code_file *file, uint64_t address);
// Each definition of the name in turn. Start with NULL.
const struct code_symbol *code_next_named(const struct code_file *file, const char *name,
                                          const struct code_symbol *previous);

bool code_is_instruction(const struct code_file *file, uint64_t code_address);

// The fixups of a section that apply to `size` bytes from `address`, which is an offset in a
// section that is not loaded.
const struct fixup *code_fixups(const struct code_file *file, const struct code_section *section,
                                uint64_t address, uint64_t size, uint32_t *count);

struct code_word {
    uint64_t value; // extended with zeros
    bool placed;    // as for an operand
};

// What the section holds there once it is linked and loaded. False when that is not known.
bool code_read_section(const struct code_file *file, const struct code_section *section,
                       uint64_t address, unsigned bytes, struct code_word *word);
// The same, for memory that the program cannot change.
bool code_read_constant(const struct code_file *file, uint64_t address, unsigned bytes,
                        struct code_word *word);

static inline uint64_t code_address_mask(const struct code_file *file) {
    return file->word_bytes == 8 ? UINT64_MAX : UINT32_MAX;
}

static inline uint64_t without_mode(const struct code_file *file, uint64_t code_address) {
    return code_address & ~(uint64_t)(file->set ? file->set->mode_mask : 0);
}

static inline uint64_t without_code_mode(const struct code_file *file,
                                         const struct code_symbol *symbol) {
    return symbol->kind == SYMBOL_VARIABLE ? symbol->address : without_mode(file, symbol->address);
}

// Whether anything here reads the section. Most debug info is of no use.
static inline bool code_section_matters(const struct code_section *section) {
    return !starts_with(section->name, ".debug") || equal(section->name, ".debug_frame");
}

// The key of a name in `by_name`.
uint64_t code_name_key(const char *name);
