#include "compiler/driver/rustc.h"

#include "base/array.h"
#include "base/file.h"
#include "base/spawn.h"
#include "format/rustc_version.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

// Holds back the signals that would end the process now, so that its folder can be removed first.
static sigset_t hold_endings(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t held, blocked;
    sigemptyset(&held);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    struct sigaction action;
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (!sigismember(&blocked, endings[i]) && sigaction(endings[i], NULL, &action) == 0 &&
            action.sa_handler == SIG_DFL)
            sigaddset(&held, endings[i]);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    return held;
}

static llscope_error *run(const char *const *command, const char *log, const sigset_t *held,
                          int *status) {
    enum { POLL_NS = 5 * 1000 * 1000 };
    SCOPED_DESCRIPTOR int file = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return error_from_errno("cannot write %s", log);
    const struct redirection redirections[] = {{file, STDOUT_FILENO}, {file, STDERR_FILENO}};
    pid_t pid = 0;
    TRY(spawn_tool((char *const *)command, environ, redirections, LENGTH(redirections), &pid));
    int ending = 0;
    while (waitpid(pid, status, WNOHANG) == 0) {
        int number = sigtimedwait(held, NULL, &(struct timespec){0, POLL_NS});
        if (number > 0) {
            ending = number;
            kill(pid, SIGKILL);
        }
    }
    if (ending)
        raise(ending);
    return NULL;
}

static const char *option_value(const llscope_compile_options *options, const char *prefix,
                                const char *otherwise) {
    for (size_t i = options->clang_argument_count; i--;)
        if (starts_with(options->clang_arguments[i], prefix))
            return options->clang_arguments[i] + strlen(prefix);
    return otherwise;
}

// rustc merges the standard library into the module only when it also links.
static llscope_error *compile_in(const char *folder, const sigset_t *held, const char *path,
                                 const llscope_compile_options *options, bool wants_types,
                                 struct text *bitcode, struct text *messages) {
    struct text words[5] = {0};
    text_printf(&words[0], "%s/log", folder);
    text_printf(&words[1], "--emit=link,llvm-bc=%s/module.bc", folder);
    text_printf(&words[2], "-Copt-level=%s", options->level ? options->level : "2");
    text_printf(&words[3], "-Ctarget-cpu=%s", option_value(options, "-march=", "generic"));
    text_printf(&words[4], "%s%s", path[0] == '-' || path[0] == '@' ? "./" : "", path);
    llscope_error *error = NULL;
    for (size_t i = 0; i < LENGTH(words); i++)
        error_keep_first(&error, text_check(&words[i]));
    const char *edition = option_value(options, "-std=", "");
    const char *command[] = {getenv("RUSTC") ? getenv("RUSTC") : "rustc",
                             "--edition",
                             starts_with(edition, "20") ? edition : "2021",
                             "--crate-name=main",
                             "-Clto=fat",
                             "-Ccodegen-units=1",
                             wants_types ? "-Cdebuginfo=2" : "-Cdebuginfo=1",
                             "-Clinker=true",
                             "-Clinker-flavor=gcc",
                             "--out-dir",
                             folder,
                             words[1].bytes,
                             words[2].bytes,
                             words[4].bytes,
                             option_value(options, "-march=", NULL) ? words[3].bytes : NULL,
                             NULL};
    int status = 0;
    error = error ? error : run(command, words[0].bytes, held, &status);
    error = error ? error : file_read(words[0].bytes, messages);
    if (!error && status)
        error = error_new(LLSCOPE_ERROR_INPUT, "rustc could not compile it:\n%s",
                          text_string(messages));
    error = error ? error : file_read(strchr(words[1].bytes + strlen("--emit="), '=') + 1, bitcode);
    for (size_t i = 0; i < LENGTH(words); i++)
        text_free(&words[i]);
    return error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

llscope_error *rustc_compile(const char *path, const llscope_compile_options *options,
                             bool wants_types, struct text *bitcode, struct text *messages) {
    if (options->target)
        return error_new(
            LLSCOPE_ERROR_UNSUPPORTED,
            "Rust sources are compiled only for this machine; for another target, give "
            "the file from `rustc --emit=llvm-bc`");
    TRY(rustc_check_version());
    SCOPED_TEXT struct text folder = {0};
    text_printf(&folder, "%s/llscope-XXXXXX", temporary_folder());
    TRY(text_check(&folder));
    sigset_t held = hold_endings();
    llscope_error *error = NULL;
    if (mkdtemp(folder.bytes)) {
        error = compile_in(folder.bytes, &held, path, options, wants_types, bitcode, messages);
        nftw(folder.bytes, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    } else {
        error = error_from_errno("cannot make a temporary folder (TMPDIR says where)");
    }
    pthread_sigmask(SIG_UNBLOCK, &held, NULL);
    return error;
}
