#pragma once

#include "base/error.h"

#include <zstd.h>
#include <zstd_errors.h>

// A zstd frame of exactly `size` bytes. Any other gets the error that `damaged` makes.
static inline llscope_error *decompress(void *bytes, size_t size, const void *packed,
                                        size_t packed_size, llscope_error *(*damaged)(void)) {
    size_t got = ZSTD_decompress(bytes, size, packed, packed_size);
    if (ZSTD_getErrorCode(got) == ZSTD_error_memory_allocation)
        return error_no_memory();
    return got == size ? NULL : damaged();
}
