#include "cli/results.h"

#include "base/file.h"
#include "cli/terminal.h"

#include <sys/wait.h>
#include <unistd.h>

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
    text_printf(
        &line,
        "\nWrote %s. See: llscope stack | calls | memory | backtrace | passes | show F%s%s | "
        "report\n",
        path, options->compile.remarks ? " | remarks" : "",
        options->session.trace ? " | trace" : "");
    terminal_print(text_string(&line));
    fflush(stderr);
    return NULL;
}

// A folder of its own keeps the profile from other users.
static llscope_error *save_in_temporary_folder(llscope_profile *profile, struct text *path) {
    SCOPED_TEXT struct text folder = {0};
    text_printf(&folder, "%s/llscope-XXXXXX", temporary_folder());
    TRY(text_check(&folder));
    if (!mkdtemp(folder.bytes))
        return error_from_errno("cannot make a folder in %s", temporary_folder());
    text_printf(path, "%s/" DEFAULT_PROFILE, folder.bytes);
    llscope_error *error =
        path->failed ? error_no_memory() : llscope_profile_save(profile, path->bytes);
    if (error)
        rmdir(folder.bytes);
    return error;
}

// A run may have taken hours, so it is saved wherever it can be. That is an error all the same.
static llscope_error *save(llscope_profile *profile, const char *path) {
    llscope_error *cause = llscope_profile_save(profile, path);
    if (!cause)
        return NULL;
    SCOPED_TEXT struct text elsewhere = {0};
    llscope_error *again = save_in_temporary_folder(profile, &elsewhere);
    llscope_error *error =
        error_new(llscope_error_get_code(cause), "%s\n%s %s", llscope_error_message(cause),
                  again ? "The profile is lost:" : "The profile was saved instead as",
                  again ? llscope_error_message(again) : elsewhere.bytes);
    llscope_error_destroy(cause);
    llscope_error_destroy(again);
    return error;
}

llscope_error *results_write(llscope_session *session, struct options *options) {
    const char *path = results_path(options);
    llscope_profile *profile = NULL;
    TRY(llscope_session_profile(session, &profile));
    llscope_error *error = save(profile, path);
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
