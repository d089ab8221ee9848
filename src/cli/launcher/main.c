#include "cli/launcher/launcher.h"

#include <stdio.h>
#include <unistd.h>

enum { STATUS_BAD_INPUT = 2 };

llscope_error *path_beside_launcher(const char *name, struct text *path) {
    SCOPED_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_from_errno("cannot find where llscope is installed");
    text_printf(path, "%.*s/%s", (int)(strrchr(self, '/') - self), self, name);
    return text_check(path);
}

llscope_error *path_in_library(const char *name, struct text *path) {
    SCOPED_TEXT struct text folder = {0};
    TRY(path_beside_launcher(LLSCOPE_BIN_TO_LIB "/llscope", &folder));
    SCOPED_FREE char *plain = realpath(folder.bytes, NULL);
    if (!plain)
        return error_from_errno("cannot use %s", folder.bytes);
    text_printf(path, "%s/%s", plain, name);
    return text_check(path);
}

static llscope_error *launch(char **argv) {
    const char *slash = strrchr(argv[0], '/');
    const char *name = slash ? slash + 1 : argv[0];
    if (is_one_of(name, "llscope-cc llscope-c++"))
        return become_compiler(equal(name, "llscope-c++"), argv + 1);
    if (argv[1] && is_rustc_wrapper(argv[0]))
        return become_rustc(argv + 1);
    const char *command = argv[1] ? argv[1] : "";
    bool wants_help = argv[1] && argv[2] && !argv[3] && is_one_of(argv[2], "--help -h");
    if (is_one_of(command, "cc c++") && !wants_help)
        return become_compiler(equal(command, "c++"), argv + 2);
    if (equal(command, "cargo") && !wants_help)
        return become_cargo(argv + 2);
    SCOPED_TEXT struct text path = {0};
    TRY(path_in_library("llscope", &path));
    execv(path.bytes, argv);
    return error_from_errno("cannot run %s", path.bytes);
}

int main(int argc, char **argv) {
    llscope_error *error = launch(argc ? argv : (char *[]){"llscope", NULL});
    SCOPED_TEXT struct text message = {0};
    text_append_safe(&message, llscope_error_message(error));
    fprintf(stderr, "llscope: %s\n", text_string(&message));
    llscope_error_destroy(error);
    return STATUS_BAD_INPUT;
}
