#include "cli/launcher/tools.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

llscope_error *add_words(word_list *list, const char *const *words) {
    for (; *words; words++)
        TRY(PUSH(*list, *words));
    return NULL;
}

llscope_error *set_variable(const char *name, const char *value) {
    return (value ? setenv(name, value, true) : unsetenv(name)) == 0 ? NULL : error_no_memory();
}

llscope_error *tool_become(word_list *command) {
    TRY(PUSH(*command, NULL));
    execvp(command->items[0], (char *const *)command->items);
    return error_from_errno("cannot run %s", command->items[0]);
}

// As fork, but the child is told to end when this process does.
static pid_t start_child(void) {
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    pid_t child = fork();
    if (!child && (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent))
        _exit(EXIT_FAILURE);
    return child;
}

static llscope_error *await(pid_t child, int *status) {
    while (waitpid(child, status, 0) < 0)
        if (errno != EINTR)
            return error_from_errno("cannot wait for a process");
    return NULL;
}

llscope_error *tool_run(word_list *command) {
    pid_t child = start_child();
    if (child <= 0)
        return child ? error_from_errno("cannot start a process") : tool_become(command);
    int status = 0;
    TRY(await(child, &status));
    if (WIFSIGNALED(status)) {
        // The core that matters is the tool's.
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    if (status)
        exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
    return NULL;
}

static void give_up_input(void) {
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing < 0)
        _exit(EXIT_FAILURE);
    dup2(nothing, STDIN_FILENO);
    DIR *list = opendir("/proc/self/fd");
    for (const struct dirent *entry; list && (entry = readdir(list));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        struct stat status;
        if (file > STDERR_FILENO && fstat(file, &status) == 0 && S_ISFIFO(status.st_mode))
            dup2(nothing, file);
    }
    if (list)
        closedir(list);
}

llscope_error *tool_ask(word_list *command, struct text *answer) {
    int ends[2];
    if (pipe(ends) != 0)
        return error_from_errno("cannot run %s", command->items[0]);
    SCOPED_DESCRIPTOR int from_tool = ends[0];
    pid_t child = start_child();
    if (!child) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        give_up_input();
        // Whoever runs the tool in earnest will say why it does not start.
        llscope_error_destroy(tool_become(command));
        _exit(EXIT_FAILURE);
    }
    llscope_error *error = child < 0 ? error_from_errno("cannot start a process") : NULL;
    close(ends[1]);
    TRY(error);
    TRY(file_read_descriptor(from_tool, answer));
    return await(child, NULL);
}

void warn_at(const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char message[8192];
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    SCOPED_TEXT struct text line = {0};
    text_add(&line, "llscope: warning: ");
    text_append_safe(&line, message);
    text_add(&line, "\n");
    SCOPED_DESCRIPTOR int file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    file_write_all(file < 0 ? STDERR_FILENO : file, line.bytes, line.length);
}
