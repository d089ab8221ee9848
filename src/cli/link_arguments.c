#include "cli/link_arguments.h"

#include <libgen.h>
#include <stdio.h>

bool is_prebuilt(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (is_one_of(dot, ".o .a .so") || strstr(path, ".so.")) &&
           !llscope_can_compile(path);
}

// Takes `word`, which is NULL when memory ran out.
static llscope_error *add_owned(struct link_arguments *arguments, char *word) {
    llscope_error *error = word ? PUSH(arguments->owned, word) : error_no_memory();
    if (error)
        free(word);
    return error ? error : PUSH(arguments->words, word);
}

static llscope_error *add_joined(struct link_arguments *arguments, const char *first,
                                 const char *second) {
    char *word = NULL;
    return add_owned(arguments, asprintf(&word, "%s%s", first, second) < 0 ? NULL : word);
}

static llscope_error *add_run_path(struct link_arguments *arguments, const char *folder) {
    SCOPED_FREE char *absolute = realpath(folder, NULL);
    if (!absolute)
        return NULL;
    TRY(PUSH(arguments->words, "-Xlinker"));
    return add_joined(arguments, "-rpath=", absolute);
}

static llscope_error *add_prebuilt(struct link_arguments *arguments, const char *path) {
    char *absolute = realpath(path, NULL);
    if (!absolute)
        return error_from_errno("%s: cannot open", path);
    TRY(add_owned(arguments, absolute));
    SCOPED_FREE char *folder = strdup(absolute);
    if (!folder)
        return error_no_memory();
    return strstr(path, ".so") ? add_run_path(arguments, dirname(folder)) : NULL;
}

// clang gives the linker these folders by itself.
static llscope_error *add_library_path(struct link_arguments *arguments) {
    const char *variable = getenv("LIBRARY_PATH");
    SCOPED_FREE char *folders = strdup(variable ? variable : "");
    if (!folders)
        return error_no_memory();
    char *rest = folders;
    for (const char *folder; (folder = strsep(&rest, ":"));)
        TRY(add_run_path(arguments, folder));
    return NULL;
}

llscope_error *link_arguments_list(struct link_arguments *arguments,
                                   const struct options *options) {
    FOR_EACH (argument, options->clang_arguments)
        TRY(PUSH(arguments->words, *argument));
    FOR_EACH (folder, options->library_folders) {
        TRY(add_joined(arguments, "-L", *folder));
        TRY(add_run_path(arguments, *folder));
    }
    FOR_EACH (input, options->inputs)
        if (is_prebuilt(*input))
            TRY(add_prebuilt(arguments, *input));
    if (!options->libraries.count)
        return NULL;
    TRY(add_library_path(arguments));
    TRY(PUSH(arguments->words, "-L/usr/local/lib"));
    FOR_EACH (name, options->libraries)
        TRY(add_joined(arguments, "-l", *name));
    return NULL;
}

void link_arguments_free(struct link_arguments *arguments) {
    FOR_EACH (word, arguments->owned)
        free(*word);
    array_free(&arguments->owned);
    array_free(&arguments->words);
}
