// Takes the place of libc's functions. The runtime's own calls of them are linked to the __wrap_
// names, and go on to the next library that has them.
#include "preload/exports.h"

#include "runtime/hooks.h"

#include <dlfcn.h>
#include <string.h>

// The build reads the names from these lines.
#define STAND_INS(X)                                                                               \
    X(heap_hooks, free)                                                                            \
    X(heap_hooks, malloc)                                                                          \
    X(heap_hooks, calloc)                                                                          \
    X(heap_hooks, memalign)                                                                        \
    X(heap_hooks, aligned_alloc)                                                                   \
    X(heap_hooks, valloc)                                                                          \
    X(heap_hooks, pvalloc)                                                                         \
    X(heap_hooks, posix_memalign)                                                                  \
    X(heap_hooks, realloc)                                                                         \
    X(heap_hooks, mmap)                                                                            \
    X(heap_hooks, mmap64)                                                                          \
    X(heap_hooks, munmap)                                                                          \
    X(heap_hooks, malloc_usable_size)                                                              \
    X(heap_hooks, shmat)                                                                           \
    X(heap_hooks, shmdt)                                                                           \
    X(heap_hooks, sbrk)                                                                            \
    X(heap_hooks, brk)                                                                             \
    X(heap_hooks, mremap)                                                                          \
    X(process_hooks, pthread_create)                                                               \
    X(process_hooks, thrd_create)                                                                  \
    X(process_hooks, _exit)                                                                        \
    X(process_hooks, _Exit)                                                                        \
    X(signal_hooks, sigaction)                                                                     \
    X(signal_hooks, __sigaction)                                                                   \
    X(signal_hooks, signal)                                                                        \
    X(signal_hooks, bsd_signal)                                                                    \
    X(signal_hooks, ssignal)                                                                       \
    X(signal_hooks, sysv_signal)                                                                   \
    X(signal_hooks, __sysv_signal)                                                                 \
    X(signal_hooks, sigset)                                                                        \
    X(signal_hooks, sigaltstack)                                                                   \
    X(fork_hooks, _Fork)                                                                           \
    X(fork_hooks, clone)                                                                           \
    X(fork_hooks, syscall)                                                                         \
    X(fork_hooks, mlockall)                                                                        \
    X(program_hooks, execve)                                                                       \
    X(program_hooks, execvpe)                                                                      \
    X(program_hooks, fexecve)                                                                      \
    X(program_hooks, execveat)                                                                     \
    X(program_hooks, execv)                                                                        \
    X(program_hooks, execvp)                                                                       \
    X(program_hooks, execl)                                                                        \
    X(program_hooks, execle)                                                                       \
    X(program_hooks, execlp)                                                                       \
    X(program_hooks, posix_spawn)                                                                  \
    X(program_hooks, posix_spawnp)                                                                 \
    X(program_hooks, system)                                                                       \
    X(program_hooks, popen)                                                                        \
    X(library_thread_hooks, timer_create)                                                          \
    X(library_thread_hooks, mq_notify)                                                             \
    X(library_thread_hooks, aio_read)                                                              \
    X(library_thread_hooks, aio_write)                                                             \
    X(library_thread_hooks, aio_fsync)                                                             \
    X(library_thread_hooks, lio_listio)                                                            \
    X(library_thread_hooks, getaddrinfo_a)                                                         \
    X(library_thread_hooks, aio_read64)                                                            \
    X(library_thread_hooks, aio_write64)                                                           \
    X(library_thread_hooks, aio_fsync64)                                                           \
    X(library_thread_hooks, lio_listio64)                                                          \
    X(sampler_hooks, pthread_cancel)

// All of them take words and return one. A tail call also passes on those that are on the stack.
#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
typedef uintptr_t any_function(WORDS);

#define X(hooks, name) static any_function *_Atomic hook_of_##name, *_Atomic next_of_##name;
STAND_INS(X)
#undef X

static any_function *find_hook(const struct hook *hook, const char *name) {
    while (strcmp(hook->name, name) != 0)
        hook++;
    return (any_function *)hook->replacement;
}

// All at once and early, because dlsym is not signal-safe and clears the program's dlerror.
void exports_resolve(void) {
#define X(hooks, name)                                                                             \
    hook_of_##name = find_hook(hooks, #name);                                                      \
    next_of_##name = next_of_##name ? next_of_##name : (any_function *)dlsym(RTLD_NEXT, #name);
    STAND_INS(X)
#undef X
}

#define FORWARD(function, target)                                                                  \
    uintptr_t function(WORDS) {                                                                    \
        if (!target)                                                                               \
            exports_resolve();                                                                     \
        __attribute__((musttail)) return target(a, b, c, d, e, f);                                 \
    }

#define X(hooks, name)                                                                             \
    EXPORTED any_function exported_##name __asm__(#name);                                          \
    any_function wrapped_##name __asm__("__wrap_" #name);                                          \
    FORWARD(exported_##name, hook_of_##name)                                                       \
    FORWARD(wrapped_##name, next_of_##name)
STAND_INS(X)
