#include "cli/child.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/thread.h"
#include "bridge/settings.h"
#include "cli/llvm_options.h"
#include "cli/terminal.h"

#include <llvm-c/ErrorHandling.h>

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_NS = 200 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

// LLVM's fatal error handler takes no argument.
static struct child *this_child;

static const char *current_file(const struct child *child) {
    uint32_t file = child->job ? child->job - 1 : child->status->file;
    return file < child->files.count ? child->files.items[file] : "";
}

static _Noreturn void give_up(struct child *child, llscope_error *error) {
    // Of several files that fail at once, only the first is reported.
    if (atomic_exchange(&child->status->phase, CHILD_FAILED) != CHILD_FAILED)
        terminal_fail(error, 0);
    _exit(EXIT_FAILURE);
}

static void on_fatal_error(const char *reason) {
    give_up(this_child, error_new(LLSCOPE_ERROR_INPUT, "%s: LLVM gave up: %s",
                                  current_file(this_child), reason));
}

static void note_file(void *user, size_t index) {
    ((struct child *)user)->status->file = (uint32_t)index;
}

static void print_warnings(void *user, const char *text) {
    (void)user;
    terminal_print(text);
}

llscope_compile_options child_compile_options(struct child *child) {
    llscope_compile_options options = child->options->compile;
    options.clang_arguments = child->options->clang_arguments.items;
    options.clang_argument_count = child->options->clang_arguments.count;
    options.progress = note_file;
    options.warn = child->options->quiet ? NULL : print_warnings;
    options.user = child;
    return options;
}

llscope_error *child_compile(struct child *child) {
    llscope_compile_options options = child_compile_options(child);
    TRY(llvm_options_apply(child->options, &child->files));
    return llscope_compile_files(child->session, &options, child->files.items, child->files.count,
                                 NULL);
}

static void do_nothing(int number) {
    (void)number;
}

static void handle_unless_ignored(int number, void (*handler)(int)) {
    if (signal(number, handler) == SIG_IGN)
        signal(number, SIG_IGN);
}

void survive_file_size_limit(void) {
    handle_unless_ignored(SIGXFSZ, do_nothing);
}

void child_start_program(struct child *child) {
    handle_unless_ignored(SIGXFSZ, SIG_DFL);
    sigaction(SIGCHLD, &child->original_child_action, NULL);
    child->status->phase = CHILD_RUNNING;
}

static void end_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

static _Noreturn void be_child(struct child *child, llscope_error *(*work)(struct child *),
                               pid_t parent) {
    if (!child->outlives)
        end_with(parent);
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
    this_child = child;
    LLVMInstallFatalErrorHandler(on_fatal_error);
    llscope_error *error = work(child);
    if (error)
        give_up(child, error);
    child->status->phase = CHILD_DONE;
    _exit(EXIT_SUCCESS);
}

static void show_progress(const struct child *child, uint32_t phase, uint64_t elapsed_ns) {
    char text[256];
    uint64_t millions = llscope_session_progress(child->session) / 1000000;
    if (phase == CHILD_RUNNING && millions)
        snprintf(text, sizeof text, " [llscope: %lu s, %lu M accesses]", elapsed_ns / SECOND_NS,
                 millions);
    else if (phase == CHILD_RUNNING)
        snprintf(text, sizeof text, " [llscope: %lu s]", elapsed_ns / SECOND_NS);
    else if (phase == CHILD_LINKING)
        snprintf(text, sizeof text, "llscope: linking");
    else
        snprintf(text, sizeof text, "llscope: compiling %s (%u of %u)", current_file(child),
                 child->status->file + 1, child->files.count);
    progress_show(text, phase == CHILD_RUNNING);
}

