// The libc functions that the runtime stands in for.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct hook {
    const char *name;
    void *real, *replacement;
};

#define HOOK_AS(name, replacement) {#name, (void *)(name), (void *)(replacement)}
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// Each list ends with a null name.
extern const struct hook heap_hooks[];
extern const struct hook process_hooks[];
extern const struct hook signal_hooks[];
extern const struct hook panic_hooks[];
extern const struct hook sampler_hooks[];
extern const struct hook fork_hooks[];
extern const struct hook program_hooks[];
extern const struct hook library_thread_hooks[];
extern const struct hook throw_hooks[];
extern const struct hook registered_hooks[]; // only where the runtime is preloaded

// Only a host has these. The first recorder's heap hooks are heap_hooks.
const struct hook *heap_hooks_of(unsigned recorder);
const struct hook *library_heap_hooks_of(unsigned recorder);

extern _Atomic bool throws_are_watched;
// False, with errno set, on failure.
bool throws_watch(void);

// Rebinds every loaded object's references to the function, except llscope's own.
// False, with errno set, on failure.
bool interpose(const char *name, void *replacement);
