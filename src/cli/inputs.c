// A view's inputs: a profile, or files to compile.
#include "cli/commands.h"

#include "base/file.h"
#include "bridge/settings.h"
#include "cli/child.h"
#include "cli/terminal.h"

#include <fcntl.h>
#include <unistd.h>

llscope_error *session_from_options(const struct options *options, uint32_t collect,
                                    llscope_session **session) {
    llscope_session_options wanted = options->session;
    wanted.collect = collect;
    TRY(llscope_session_create(&wanted, session));
    uint32_t details = (options->count_instructions ? LLSCOPE_PASSES_INSTRUCTIONS : 0U) |
                       (options->timeline ? LLSCOPE_PASSES_TIMELINE : 0U);
    if (details)
        TRY(llscope_session_set_pass_details(*session, details));
    FOR_EACH (entry, options->entries)
        TRY(llscope_session_add_entry(*session, *entry));
    FOR_EACH (allocator, options->allocators)
        TRY(llscope_session_add_allocator(*session, *allocator));
    return NULL;
}

static bool is_binary(const char *path) {
    char start[8] = "";
    SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return file >= 0 && read(file, start, sizeof start - 1) > 0 &&
           (starts_with(start, "\177ELF") || starts_with(start, "!<arch>") ||
            (starts_with(start, "BC\xc0\xde") && !llscope_can_compile(path)));
}

static llscope_error *compile_inputs(struct child *child) {
    // What a user's pass prints must not end up in the view.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    llscope_error *error = child->files.count ? child_compile(child) : NULL;
    bridge_flush_output();
    fflush(stdout);
    return error;
}

static llscope_error *build(struct child *child, uint32_t collect, llscope_profile **profile) {
    const struct options *options = child->options;
    // A saved profile should serve every view.
    if (options->output) {
        TRY(llscope_profile_check_path(options->output));
        collect = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_MEMORY |
                  LLSCOPE_COLLECT_BLOCKS;
    }
    TRY(session_from_options(options, collect, &child->session));
    FOR_EACH (input, options->inputs)
        TRY(is_binary(*input) ? llscope_session_add_binary(child->session, *input)
                              : PUSH(child->files, *input));
    bool failed = false;
    TRY(child_supervise(child, compile_inputs, &failed));
    if (failed)
        return NULL;
    TRY(llscope_session_profile(child->session, profile));
    return options->output ? llscope_profile_save(*profile, options->output) : NULL;
}

static llscope_error *open_saved(const struct options *options, llscope_profile **profile) {
    if (options->inputs.count > 1)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "%s: give one profile, or files to compile",
                         options->inputs.items[1]);
    if (options->compile_option)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "%s needs files to compile, not a profile",
                         options->compile_option);
    if (options->inputs.count)
        return llscope_profile_open(options->inputs.items[0], profile);
    if (access(DEFAULT_PROFILE, F_OK) != 0)
        return error_new(LLSCOPE_ERROR_INPUT,
                         "there is no " DEFAULT_PROFILE " here; make one with `llscope run FILE`");
    return llscope_profile_open(DEFAULT_PROFILE, profile);
}

llscope_profile *profile_from_inputs(const struct options *options, uint32_t collect) {
    bool compiles = false;
    FOR_EACH (input, options->inputs)
        compiles |= collect && (llscope_can_compile(*input) || is_binary(*input));
    llscope_profile *profile = NULL;
    struct child child = {.options = options};
    llscope_error *error =
        compiles ? build(&child, collect, &profile) : open_saved(options, &profile);
    llscope_session_destroy(child.session);
    array_free(&child.files);
    if (!error)
        return profile;
    terminal_fail(error, 0);
    llscope_profile_close(profile);
    return NULL;
}
