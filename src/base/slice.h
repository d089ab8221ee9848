#pragma once

#include <stddef.h>

// Borrowed bytes, which need not end in NUL.
struct slice {
    const char *bytes;
    size_t length;
};
