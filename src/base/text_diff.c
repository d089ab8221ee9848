#include "base/text_diff.h"

#include "base/descriptor.h"
#include "base/file.h"
#include "base/spawn.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BEFORE_DESCRIPTOR = 3, AFTER_DESCRIPTOR = 4 };

// Negative on failure. It is clear of the descriptors that the tool is given.
static int file_with(const char *contents) {
    int file = descriptor_move_up(memfd_create("diff", MFD_CLOEXEC), AFTER_DESCRIPTOR + 1);
    if (file < 0 || file_write_all(file, contents, strlen(contents)))
        return file;
    close(file);
    return -1;
}

llscope_error *text_append_diff(struct text *diff, const char *before, const char *after) {
    if (equal(before, after))
        return NULL;
    SCOPED_DESCRIPTOR int old = file_with(before);
    SCOPED_DESCRIPTOR int new = file_with(after);
    SCOPED_DESCRIPTOR int output = file_with("");
    if ((old | new | output) < 0)
        return error_from_errno("cannot make room for a diff");
    const struct redirection redirections[] = {{output, STDOUT_FILENO},
                                               {output, STDERR_FILENO},
                                               {old, BEFORE_DESCRIPTOR},
                                               {new, AFTER_DESCRIPTOR}};
    char *const command[] = {
        "diff",          "--text",          "--unified",       "--label=before",
        "--label=after", "/proc/self/fd/3", "/proc/self/fd/4", NULL};
    pid_t pid = 0;
    TRY(spawn_tool(command, environ, redirections, LENGTH(redirections), &pid));
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    size_t start = diff->length;
    lseek(output, 0, SEEK_SET);
    TRY(file_read_descriptor(output, diff));
    const char *printed = diff->length > start ? diff->bytes + start : "";
    return WIFEXITED(status) && WEXITSTATUS(status) < 2 && starts_with(printed, "--- ")
               ? NULL
               : error_new(LLSCOPE_ERROR_SYSTEM, "diff failed: %.200s", printed);
}
