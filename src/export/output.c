#include "export/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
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
    text_add(&output->path, target ? target : path);
    TRY(text_check(&output->path));
    const char *slash = strrchr(output->path.bytes, '/');
    uint32_t unique = (uint32_t)getpid();
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    text_printf(&output->partial, "%.*sllscope-%08x",
                slash ? (int)(slash + 1 - output->path.bytes) : 0, output->path.bytes, unique);
    TRY(text_check(&output->partial));
    if ((output->stream = fopen(output->partial.bytes, "wxe")))
        return NULL;
    text_clear(&output->partial);
    return error_from_errno("cannot write");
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
    if (output->partial.length && (fsync(fileno(output->stream)) != 0 ||
                                   rename(output->partial.bytes, output->path.bytes) != 0))
        return error_from_errno("cannot write");
    text_clear(&output->partial);
    return NULL;
}

void output_discard(struct output *output) {
    if (output->stream)
        fclose(output->stream);
    if (output->partial.length)
        unlink(output->partial.bytes);
    text_free(&output->path);
    text_free(&output->partial);
}
