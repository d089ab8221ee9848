// One JIT object or shared library, as it was loaded.
#pragma once

#include "base/array.h"
#include "base/names.h"
#include "binary/symbolize/debug_info.h"
#include "format/arena/layout.h"

struct image_symbol {
    uint64_t address, size;
    name_id name;
    bool code;
    struct bridge_address in_file; // known once the image is opened
    bool weak;
    bool exported, ifunc, local; // the first two only in a library
    uint32_t source;             // of a local: the number of its source in the table, if it has one
    uint32_t unit;               // in a file that was built with llscope
};

struct image {
    uint64_t start, end, bias;
    char *path;              // NULL for a JIT object
    uint32_t unit;           // the number of the unit that a JIT object was compiled from, or 0
    uint64_t added, removed; // the epochs at which it came and went; `removed` is 0 while it lives
    uint32_t process;        // that loaded a JIT object; its later children have it too
    bool registered;         // it is only known from gdb's JIT interface
    bool own;                // llscope's own code
    bool exact_frames;       // compiled without sibling calls
    uint64_t answer;         // as in a registered_record, or 0
    name_id source;          // what a registered object was compiled from, if it says
    struct text bytes;
    bool opened;
    bridge_object *object;
    section_list sections;         // of a library, once it is opened
    struct debug_info *debug_info; // see image_debug_info
    struct routines *routines;     // the functions whose machine code has been read
    struct names names;
    ARRAY(struct image_symbol) symbols; // by address

    // The rest is for a recorded command's files.
    struct file_identity file;
    bool executable, has_symbol_table;
    index_array units;
    struct map definitions; // from 1 + a name to its unit, over a function's row
};

#define DEFINITION_EXPORTED (1ULL << 63)

struct located {
    struct image *image;               // NULL when nothing is known to be there
    const struct image_symbol *symbol; // NULL when no symbol covers it
    struct bridge_address in_file;
};

void image_destroy(struct image *image);
// Frees what was read from a JIT object, which can be read again.
void image_close(struct image *image);
void image_sort_symbols(struct image *image);
// NULL when none covers the address. A library has symbols only once something was located in it.
const struct image_symbol *image_symbol_at(const struct image *image, uint64_t address);
// In a JIT object, a symbol must cover the address.
struct located image_locate(struct image *image, uint64_t address);
// The bytes of a library from there to the end of their section, or none.
struct slice located_bytes(struct located located);
// In a JIT object alone.
struct located image_find_function(struct image *image, const char *symbol);
// Reads the file into `bytes` if it has the section, since a build may soon replace it.
llscope_error *image_keep_if(struct image *image, const char *section);
// Its file, for the caller alone. NULL when it cannot be read, or has changed.
bridge_object *image_open_object(const struct image *image);
// Reads the symbols, once.
void image_open(struct image *image);
// Where an address in the file was loaded. False when no symbol of a JIT object covers it.
bool image_address_of(const struct image *image, struct bridge_address in_file, uint64_t *address);
// It is read at the first call. NULL when the file cannot be read, or memory ran out.
struct debug_info *image_debug_info(struct image *image);

static inline const char *image_source_name(const struct image *image) {
    return image->source ? names_get(&image->names, image->source) : "<jit>";
}

// Tells a function from those of the same name in other JIT objects.
static inline uint64_t image_function_key(const struct image *image, const char *symbol) {
    return KEY(image) * 0x9e3779b97f4a7c15 + names_find(&image->names, symbol);
}

static inline uint32_t located_unit(struct located located) {
    return !located.image                          ? 0
           : located.symbol && located.image->path ? located.symbol->unit
                                                   : located.image->unit;
}

// As image_function_key, in a JIT object without a unit. Otherwise 0.
static inline uint64_t located_jit_function(struct located located) {
    return located.symbol && !located.image->path && !located.image->unit
               ? image_function_key(located.image,
                                    names_get(&located.image->names, located.symbol->name))
               : 0;
}

static inline const char *located_name(struct located located) {
    return located.image && located.symbol ? names_get(&located.image->names, located.symbol->name)
                                           : NULL;
}
