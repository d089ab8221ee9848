// A program or shared library with units in it: which of their functions the linker kept, and
// whose each symbol is.
#pragma once

#include "binary/backtrace/images.h"
#include "format/parcel.h"

// Gives the unit of a parcel. Several files may have the same one. When it is new, the caller has
// passed it through unit_discard_all.
typedef llscope_error *unit_source(void *user, struct parcel parcel, struct unit **unit);

// Sees all of a file's parcels before any unit is asked for.
typedef void parcel_preview(void *user, struct slice parcels);

void unit_discard_all(struct unit *unit);

// Fills in the image's units and definitions. It has none unless it was built with llscope. Where
// `source` refuses a unit, the others are filled in before that error is returned.
llscope_error *linked_read(struct image *image, parcel_preview *preview, unit_source *source,
                           void *user);

// The symbol at an address of a library may be an alias of the name that a unit used, or one of an
// ifunc's variants. Where this process has the same library, this notes what the names lead to.
llscope_error *linked_name_imports(struct images *images, struct unit *const *units, size_t count);

// Whether the C library or the compiler links the function into every program.
bool is_start_up_code(const char *symbol);
