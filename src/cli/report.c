#include "cli/commands.h"

#include "cli/terminal.h"

#include <unistd.h>

int command_report(struct options *options) {
    const char *path = options->output ? options->output : "llscope.html";
    if (llscope_can_compile(path))
        return terminal_fail(
            error_new(LLSCOPE_ERROR_ARGUMENT, "%s: will not write over a source file's name", path),
            STATUS_BAD_INPUT);
    llscope_profile *profile = profile_from_inputs(options, 0);
    if (!profile)
        return STATUS_BAD_INPUT;
    bool to_file = !equal(path, "-");
    llscope_error *error =
        options->assumptions ? llscope_profile_assume(profile, options->assumptions) : NULL;
    if (!error)
        error = to_file ? llscope_profile_save_report(profile, &options->view, path)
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
