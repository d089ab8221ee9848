#include "plugin/twin.h"

#include "base/file.h"

#include <llvm-c/ErrorHandling.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void on_fatal_error(const char *reason) {
    (void)reason;
    _exit(EXIT_FAILURE);
}

static void on_any_exit(void) {
    _exit(EXIT_FAILURE);
}

// LLVM's handlers would remove the parent's output.
static void disown_files(int to_parent) {
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    LLVMResetFatalErrorHandler();
    LLVMInstallFatalErrorHandler(on_fatal_error);
    DIR *list = opendir("/proc/self/fd");
    int nowhere = open("/dev/null", O_RDWR);
    if (!list || nowhere < 0 || atexit(on_any_exit) != 0)
        _exit(EXIT_FAILURE);
    for (const struct dirent *entry; (entry = readdir(list));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && file != to_parent && file != dirfd(list))
            dup2(nowhere, file);
    }
    closedir(list);
}

llscope_error *twin_start(int *to_parent, struct unit **unit) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("cannot measure the code without probes");
    SCOPED_DESCRIPTOR int from_twin = ends[0];
    pid_t twin = fork();
    if (!twin) {
        disown_files(*to_parent = ends[1]);
        return NULL;
    }
    llscope_error *error = twin < 0 ? error_from_errno("cannot start a process") : NULL;
    close(ends[1]);
    SCOPED_TEXT struct text bytes = {0};
    error_keep_first(&error, file_read_descriptor(from_twin, &bytes));
    while (twin > 0 && waitpid(twin, NULL, 0) < 0 && errno == EINTR)
        continue;
    TRY(error);
    if (!bytes.length)
        return error_new(LLSCOPE_ERROR_INPUT, "generating the code without probes failed");
    size_t used = 0;
    return unit_deserialize(bytes.bytes, bytes.length, &used, unit);
}

void twin_finish(int to_parent, const struct unit *unit) {
    struct text bytes = {0};
    bool sent = unit && !unit_serialize(unit, &bytes) &&
                file_write_all(to_parent, bytes.bytes, bytes.length);
    _exit(sent ? EXIT_SUCCESS : EXIT_FAILURE);
}
