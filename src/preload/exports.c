// Takes the place of libc's functions. The runtime's own calls of them are linked to the __wrap_
// names, and go on to the next library that has them.
#include "runtime/hooks.h"

#include <dlfcn.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

// All of them take words and return one.
#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef uintptr_t any_function(WORDS);

static any_function *find_hook(const struct hook *hook, const char *name) {
    while (strcmp(hook->name, name) != 0)
        hook++;
    return (any_function *)hook->replacement;
}

#define FORWARD(lookup)                                                                            \
    {                                                                                              \
        static any_function *_Atomic target;                                                       \
        if (!target)                                                                               \
            target = lookup;                                                                       \
        return target(a, b, c, d, e, f);                                                           \
    }

// The build reads the names from these lines.
#define STAND_IN(hooks, name)                                                                      \
    EXPORTED any_function exported_##name __asm__(#name);                                          \
    any_function next_##name __asm__("__wrap_" #name);                                             \
    uintptr_t exported_##name(WORDS) FORWARD(find_hook(hooks, #name)) uintptr_t next_##name(WORDS) \
        FORWARD((any_function *)dlsym(RTLD_NEXT, #name))

// clang-format off
STAND_IN(heap_hooks, malloc)
STAND_IN(heap_hooks, calloc)
STAND_IN(heap_hooks, memalign)
STAND_IN(heap_hooks, aligned_alloc)
STAND_IN(heap_hooks, valloc)
STAND_IN(heap_hooks, pvalloc)
STAND_IN(heap_hooks, posix_memalign)
STAND_IN(heap_hooks, realloc)
STAND_IN(heap_hooks, free)
STAND_IN(heap_hooks, mmap)
STAND_IN(heap_hooks, mmap64)
STAND_IN(heap_hooks, munmap)
STAND_IN(heap_hooks, mremap)
STAND_IN(process_hooks, pthread_create)
STAND_IN(process_hooks, _exit)
STAND_IN(process_hooks, _Exit)
STAND_IN(signal_hooks, sigaction)
STAND_IN(signal_hooks, signal)
STAND_IN(sampler_hooks, pthread_sigmask)
STAND_IN(sampler_hooks, sigprocmask)
// clang-format on
