// The code and data that the recorded program had loaded: JIT objects and shared libraries.
#pragma once

#include "backtrace/image.h"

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

// The newest image wins where two have had the address.
struct located images_locate(struct images *images, uint64_t address);
// The same image, without opening its file. NULL when there is none.
struct image *images_find(const struct images *images, uint64_t address);
// A JIT function by its symbol, looking in `near` first.
struct located images_find_function(struct images *images, struct image *near, const char *symbol);
