// The code and data that the recorded program had loaded: JIT objects and shared libraries.
#pragma once

#include "binary/backtrace/image.h"

// A zeroed set is empty.
struct images {
    ARRAY(struct image *) list; // oldest first
    struct map granules;        // for each range of addresses, a list of the JIT objects in it
    ARRAY(struct image *) libraries;
    uint64_t as_of; // 1 + the epoch that look-ups are about; 0: the latest that had the address
    const struct processes *processes; // with these two, only that process's libraries are bound to
    uint32_t process;
    struct names import_names;
    struct map imports; // from an address that JIT code was linked to, to the name that it used
};

// Both take the bytes of a record that is not trusted.
llscope_error *images_add_object(struct images *images, const void *record, size_t size,
                                 struct image **added);
llscope_error *images_add_library(struct images *images, const void *record, size_t size);
llscope_error *images_add_file(struct images *images, struct library_record header,
                               const char *path, struct image **image);
// Frees a JIT object.
void images_forget(struct images *images, struct image *image);
void images_free(struct images *images);

struct located images_locate(struct images *images, uint64_t address);
// The same image, without opening its file. NULL when there is none.
struct image *images_find(const struct images *images, uint64_t address);
// What a JIT object's external symbol was linked to; 0 when that is not known.
uint64_t image_import(const struct image *image, const char *symbol);
