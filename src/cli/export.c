#include "cli/commands.h"

#include "cli/terminal.h"

#include <unistd.h>

static llscope_error *choose_format(const struct options *options, llscope_format *format) {
    if (!options->format)
        return error_new(
            LLSCOPE_ERROR_ARGUMENT,
            "give a --format: pprof, callgrind, chrome, folded, dot, csv or sample-profile");
    TRY(error_about("--format", llscope_format_find(options->format, format)));
    if (!options->output && *format == LLSCOPE_FORMAT_PPROF && isatty(STDOUT_FILENO))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "pprof's format is binary; give -o FILE");
    if (options->output && llscope_can_compile(options->output))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "%s: will not write over a source file's name",
                         options->output);
    return NULL;
}

int command_export(struct options *options) {
    llscope_format format = LLSCOPE_FORMAT_PPROF;
    llscope_error *error = choose_format(options, &format);
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    llscope_profile *profile = profile_from_inputs(options, 0);
    if (!profile)
        return STATUS_BAD_INPUT;
    llscope_export_options wanted = {
        sizeof wanted,     options->metric,           options->table,    options->view.filter,
        options->view.top, options->view.cache_bytes, .warnings = stderr};
    error = options->output && !equal(options->output, "-")
                ? llscope_profile_export_file(profile, format, &wanted, options->output)
                : llscope_profile_export(profile, format, &wanted, stdout);
    llscope_profile_close(profile);
    return error ? terminal_fail(error, STATUS_BAD_INPUT) : 0;
}
