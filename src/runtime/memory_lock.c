#include "runtime/memory_lock.h"

#include "runtime/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

_Atomic bool memory_was_locked;

struct range {
    uintptr_t start, end;
};

// Like mlockall, this fails over the limit, and not where pages cannot be brought in.
static bool lock_range(struct range range, int flags) {
    if (range.start >= range.end)
        return true;
    unsigned char resident = 0;
    if (mlock2((void *)range.start, range.end - range.start, MLOCK_ONFAULT) != 0)
        return mincore((void *)range.start, 1, &resident) != 0; // another thread has unmapped it
    if (!(flags & MCL_ONFAULT))
        (void)mlock((void *)range.start, range.end - range.start);
    return true;
}

static bool is_in_arena(uintptr_t address) {
    bool found = false;
    for (unsigned i = 0; i < MAX_RECORDERS; i++) {
        if (!recorder_hold(i))
            continue;
        found |= address - (uintptr_t)recorders[i].arena < recorders[i].arena->size;
        recorder_release(i);
    }
    return found;
}

// The kernel may have joined the runtime's zeroed data to a mapping of the program's.
static bool lock_unless_own(struct range mapping, int flags) {
    struct dl_find_object library = {0};
    _dl_find_object((void *)lock_unless_own, &library);
    struct range own = {(uintptr_t)library.dlfo_map_start, (uintptr_t)library.dlfo_map_end};
    bool is_kernels = (intptr_t)mapping.start < 0;
    if (is_kernels || is_in_arena(mapping.start))
        return true;
    if (mapping.end <= own.start || mapping.start >= own.end)
        return lock_range(mapping, flags);
    return lock_range((struct range){mapping.start, own.start}, flags) &&
           lock_range((struct range){own.end, mapping.end}, flags);
}

// Each line starts with START-END in hexadecimal. The program's allocator is not to be used.
static bool lock_listed(int maps, int flags) {
    uintptr_t bounds[2] = {0};
    size_t field = 0;
    char buffer[1024];
    for (ssize_t count; (count = read(maps, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + count; at++) {
            if (*at == '\n') {
                if (!lock_unless_own((struct range){bounds[0], bounds[1]}, flags))
                    return false;
                bounds[0] = bounds[1] = field = 0;
            } else if (field < 2 && (*at == '-' || *at == ' ')) {
                field++;
            } else if (field < 2) {
                bounds[field] =
                    bounds[field] * 16 + (unsigned)(*at > '9' ? *at - 'a' + 10 : *at - '0');
            }
        }
    }
    return true;
}

int memory_lock_all(int flags) {
    memory_was_locked = true;
    if (!recorder_is_on() || !(flags & MCL_CURRENT) ||
        (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)))
        return mlockall(flags);
    // This has the same checks of permission, and locks nothing yet.
    if (mlockall(MCL_FUTURE | (flags & MCL_ONFAULT)) != 0)
        return -1;
    if (!(flags & MCL_FUTURE))
        munlockall();
    int saved = errno;
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    bool locked = maps >= 0 && lock_listed(maps, flags);
    if (maps >= 0)
        close(maps);
    if (!locked)
        munlockall();
    errno = locked ? saved : ENOMEM;
    return locked ? 0 : -1;
}
