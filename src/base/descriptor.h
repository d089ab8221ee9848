// Keeps llscope's files away from the standard streams. Where one of those is closed, the next file
// takes its number, and whatever is printed then lands in that file.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// Takes a descriptor that closes on exec, and returns the same file under a number from `lowest`
// on. A negative one stays so, and errno with it.
static inline int descriptor_move_up(int descriptor, int lowest) {
    if (descriptor < 0 || descriptor >= lowest)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, lowest);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return moved;
}

static inline int descriptor_set_aside(int descriptor) {
    return descriptor_move_up(descriptor, STDERR_FILENO + 1);
}
