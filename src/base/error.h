// Errors: a function returns NULL for success, or an error that its caller owns.
#pragma once

#include "llscope/error.h"

#include <stdlib.h>

#define TRY(expression)                                                                            \
    do {                                                                                           \
        llscope_error *error_ = (expression);                                                      \
        if (error_)                                                                                \
            return error_;                                                                         \
    } while (0)

// Calls `release` with the variable's address when it leaves scope.
#define SCOPED(release) __attribute__((cleanup(release)))
#define SCOPED_FREE SCOPED(free_pointee)

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))

static inline void free_pointee(void *variable) {
    free(*(void **)variable);
}

__attribute__((returns_nonnull)) llscope_error *error_no_memory(void);

__attribute__((format(printf, 2, 3), returns_nonnull)) llscope_error *
error_new(llscope_error_code code, const char *format, ...);

// The message, then the meaning of errno.
__attribute__((format(printf, 1, 2), returns_nonnull)) llscope_error *
error_from_errno(const char *format, ...);

// Puts "SUBJECT: " before the message of `cause`, which it consumes. NULL stays NULL.
llscope_error *error_about(const char *subject, llscope_error *cause);

// NULL stays NULL.
llscope_error *error_copy(const llscope_error *error);
// For callbacks that cannot return an error: `*first` keeps the earliest one.
void error_keep_first(llscope_error **first, llscope_error *error);

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return error_new(LLSCOPE_ERROR_ARGUMENT, "%s: expected %s", __func__, #condition);     \
    } while (0)

// Copies a caller's options, which begin with their size, into this version's zeroed struct.
llscope_error *options_read(const void *given, void *options, size_t size);
