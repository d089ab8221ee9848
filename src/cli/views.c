// The commands that only print a view.
#include "cli/commands.h"

#include "cli/terminal.h"

llscope_error *print_view(llscope_profile *profile, llscope_view view, struct options *options) {
    terminal_adapt(&options->view, stdout);
    return llscope_profile_print(profile, view, &options->view, stdout);
}

static int show(struct options *options, llscope_view view, uint32_t collect) {
    llscope_profile *profile = profile_from_inputs(options, collect);
    if (!profile)
        return STATUS_BAD_INPUT;
    llscope_error *error = print_view(profile, view, options);
    llscope_profile_close(profile);
    return error ? terminal_fail(error, STATUS_BAD_INPUT) : 0;
}

int command_calls(struct options *options) {
    return show(options, LLSCOPE_VIEW_CALLS, LLSCOPE_COLLECT_CALLS);
}

int command_memory(struct options *options) {
    return show(options, LLSCOPE_VIEW_MEMORY, LLSCOPE_COLLECT_MEMORY);
}

int command_backtrace(struct options *options) {
    return show(options, LLSCOPE_VIEW_BACKTRACE, 0);
}

int command_passes(struct options *options) {
    if (!options->compile.level && !options->compile.pipeline)
        options->compile.level = "2";
    return show(options, LLSCOPE_VIEW_PASSES, LLSCOPE_COLLECT_PASSES);
}
