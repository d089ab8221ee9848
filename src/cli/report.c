#include "cli/commands.h"

#include "cli/terminal.h"

#include <unistd.h>

static llscope_error *check_page_path(const char *path) {
    llscope_profile *other = NULL;
    llscope_error_destroy(llscope_profile_open(path, &other));
    bool is_profile = other;
    llscope_profile_close(other);
    return is_profile ? error_new(LLSCOPE_ERROR_INPUT, "will not replace a profile") : NULL;
}

// The page is made first, so that a bad profile leaves the previous one alone.
static llscope_error *write_page(llscope_profile *profile, const struct options *options,
                                 const char *path) {
    TRY(error_about(path, check_page_path(path)));
    SCOPED_FREE char *page = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&page, &length);
    if (!memory)
        return error_no_memory();
    llscope_error *error =
        llscope_profile_print(profile, LLSCOPE_VIEW_REPORT, &options->view, memory);
    fclose(memory);
    TRY(error);
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(page, 1, length, file) == length;
    if (!file || fclose(file) != 0 || !written)
        return error_about(path, error_from_errno("cannot write"));
    return NULL;
}

int command_report(struct options *options) {
    const char *path = options->output ? options->output : "llscope.html";
    llscope_profile *profile = profile_from_inputs(options, 0);
    if (!profile)
        return STATUS_BAD_INPUT;
    bool to_file = !equal(path, "-");
    llscope_error *error = to_file ? write_page(profile, options, path)
                                   : print_view(profile, LLSCOPE_VIEW_REPORT, options);
    llscope_profile_close(profile);
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    SCOPED_TEXT struct text line = {0};
    text_printf(&line, "Wrote %s. Open it in a browser.\n", path);
    if (to_file && isatty(STDERR_FILENO))
        terminal_print(text_string(&line));
    return 0;
}
