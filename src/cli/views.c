// The commands that only print a view.
#include "cli/commands.h"

#include "cli/terminal.h"

llscope_error *print_view(llscope_profile *profile, llscope_view view, struct options *options) {
    terminal_adapt(&options->view, stdout);
    // A terminal shows the end of a long text, and a pager or a script starts at its top.
    if (!options->names_length)
        options->view.brief = options->view.width != 0;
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

static int misuse(const char *message) {
    return terminal_fail(error_new(LLSCOPE_ERROR_ARGUMENT, "%s", message), STATUS_BAD_INPUT);
}

int command_calls(struct options *options) {
    bool tree = options->contexts || options->tree || options->view.from || options->view.depth;
    if (tree && (options->view.callers_of || options->view.callees_of))
        return misuse("--callers and --callees make no tree; `--tree --from F` shows what F calls");
    return show(options,
                options->contexts ? LLSCOPE_VIEW_CONTEXTS
                : tree            ? LLSCOPE_VIEW_CALL_TREE
                                  : LLSCOPE_VIEW_CALLS,
                LLSCOPE_COLLECT_CALLS);
}

// Takes the first of the inputs.
static const char *take_subject(string_list *inputs) {
    if (!inputs->count)
        return NULL;
    const char *subject = inputs->items[0];
    memmove((void *)inputs->items, (void *)(inputs->items + 1),
            --inputs->count * sizeof *inputs->items);
    return subject;
}

int command_show(struct options *options) {
    if (!(options->view.function = take_subject(&options->inputs)))
        return misuse("give a function, as in `llscope show main`");
    return show(options, LLSCOPE_VIEW_FUNCTION,
                LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BLOCKS);
}

int command_trace(struct options *options) {
    options->view.warnings = stderr;
    return show(options, LLSCOPE_VIEW_TRACE, 0);
}

int command_memory(struct options *options) {
    return show(options, LLSCOPE_VIEW_MEMORY, LLSCOPE_COLLECT_MEMORY);
}

int command_layout(struct options *options) {
    if (!(options->view.type = take_subject(&options->inputs)))
        return misuse(
            "give a type, as in `llscope layout node`; `llscope memory --all` lists them");
    return show(options, LLSCOPE_VIEW_LAYOUT, LLSCOPE_COLLECT_MEMORY);
}

int command_remarks(struct options *options) {
    options->compile.remarks = true;
    if (!options->compile.level && !options->compile.pipeline)
        options->compile.level = "2";
    return show(options, LLSCOPE_VIEW_REMARKS, LLSCOPE_COLLECT_CALLS);
}

int command_backtrace(struct options *options) {
    return show(options, options->folded ? LLSCOPE_VIEW_FOLDED : LLSCOPE_VIEW_BACKTRACE, 0);
}
