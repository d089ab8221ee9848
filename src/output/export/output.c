#include "output/export/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_database(const char *path) {
    char start[16] = "";
    SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_CLOEXEC);
    return file >= 0 && read(file, start, sizeof start - 1) > 0 && equal(start, "SQLite format 3");
}

static llscope_error *open_beside(struct output *output, const char *path) {
    // A link keeps pointing at the file.
    SCOPED_FREE char *target = realpath(path, NULL);
    if (!target && errno == ENOMEM)
        return error_no_memory();
    text_add(&output->path, target ? target : path);
    TRY(text_check(&output->path));
    if (!new_file_open(&output->file, output->path.bytes))
        return error_from_errno("cannot write");
    int copy = fcntl(output->file.descriptor, F_DUPFD_CLOEXEC, 0);
    if ((output->stream = fdopen(copy, "w")))
        return NULL;
    llscope_error *error = error_from_errno("cannot write");
    close_descriptor(&copy);
    return error;
}

llscope_error *output_open(struct output *output, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT && *path ? open_beside(output, path)
                                        : error_from_errno("cannot write");
    // /dev/stdout may lead to a file that the shell has opened.
    if (!S_ISREG(status.st_mode) || is_one_of(path, "/dev/stdout /dev/stderr") ||
        starts_with(path, "/dev/fd/")) {
        output->stream = fopen(path, "ae");
        return output->stream ? NULL : error_from_errno("cannot write");
    }
    if (is_database(path))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "will not replace a profile or other database");
    return open_beside(output, path);
}

llscope_error *output_keep(struct output *output) {
    if (fflush(output->stream) != 0)
        return error_from_errno("cannot write");
    if (output->path.length &&
        (fsync(output->file.descriptor) != 0 || !new_file_name(&output->file, output->path.bytes)))
        return error_from_errno("cannot write");
    return NULL;
}

void output_discard(struct output *output) {
    if (output->stream)
        fclose(output->stream);
    if (output->path.length)
        new_file_discard(&output->file);
    text_free(&output->path);
}
