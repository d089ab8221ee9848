#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool redirect(int from, int to) {
    return from == to ? fcntl(to, F_SETFD, 0) == 0 : dup2(from, to) == to;
}

// It shares the parent's memory, where none of the parent's handlers may run. Returns errno.
static int become(char *const *command, char *const *environment,
                  const struct redirection *redirections, size_t count, pid_t parent) {
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            signal(number, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        return ESRCH;
    for (size_t i = 0; i < count; i++)
        if (!redirect(redirections[i].from, redirections[i].to))
            return errno;
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing < 0 || !redirect(nothing, STDIN_FILENO))
        return errno;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvpe(command[0], command, environment);
    return errno;
}

llscope_error *spawn_tool(char *const *command, char *const *environment,
                          const struct redirection *redirections, size_t count, pid_t *pid) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid();
    volatile int failure = 0;
    // posix_spawn cannot ask for a signal at the parent's death, and fork is slow in a large host.
    // NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
    pid_t child = vfork();
    if (!child) {
        failure = become(command, environment, redirections, count, parent);
        _exit(EXIT_FAILURE);
    }
    // NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
    if (child < 0)
        failure = errno;
    else if (failure)
        waitpid(child, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    if (failure)
        return error_from_errno("cannot run %s", command[0]);
    *pid = child;
    return NULL;
}
