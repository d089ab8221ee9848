#include "cli/commands.h"

#include "cli/terminal.h"

static llscope_error *answer(llscope_profile *profile, struct options *options,
                             uint64_t *failures) {
    if (options->assumptions)
        TRY(llscope_profile_assume(profile, options->assumptions));
    llscope_view view = options->suggest       ? LLSCOPE_VIEW_ASSUMPTIONS
                        : options->stack_usage ? LLSCOPE_VIEW_STACK_USAGE
                        : options->frames      ? LLSCOPE_VIEW_FRAMES
                                               : LLSCOPE_VIEW_STACK;
    TRY(print_view(profile, view, options));
    return llscope_profile_check_stack(profile, &options->budget, stderr, failures);
}

int command_stack(struct options *options) {
    // Only full debug info has every local's name as it is written, and keeping names at all
    // takes time that plain text has no use for. The code is the same.
    bool names_locals = options->view.json || options->output;
    if ((options->frames || !names_locals) &&
        PUSH(options->clang_arguments, options->frames ? "-g" : "-fdiscard-value-names"))
        return terminal_fail(error_no_memory(), STATUS_BAD_INPUT);
    llscope_profile *profile = profile_from_inputs(options, LLSCOPE_COLLECT_FRAMES);
    if (!profile)
        return STATUS_BAD_INPUT;
    uint64_t failures = 0;
    llscope_error *error = answer(profile, options, &failures);
    llscope_profile_close(profile);
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    return failures ? STATUS_OVER_BUDGET : 0;
}
