// The values that options take.
#pragma once

#include "base/error.h"

#include <stdint.h>

#define USAGE(...) error_new(LLSCOPE_ERROR_ARGUMENT, __VA_ARGS__)

struct flag_name {
    const char *name;
    uint32_t flag;
};

llscope_error *parse_size(const char *text, uint64_t *size);
llscope_error *parse_positive(const char *text, uint64_t *size);
llscope_error *parse_small(const char *text, uint32_t *number);
llscope_error *parse_time(const char *text, uint64_t *nanoseconds);
// A list with commas, which may end in one. A null name ends `names`.
llscope_error *parse_flags(const char *list, const struct flag_name *names, uint32_t *flags);
