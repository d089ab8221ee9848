// Which of the loaded functions a call or jump was bound to.
#pragma once

#include "binary/backtrace/images.h"
#include "binary/backtrace/links.h"

struct binding {
    struct located located; // without an image where that cannot be told
    struct image *ifunc;    // or: the library in which it is one of several variants
};

// `reached` is a function that is known to have run. It settles between versions of one symbol.
struct binding binding_of(struct images *images, struct image *from, struct link link,
                          struct located reached);
