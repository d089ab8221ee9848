#include "compile/rustc.h"

#include "base/array.h"
#include "base/file.h"
#include "compile/rustc_version.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static llscope_error *run(const char *const *command, const char *log, int *status) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t pid = 0;
    errno = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
                    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log,
                                                     O_WRONLY | O_CREAT, 0600) ||
                    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO)
                ? ENOMEM
                : posix_spawnp(&pid, command[0], &actions, NULL, (char *const *)command, environ);
    llscope_error *error = errno ? error_from_errno("cannot run %s", command[0]) : NULL;
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(pid, status, 0) < 0 && errno == EINTR)
        continue;
    return error;
}

static const char *option_value(const llscope_compile_options *options, const char *prefix,
                                const char *otherwise) {
    for (size_t i = options->clang_argument_count; i--;)
        if (starts_with(options->clang_arguments[i], prefix))
            return options->clang_arguments[i] + strlen(prefix);
    return otherwise;
}

// rustc merges the standard library into the module only when it also links.
static llscope_error *compile_in(const char *folder, const char *path,
                                 const llscope_compile_options *options, struct text *bitcode,
                                 struct text *messages) {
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
                             "-Cdebuginfo=1",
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
    error = error ? error : run(command, words[0].bytes, &status);
    error = error ? error : file_read(words[0].bytes, messages);
    if (!error && status)
        error = error_new(LLSCOPE_ERROR_INPUT, "rustc could not compile it:\n%s",
                          text_string(messages));
    error = error ? error : file_read(strchr(words[1].bytes + strlen("--emit="), '=') + 1, bitcode);
    for (size_t i = 0; i < LENGTH(words); i++)
        text_free(&words[i]);
    return error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

llscope_error *rustc_compile(const char *path, const llscope_compile_options *options,
                             struct text *bitcode, struct text *messages) {
    if (options->target)
        return error_new(
            LLSCOPE_ERROR_UNSUPPORTED,
            "Rust sources are compiled only for this machine; for another target, give "
            "the file from `rustc --emit=llvm-bc`");
    TRY(rustc_check_version());
    SCOPED_TEXT struct text folder = {0};
    text_printf(&folder, "%s/llscope-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    TRY(text_check(&folder));
    if (!mkdtemp(folder.bytes))
        return error_from_errno("cannot make a temporary folder (TMPDIR says where)");
    llscope_error *error = compile_in(folder.bytes, path, options, bitcode, messages);
    nftw(folder.bytes, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return error;
}
