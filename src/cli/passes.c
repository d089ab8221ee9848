#include "cli/commands.h"

#include "cli/terminal.h"

static int check_budget(llscope_profile *profile, uint64_t limit_ns) {
    uint64_t wall_ns = 0;
    llscope_error *error = llscope_profile_compile_time(profile, &wall_ns);
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_NOT_FOUND)
        return terminal_fail(error_about("--max-time cannot be shown to hold", error),
                             STATUS_OVER_BUDGET);
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    if (wall_ns <= limit_ns)
        return 0;
    fprintf(stderr, "The compile took %.6g s, over the limit of %.6g s.\n", (double)wall_ns / 1e9,
            (double)limit_ns / 1e9);
    return STATUS_OVER_BUDGET;
}

// A compile can be long, so these come first.
static llscope_error *check_options(const struct options *options) {
    if (options->view.by &&
        (!is_one_of(options->view.by, "pass function pair file header template") ||
         strchr(options->view.by, ' ')))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "--by: '%s' is not one of pass, function, pair, file, header and template",
                         options->view.by);
    if (options->timeline && !options->output)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "--timeline is kept in a profile, so it needs FILEs and -o PATH");
    if (options->compile.reproducer && !options->compile.reproduce)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "--reproducer needs --reproduce PASS");
    return NULL;
}

int command_passes(struct options *options) {
    llscope_error *error = check_options(options);
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    if (!options->compile.level && !options->compile.pipeline)
        options->compile.level = "2";
    llscope_profile *profile = profile_from_inputs(options, LLSCOPE_COLLECT_PASSES);
    if (!profile)
        return STATUS_BAD_INPUT;
    error = print_view(
        profile, options->compile.changes ? LLSCOPE_VIEW_CHANGES : LLSCOPE_VIEW_PASSES, options);
    int status = error                  ? terminal_fail(error, STATUS_BAD_INPUT)
                 : options->max_time_ns ? check_budget(profile, options->max_time_ns)
                                        : 0;
    llscope_profile_close(profile);
    return status;
}
