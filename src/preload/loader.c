// Stands in for the loader's calls of `main` and `dlclose`.
#include "preload/attach.h"
#include "preload/exports.h"
#include "runtime/libraries.h"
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
    program_main = main;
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
