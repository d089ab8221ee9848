#include "reader/liveness.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Fields of /proc/PID/stat, as proc(5) numbers them.
enum { STATE = 3, PARENT = 4, FLAGS = 9, THREADS = 20 };
// The kernel's PF_FORKNOEXEC.
enum { FORKED_WITHOUT_EXEC = 0x40 };

struct status {
    char state;
    long long fields[THREADS + 1];
};

static bool read_status(pid_t pid, struct status *status) {
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    SCOPED_DESCRIPTOR int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    // The name before this may hold anything.
    char *at = strrchr(text, ')');
    if (!at || strlen(at) < 3)
        return false;
    status->state = at[2];
    at += 3;
    for (int field = STATE + 1; field <= THREADS; field++)
        status->fields[field] = strtoll(at, &at, 10);
    return true;
}

bool process_has_ended(pid_t pid, pid_t forked_by) {
    if (pid <= 0 || pid == getpid())
        return false;
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return true;
    struct status status;
    if (!read_status(pid, &status))
        return false;
    // The first thread is a zombie from when it ends, while others may go on.
    if (status.state == 'Z' && status.fields[THREADS] == 1)
        return true;
    // The pid may be another process's by now, and a sandbox may show no flags.
    return forked_by && status.fields[PARENT] == forked_by && status.fields[FLAGS] &&
           !(status.fields[FLAGS] & FORKED_WITHOUT_EXEC);
}
