#include "cli/results.h"

#include "cli/terminal.h"

#include <sys/wait.h>

enum { SUMMARY_WIDTH = 110 };

const char *results_path(const struct options *options) {
    return options->output ? options->output : DEFAULT_PROFILE;
}

static llscope_error *print_summary(llscope_profile *profile, struct options *options,
                                    const char *path) {
    terminal_adapt(&options->view, stderr);
    options->view.width = options->view.width ? options->view.width : SUMMARY_WIDTH;
    static char buffer[1 << 14];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    fputs("\n", stderr);
    TRY(llscope_profile_print(profile, LLSCOPE_VIEW_SUMMARY, &options->view, stderr));
    SCOPED_TEXT struct text line = {0};
    text_printf(&line,
                "\nWrote %s. See: llscope stack | calls | memory | backtrace | passes | show F%s | "
                "report\n",
                path, options->session.trace ? " | trace" : "");
    terminal_print(text_string(&line));
    fflush(stderr);
    return NULL;
}

llscope_error *results_write(llscope_session *session, struct options *options) {
    const char *path = results_path(options);
    llscope_profile *profile = NULL;
    TRY(llscope_session_profile(session, &profile));
    llscope_error *error = llscope_profile_save(profile, path);
    // A closed standard error must not change the program's status.
    signal(SIGPIPE, SIG_IGN);
    llscope_error *unprinted =
        error || options->quiet ? NULL : print_summary(profile, options, path);
    if (unprinted)
        terminal_fail(unprinted, 0);
    llscope_profile_close(profile);
    return error;
}

int results_finish(struct child *child, llscope_error *error, bool failed) {
    llscope_session_destroy(child->session);
    array_free(&child->files);
    int status = child->wait_status;
    status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (error)
        return terminal_fail(error, child->interrupted ? status : STATUS_CANNOT_RUN);
    return failed ? STATUS_CANNOT_RUN : status;
}
