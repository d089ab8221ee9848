// Stands in for the loader: its call of `main`, `dlclose`, and its look-up of thread-locals.
#include "runtime/arch.h"
#include "runtime/libraries.h"
#include "runtime/preload/attach.h"
#include "runtime/preload/exports.h"
#include "runtime/recorder.h"
#include "runtime/thread_locals.h"
#include "runtime/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>

typedef int main_function(int, char **, char **);
typedef int start_function(main_function *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

static main_function *program_main;

static int call_main(int argc, char **argv, char **environment) {
    (void)environment;
    preload_reach_main();
    return watch_call_main(program_main, argc, argv);
}

EXPORTED start_function start_main __asm__("__libc_start_main");

int start_main(main_function *main, int argc, char **argv, void *init, void *fini,
               void *loader_fini, void *stack_end) {
    start_function *next = (start_function *)dlsym(RTLD_NEXT, "__libc_start_main");
    program_main = (main_function *)arch_main((void *)main);
    return next(preload_attach() && watch_is_on() ? call_main : main, argc, argv, init, fini,
                loader_fini, stack_end);
}

enum { MOST_LIBRARIES = 512 };

struct ranges {
    size_t count;
    struct {
        char *start, *end;
    } items[MOST_LIBRARIES];
};

// The newest are kept.
static int add_range(struct dl_phdr_info *library, size_t size, void *user) {
    (void)size;
    struct ranges *ranges = user;
    struct dl_find_object found;
    if (_dl_find_object((void *)library->dlpi_phdr, &found) != 0)
        return 0;
    library_note((uintptr_t)library->dlpi_phdr);
    ranges->items[ranges->count % MOST_LIBRARIES].start = found.dlfo_map_start;
    ranges->items[ranges->count++ % MOST_LIBRARIES].end = found.dlfo_map_end;
    return 0;
}

// An unloaded library's addresses are kept out of use, so that an address only ever has one name.
EXPORTED int dlclose(void *handle) {
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    if (!watch_is_on())
        return next(handle);
    struct ranges ranges = {0};
    int saved = errno;
    dl_iterate_phdr(add_range, &ranges);
    errno = saved;
    int result = next(handle);
    saved = errno;
    struct dl_find_object found;
    for (size_t i = 0; i < ranges.count && i < MOST_LIBRARIES; i++)
        if (_dl_find_object(ranges.items[i].start, &found) != 0)
            (void)!mmap(ranges.items[i].start,
                        (size_t)(ranges.items[i].end - ranges.items[i].start), PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    errno = saved;
    return result;
}

struct thread_local_index {
    size_t module, offset;
};

typedef char *thread_local_finder(const struct thread_local_index *index);
static thread_local_finder *_Atomic loaders_finder;

__attribute__((constructor)) static void find_loaders_finder(void) {
    loaders_finder = (thread_local_finder *)dlsym(RTLD_NEXT, "__tls_get_addr");
}

// The block is the loader's allocation, not the program's.
static char *find_first_time(const struct thread_local_index *index) {
    this_thread.muted = true;
    char *address = loaders_finder(index);
    this_thread.muted = false;
    thread_locals_announce_module(index->module, (uintptr_t)address - index->offset);
    return address;
}

EXPORTED thread_local_finder find_thread_local __asm__("__tls_get_addr");

CALLED_UNALIGNED char *find_thread_local(const struct thread_local_index *index) {
    if (!loaders_finder)
        find_loaders_finder();
    return thread_locals_are_new(index->module) ? find_first_time(index) : loaders_finder(index);
}
