// One lock for all that follows registered code.
#pragma once

#include <stdbool.h>

struct registering {
    int error;
    bool was_muted;
};

// What the C library allocates meanwhile is not the program's, and errno is kept.
struct registering registering_begin(void);
void registering_end(const struct registering *registering);

#define REGISTERING                                                                                \
    __attribute__((cleanup(registering_end), unused)) struct registering registering =             \
        registering_begin()

// Whether the calling thread has the lock.
bool registering_is_open(void);

// Whether this process's JITs are to be followed.
bool registering_is_wanted(void);

// Orders the items of a tsearch tree that begin with an address.
int registering_compare(const void *a, const void *b);
