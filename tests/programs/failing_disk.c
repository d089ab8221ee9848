// Preloaded, this gives a folder a disk that fails, which needs no right to mount one.
//
// FAULT_FOLDER is the folder. FAULT is "CALL N ACTION": at the Nth such call there, from 0, the
// action `full` fails it and all later writes, `kill` kills the process, and `stop` stops it.
// With FAULT_PLAIN set, the folder has neither unnamed files nor links.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool in_folder(const char *path) {
    const char *folder = getenv("FAULT_FOLDER");
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static bool fails_at(const char *call, const char *path) {
    static _Atomic long seen;
    static _Atomic bool full;
    const char *fault = getenv("FAULT");
    if (!fault || !in_folder(path))
        return false;
    char *action = NULL;
    size_t length = strcspn(fault, " ");
    if (strlen(call) == length && strncmp(fault, call, length) == 0 &&
        seen++ == strtol(fault + length, &action, 10)) {
        full = strcmp(action, " full") == 0;
        if (!full)
            kill(getpid(), strcmp(action, " kill") == 0 ? SIGKILL : SIGSTOP);
    }
    errno = ENOSPC;
    return full;
}

static bool fails_on(const char *call, int file) {
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, path, sizeof path - 1) > 0 && fails_at(call, path);
}

static bool is_lacking(const char *path) {
    errno = EOPNOTSUPP;
    return getenv("FAULT_PLAIN") && in_folder(path);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved
int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    int mode = va_arg(arguments, int);
    va_end(arguments);
    return (flags & O_TMPFILE) == O_TMPFILE && is_lacking(path)
               ? -1
               : (int)syscall(SYS_open, path, flags, mode);
}

ssize_t write(int file, const void *bytes, size_t size) {
    return fails_on("write", file) ? -1 : syscall(SYS_write, file, bytes, size);
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    return fails_on("pwrite", file) ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

int fsync(int file) {
    return fails_on("fsync", file) ? -1 : (int)syscall(SYS_fsync, file);
}

int link(const char *from, const char *to) {
    return is_lacking(to) || fails_at("link", to) ? -1 : (int)syscall(SYS_link, from, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    return fails_at("linkat", to)
               ? -1
               : (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to) {
    return fails_at("rename", to) ? -1 : (int)syscall(SYS_rename, from, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
