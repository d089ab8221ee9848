// Stands in for libc's functions. The runtime's own calls of them are linked to the __wrap_
// names, and go on to the next library that has them.
#include "runtime/preload/exports.h"

#include "runtime/hooks.h"

#include <dlfcn.h>
#include <string.h>

// All of them take words and return one. A tail call also passes on those that are on the stack.
#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef uintptr_t any_function(WORDS);

#define STAND_IN(hooks, name) static any_function *_Atomic hook_of_##name, *_Atomic next_of_##name;
#include "runtime/preload/stand_ins.def"
#undef STAND_IN

// Until memory is recorded, the hooks of malloc and its family would only slow them down.
static _Atomic bool heap_is_hooked;

static any_function *choose_hook(const struct hook *hook, const char *name, any_function *next) {
    if (hook == heap_hooks && !heap_is_hooked && next)
        return next;
    while (strcmp(hook->name, name) != 0)
        hook++;
    return (any_function *)hook->replacement;
}

// All at once and early, because dlsym is not signal-safe and clears the program's dlerror.
void exports_resolve(void) {
#define STAND_IN(hooks, name)                                                                      \
    next_of_##name = next_of_##name ? next_of_##name : (any_function *)dlsym(RTLD_NEXT, #name);    \
    hook_of_##name = choose_hook(hooks, #name, next_of_##name);
#include "runtime/preload/stand_ins.def"
#undef STAND_IN
}

void exports_hook_heap(void) {
    if (!heap_is_hooked) {
        heap_is_hooked = true;
        exports_resolve();
    }
}

#define FORWARD(function, target)                                                                  \
    uintptr_t function(WORDS) {                                                                    \
        if (!target)                                                                               \
            exports_resolve();                                                                     \
        __attribute__((musttail)) return target(a, b, c, d, e, f);                                 \
    }

#define STAND_IN(hooks, name)                                                                      \
    EXPORTED any_function exported_##name __asm__(#name);                                          \
    any_function wrapped_##name __asm__("__wrap_" #name);                                          \
    FORWARD(exported_##name, hook_of_##name)                                                       \
    FORWARD(wrapped_##name, next_of_##name)
#include "runtime/preload/stand_ins.def"
