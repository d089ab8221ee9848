#include "cli/commands.h"

#include "cli/terminal.h"

#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b) {
    struct stat x, y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

static llscope_error *check_output(const struct options *options, const char *output) {
    SCOPED_TEXT struct text previous = {0};
    text_printf(&previous, "%s.old", output);
    TRY(text_check(&previous));
    FOR_EACH (input, options->inputs)
        if (is_same_file(*input, output) || is_same_file(*input, previous.bytes))
            return error_new(LLSCOPE_ERROR_ARGUMENT,
                             "writing %s would replace the input %s; give another -o PATH", output,
                             *input);
    return llscope_profile_check_path(output);
}

static llscope_error *merge(const struct options *options) {
    const char *output = options->output ? options->output : DEFAULT_PROFILE;
    if (!options->inputs.count)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "give the profiles, as in `llscope merge a.db b.db -o all.db`");
    TRY(check_output(options, output));
    llscope_profile *merged = NULL;
    TRY(llscope_profile_merge(options->inputs.items, options->inputs.count, &merged));
    llscope_error *error = llscope_profile_save(merged, output);
    llscope_profile_close(merged);
    TRY(error);
    SCOPED_TEXT struct text words = {0};
    text_append_safe(&words, output);
    printf("Merged %u profile%s into %s.\n", options->inputs.count,
           options->inputs.count == 1 ? "" : "s", text_string(&words));
    return NULL;
}

int command_merge(struct options *options) {
    llscope_error *error = merge(options);
    return error ? terminal_fail(error, STATUS_BAD_INPUT) : 0;
}
