// The events of the less usual ways to come by memory. They take the last of the runtime's ids.
#pragma once

#include "runtime/layout.h"

enum {
    EVENT_WIDEN = FIRST_SEGMENT - 2, // a heap block's address, and the size that may be used
    EVENT_BREAK,                     // the program break before and after, and the origin
};
_Static_assert(LAST_EVENT + 1 <= EVENT_WIDEN, "ids");

// As the size of an EVENT_UNMAP: the mapping that starts at the address.
enum { WHOLE_MAPPING = 0 };
