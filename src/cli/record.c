#include "cli/commands.h"

#include "cli/results.h"

#include <unistd.h>

struct recording_child {
    struct child child; // first, so that its callback finds the rest
    struct options *options;
    bool is_delayed;
    llscope_error *error;
};

static llscope_error *start_command(struct child *child) {
    char **command = child->options->program_arguments;
    TRY(llscope_session_prepare_exec(child->session));
    child_start_program(child);
    execvp(command[0], command);
    return error_from_errno("cannot run %s", command[0]);
}

// The command goes on after the window, and its status is still llscope's.
static uint64_t keep_window(struct child *child, uint64_t elapsed_ns) {
    struct recording_child *recording = (struct recording_child *)child;
    struct options *options = recording->options;
    uint64_t end_ns = options->delay_ns + options->duration_ns;
    if (recording->is_delayed && elapsed_ns < options->delay_ns)
        return options->delay_ns;
    if (recording->is_delayed)
        error_keep_first(&recording->error, llscope_session_resume(child->session));
    recording->is_delayed = false;
    if (!options->duration_ns || !child->session)
        return UINT64_MAX;
    if (elapsed_ns < end_ns)
        return end_ns;
    error_keep_first(&recording->error, llscope_session_pause(child->session));
    error_keep_first(&recording->error, results_write(child->session, options));
    llscope_session_destroy(child->session);
    child->session = NULL;
    return UINT64_MAX;
}

static llscope_error *record(struct recording_child *recording, bool *failed) {
    struct options *options = recording->options;
    struct child *child = &recording->child;
    if (!options->program_arguments || !options->program_arguments[0])
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "give a command, as in `llscope record -- ./prog`");
    TRY(llscope_profile_check_path(results_path(options)));
    options->session.records_builds =
        options->names_collectors ? LLSCOPE_BUILDS_CHOSEN_PROBES : LLSCOPE_BUILDS_ALL_PROBES;
    options->session.follows_jits = !options->no_jit;
    options->session.profile_path = results_path(options);
    TRY(session_from_options(options,
                             (options->names_collectors ? options->collect : 0) | COLLECT_ALWAYS,
                             &child->session));
    if (options->delay_ns || options->paused)
        TRY(llscope_session_pause(child->session));
    TRY(child_supervise(child, start_command, failed));
    TRY(error_copy(recording->error));
    return *failed || !child->session ? NULL : results_write(child->session, options);
}

int command_record(struct options *options) {
    struct recording_child recording = {
        {.options = options, .outlives = true, .on_time = keep_window}, options, options->delay_ns};
    bool failed = false;
    llscope_error *error = record(&recording, &failed);
    llscope_error_destroy(recording.error);
    return results_finish(&recording.child, error, failed);
}
