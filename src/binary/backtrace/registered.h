// An object that a JIT has registered with gdb: its file, with an address in each loaded section's
// header.
#pragma once

#include "binary/backtrace/images.h"

// The file is not trusted. `*image` is NULL for one of another kind.
llscope_error *images_add_registered(struct images *images, uint64_t epoch, struct slice file,
                                     struct image **image);
