#include "cli/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status, int kind,
                        struct FTW *position) {
    (void)status, (void)kind, (void)position;
    remove(path);
    return 0;
}

// The pipe closes when the command and its compilers have ended, even by SIGKILL.
static _Noreturn void be_janitor(const char *path, int pipe_end) {
    enum { TRIES = 20, PAUSE_MICROSECONDS = 10000 };
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    dup2(pipe_end, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    char nothing = 0;
    while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR)
        continue;
    // A tool that is being killed may still add a file.
    for (int tried = 0; tried < TRIES && access(path, F_OK) == 0; tried++) {
        usleep(tried ? PAUSE_MICROSECONDS : 0);
        nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
    _exit(EXIT_SUCCESS);
}

static llscope_error *hire_janitor(struct scratch *scratch) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("cannot start a child process");
    pid_t janitor = fork();
    if (!janitor)
        be_janitor(scratch->path, ends[0]);
    llscope_error *error = janitor < 0 ? error_from_errno("cannot start a child process") : NULL;
    close(ends[0]);
    if (error) {
        close(ends[1]);
        return error;
    }
    scratch->janitor = janitor;
    scratch->janitor_pipe = ends[1];
    return NULL;
}

llscope_error *scratch_create(struct scratch *scratch, const char *parent, bool stays) {
    SCOPED_FREE char *absolute = realpath(parent, NULL);
    char *path = NULL;
    if (absolute && asprintf(&path, "%s/llscope-XXXXXX", absolute) < 0)
        return error_no_memory();
    *scratch = (struct scratch){path};
    if (!path || !mkdtemp(path))
        return error_from_errno("cannot make a folder for the program in %s%s", parent,
                                stays ? "" : " (TMPDIR says where)");
    llscope_error *error = stays ? NULL : hire_janitor(scratch);
    if (error)
        rmdir(path);
    return error;
}

void scratch_destroy(struct scratch *scratch) {
    if (scratch->janitor) {
        close(scratch->janitor_pipe);
        while (waitpid(scratch->janitor, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    free(scratch->path);
}
