// The code and data that the recorded program had loaded: JIT objects and shared libraries.
#pragma once

#include "binary/backtrace/image.h"

// Where a lazy JIT sends the calls of one of an object's functions.
struct image_stub {
    struct image *image; // NULL once that is forgotten
    uint64_t target;
    name_id name;
    uint32_t earlier; // 1 + the index of the last stub that had the address
};

// A zeroed set is empty.
struct images {
    ARRAY(struct image *) list; // oldest first
    struct map granules;        // for each range of addresses, a list of the JIT objects in it
    ARRAY(struct image *) libraries;
    uint64_t as_of; // 1 + the epoch that look-ups are about; 0: the latest that had the address
    // With these two, look-ups find only that process's JIT objects, and bind only to its
    // libraries.
    const struct processes *processes;
    uint32_t process;
    struct names import_names;
    struct map imports; // from an address that JIT code was linked to, to the name that it used
    ARRAY(struct image_stub) stubs;
    struct map newest_stubs; // from an address to 1 + an index
};

// Both take the bytes of a record that is not trusted.
llscope_error *images_add_object(struct images *images, const void *record, size_t size,
                                 struct image **added);
llscope_error *images_add_library(struct images *images, const void *record, size_t size);
llscope_error *images_add_file(struct images *images, struct library_record header,
                               const char *path, struct image **image);
// The steps of adding a JIT object: the image is made, is given its symbols, and is then indexed.
llscope_error *images_begin_object(struct images *images, uint64_t epoch, struct slice bytes,
                                   struct image **image);
llscope_error *image_add_symbol(struct image *image, struct slice name, uint64_t address,
                                uint64_t size, bool is_code);
llscope_error *images_end_object(struct images *images, struct image *image);
// Frees a JIT object.
void images_forget(struct images *images, struct image *image);
void images_free(struct images *images);

struct located images_locate(struct images *images, uint64_t address);
// The same image, without opening its file. NULL when there is none.
struct image *images_find(const struct images *images, uint64_t address);
// The same for an address that is called. That of a lazy JIT's stub becomes its function's.
struct image *images_find_callee(const struct images *images, uint64_t *address);
struct located images_locate_callee(struct images *images, uint64_t *address);
// As images_find, among the JIT objects but one.
struct image *images_find_other(const struct images *images, const struct image *except,
                                uint64_t address);
// Whether what becomes of a JIT object holds for a process. Only a command's are told apart.
static inline bool image_is_of(const struct images *images, const struct image *image,
                               uint32_t process) {
    return !images->processes || image->process == process;
}
// Whether the process that look-ups are about has ever had the JIT object.
bool images_process_had(const struct images *images, const struct image *image);
// What a JIT object's external symbol was linked to; 0 when that is not known.
uint64_t image_import(const struct image *image, const char *symbol);
