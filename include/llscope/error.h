/* Errors. A function that can fail returns NULL on success, or an error that the caller owns and
 * frees with llscope_error_destroy. On failure its outputs are unchanged.
 *
 * In all of llscope's headers: no function is signal-safe unless it says so, and a pointer that
 * is passed in is borrowed only for the call unless the function says otherwise. */
#ifndef LLSCOPE_ERROR_H
#define LLSCOPE_ERROR_H

#include <stddef.h>
#include <stdint.h>

#define LLSCOPE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct llscope_error llscope_error;

typedef enum llscope_error_code {
    LLSCOPE_OK = 0,
    LLSCOPE_ERROR_MEMORY = 1,      /* out of memory */
    LLSCOPE_ERROR_ARGUMENT = 2,    /* a null or wrong argument or option */
    LLSCOPE_ERROR_INPUT = 3,       /* a source, module or profile is at fault */
    LLSCOPE_ERROR_SYSTEM = 4,      /* a system call failed */
    LLSCOPE_ERROR_UNSUPPORTED = 5, /* valid, but beyond what llscope does */
    LLSCOPE_ERROR_NOT_FOUND = 6    /* nothing has that name or address */
} llscope_error_code;

/* LLSCOPE_OK for NULL. Thread-safe and signal-safe. */
LLSCOPE_API llscope_error_code llscope_error_get_code(const llscope_error *error);

/* The text belongs to the error. Thread-safe and signal-safe. */
LLSCOPE_API const char *llscope_error_message(const llscope_error *error);

/* Accepts NULL. Thread-safe. */
LLSCOPE_API void llscope_error_destroy(llscope_error *error);

#ifdef __cplusplus
}
#endif
#endif