static void wait_for(struct child *child, pid_t pid, const sigset_t *awaited) {
    uint64_t since = clock_ns();
    uint64_t wait_ns = child->on_time ? 0 : TICK_NS;
    bool running = child->on_time;
    while (waitpid(pid, &child->wait_status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigtimedwait(awaited, &info, &(struct timespec){0, (long)wait_ns});
        // The terminal's signals reach the child by themselves.
        if (number > 0 && number != SIGCHLD && info.si_code <= 0 && info.si_pid != pid)
            kill(pid, number);
        uint32_t phase = child->status->phase;
        if (phase == CHILD_RUNNING && !running)
            since = clock_ns();
        running |= phase == CHILD_RUNNING;
        uint64_t elapsed = clock_ns() - since;
        uint64_t next = child->on_time ? child->on_time(child, elapsed) : UINT64_MAX;
        wait_ns = MIN_OF(next - elapsed, TICK_NS);
        if (!child->options->quiet && child->session && phase <= CHILD_RUNNING &&
            elapsed > (running ? 2UL : 1UL) * SECOND_NS)
            show_progress(child, phase, elapsed);
    }
    progress_clear();
}

static llscope_error *explain_early_end(struct child *child) {
    int status = child->wait_status;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    child->interrupted = number == SIGINT || number == SIGTERM || number == SIGHUP;
    if (child->interrupted)
        return error_new(LLSCOPE_ERROR_INPUT, "interrupted while compiling %s",
                         current_file(child));
    if (number)
        return error_new(LLSCOPE_ERROR_INPUT,
                         "%s: LLVM crashed on it (SIG%s); it may be damaged or invalid",
                         current_file(child), sigabbrev_np(number));
    return error_new(LLSCOPE_ERROR_INPUT, "%s: LLVM exited with status %d while compiling it",
                     current_file(child), WEXITSTATUS(status));
}

static llscope_error *start_job(struct child *child, uint32_t file, struct map *running,
                                llscope_error *(*compile)(struct child *, uint32_t file)) {
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid < 0)
        return error_from_errno("cannot start a child process");
    if (pid) {
        child->status->file = file;
        return map_put(running, (uint64_t)pid, file + 1UL);
    }
    end_with(parent);
    child->job = file + 1;
    llscope_error *error = compile(child, file);
    // A user's pass may have printed something.
    bridge_flush_output();
    fflush(stdout);
    if (error)
        give_up(child, error);
    _exit(EXIT_SUCCESS);
}

// More compilers than processors would distort their pass times. When one fails, this process ends,
// and the others with it.
llscope_error *child_compile_each(struct child *child,
                                  llscope_error *(*compile)(struct child *, uint32_t file)) {
    TRY(llvm_options_apply(child->options, &child->files));
    SCOPED_MAP struct map running = {0};
    for (uint32_t next = 0; next < child->files.count || running.count;) {
        if (next < child->files.count && running.count < processor_count()) {
            TRY(start_job(child, next++, &running, compile));
            continue;
        }
        pid_t pid = wait(&child->wait_status);
        if (pid < 0 && errno != EINTR)
            return error_from_errno("cannot wait for a compiler");
        uint32_t job = pid > 0 ? (uint32_t)map_remove(&running, (uint64_t)pid) : 0;
        if (job && child->wait_status) {
            child->job = job;
            return explain_early_end(child);
        }
    }
    return NULL;
}

static llscope_error *start_child(struct child *child, pid_t *pid) {
    if (!child->only_builds)
        return llscope_session_fork(child->session, pid);
    return (*pid = fork()) < 0 ? error_from_errno("cannot start a child process") : NULL;
}

static llscope_error *fork_and_wait(struct child *child, llscope_error *(*work)(struct child *),
                                    bool *failed) {
    // They stay blocked, so that a second Ctrl-C does not cost the profile.
    static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < LENGTH(signals); i++)
        sigaddset(&awaited, signals[i]);
    sigprocmask(SIG_BLOCK, &awaited, &child->original_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->original_child_action);
    pid_t parent = getpid();
    pid_t pid = 0;
    TRY(start_child(child, &pid));
    if (!pid)
        be_child(child, work, parent);
    wait_for(child, pid, &awaited);
    uint32_t phase = child->status->phase;
    if (phase != CHILD_RUNNING) {
        sigaction(SIGCHLD, &child->original_child_action, NULL);
        sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
    }
    *failed = phase == CHILD_FAILED;
    if (phase < CHILD_RUNNING)
        return explain_early_end(child);
    if (child->only_builds || !child->session)
        return NULL;
    return llscope_session_child_ended(child->session, child->wait_status);
}

llscope_error *child_supervise(struct child *child, llscope_error *(*work)(struct child *),
                               bool *failed) {
    child->status = mmap(NULL, sizeof *child->status, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child->status == MAP_FAILED)
        return error_from_errno("cannot share memory with a child process");
    llscope_error *error = fork_and_wait(child, work, failed);
    munmap(child->status, sizeof *child->status);
    return error;
}
