#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct llscope_error {
    llscope_error_code code;
    char *message;
    bool is_static;
};

static llscope_error no_memory = {LLSCOPE_ERROR_MEMORY, "out of memory", true};

llscope_error *error_no_memory(void) {
    return &no_memory;
}

llscope_error *error_new(llscope_error_code code, const char *format, ...) {
    llscope_error *error = calloc(1, sizeof *error);
    if (!error)
        return &no_memory;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&error->message, format, arguments);
    va_end(arguments);
    if (length < 0) {
        free(error);
        return &no_memory;
    }
    while (length > 0 && error->message[length - 1] == '\n')
        error->message[--length] = '\0';
    error->code = code;
    return error;
}

void llscope_error_destroy(llscope_error *error) {
    if (!error || error->is_static)
        return;
    free(error->message);
    free(error);
}

llscope_error *error_from_errno(const char *format, ...) {
    const char *cause = strerrordesc_np(errno);
    llscope_error_code code = errno == ENOMEM ? LLSCOPE_ERROR_MEMORY : LLSCOPE_ERROR_SYSTEM;
    char *subject = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&subject, format, arguments);
    va_end(arguments);
    if (length < 0)
        return &no_memory;
    llscope_error *error = error_new(code, "%s: %s", subject, cause ? cause : "unknown error");
    free(subject);
    return error;
}

llscope_error *error_about(const char *subject, llscope_error *cause) {
    if (!cause)
        return NULL;
    llscope_error *error = error_new(cause->code, "%s: %s", subject, cause->message);
    llscope_error_destroy(cause);
    return error;
}

llscope_error *error_copy(const llscope_error *error) {
    return error ? error_new(error->code, "%s", error->message) : NULL;
}

void error_keep_first(llscope_error **first, llscope_error *error) {
    if (*first)
        llscope_error_destroy(error);
    else
        *first = error;
}

llscope_error_code llscope_error_get_code(const llscope_error *error) {
    return error ? error->code : LLSCOPE_OK;
}

const char *llscope_error_message(const llscope_error *error) {
    return error ? error->message : "no error";
}

llscope_error *options_read(const void *given, void *options, size_t size) {
    memset(options, 0, size);
    if (!given)
        return NULL;
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size || given_size > 4096)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "options must begin with their size, not %zu",
                         given_size);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                             "an option is set that this version of llscope does not know");
    memcpy(options, given, MIN_OF(size, given_size));
    return NULL;
}
