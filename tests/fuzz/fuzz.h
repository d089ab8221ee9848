// What a fuzz target provides. libfuzzer.c searches with it, and replay.c makes it a quick test.
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

// Offers valid inputs, and one for each fault that has been found.
typedef void seed_sink(const void *bytes, size_t size);
void make_seeds(seed_sink *offer);

#define MUST(condition)                                                                            \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                        \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

// Consumes the error, which must have something to say.
static inline bool refused(llscope_error *error) {
    MUST(*llscope_error_message(error));
    bool failed = error;
    llscope_error_destroy(error);
    return failed;
}

struct input {
    const uint8_t *bytes;
    size_t size;
};

// A number of up to eight bytes. Past the end they are zeros.
static inline uint64_t take(struct input *input, size_t size) {
    uint64_t value = 0;
    size = MIN_OF(size, input->size);
    if (size)
        memcpy(&value, input->bytes, size);
    input->bytes += size;
    input->size -= size;
    return value;
}

static inline void put(struct text *text, uint64_t value, size_t size) {
    text_append(text, &value, size);
}
