// The code and data that the recorded program had loaded: JIT objects and shared libraries.
#pragma once

#include "base/array.h"
#include "base/names.h"
#include "bridge/dwarf.h"

struct image_symbol {
    uint64_t address, size;
    name_id name;
    bool code;
    struct bridge_address in_file; // known once the image is opened
    bool weak;
};

struct image {
    uint64_t start, end, bias;
    char *path;    // NULL for a JIT object
    uint32_t unit; // the number of the unit that a JIT object was compiled from, or 0
    bool own;      // llscope's own code
    struct text bytes;
    bool opened;
    bridge_object *object;
    struct names names;
    ARRAY(struct image_symbol) symbols; // by address
};

// A zeroed set is empty.
struct images {
    ARRAY(struct image *) list;
    struct names import_names;
    struct map imports; // from an address that JIT code was linked to, to the name that it used
};

// Both take the bytes of a record that is not trusted.
llscope_error *images_add_object(struct images *images, const void *record, size_t size,
                                 const struct image **added);
llscope_error *images_add_library(struct images *images, const void *record, size_t size);
void images_free(struct images *images);

struct located {
    struct image *image;               // NULL when nothing is known to be there
    const struct image_symbol *symbol; // NULL when no symbol covers it
    struct bridge_address in_file;
};

// The newest image wins where two have had the address.
struct located images_locate(struct images *images, uint64_t address);
// The same image, without opening its file. NULL when there is none.
struct image *images_find(const struct images *images, uint64_t address);
// A JIT function by its symbol, looking in `near` first.
struct located images_find_function(struct images *images, struct image *near, const char *symbol);

static inline const char *located_name(struct located place) {
    return place.image && place.symbol ? names_get(&place.image->names, place.symbol->name) : NULL;
}
