#include "base/new_file.h"

#include "base/descriptor.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

// It ends in a dot, so that more letters make a hidden name.
static bool append_folder(struct text *folder, const char *path) {
    const char *slash = strrchr(path, '/');
    text_append(folder, path, slash ? (size_t)(slash + 1 - path) : 0);
    text_add(folder, ".");
    errno = ENOMEM;
    return !folder->failed;
}

int new_file_unnamed(const char *path) {
    SCOPED_TEXT struct text folder = {0};
    return append_folder(&folder, path) && access("/proc/self/fd", F_OK) == 0
               ? descriptor_set_aside(open(folder.bytes, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666))
               : -1;
}

static bool choose_partial(struct new_file *file, const char *path) {
    unsigned unique = (unsigned)getpid();
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    append_folder(&file->partial, path);
    text_printf(&file->partial, "llscope-%08x", unique);
    errno = ENOMEM;
    return !file->partial.failed;
}

bool new_file_open(struct new_file *file, const char *path) {
    *file = (struct new_file){new_file_unnamed(path)};
    if (file->descriptor < 0 && choose_partial(file, path))
        file->descriptor = descriptor_set_aside(
            open(file->partial.bytes, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    if (file->descriptor < 0)
        text_clear(&file->partial);
    return file->descriptor >= 0;
}

static bool link_to(int unnamed, const char *path) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", unnamed);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool new_file_name(struct new_file *file, const char *path) {
    struct stat previous;
    if (stat(path, &previous) == 0)
        fchmod(file->descriptor, previous.st_mode & ACCESSPERMS);
    if (!file->partial.length) {
        if (link_to(file->descriptor, path))
            return true;
        // A link cannot replace a file, and a rename needs a name to start from.
        if (errno != EEXIST || !choose_partial(file, path) ||
            !link_to(file->descriptor, file->partial.bytes)) {
            text_clear(&file->partial);
            return false;
        }
    }
    if (rename(file->partial.bytes, path) != 0)
        return false;
    text_clear(&file->partial);
    return true;
}

void new_file_discard(struct new_file *file) {
    int cause = errno;
    close_descriptor(&file->descriptor);
    if (file->partial.length)
        unlink(file->partial.bytes);
    text_free(&file->partial);
    errno = cause;
}

// In a folder such as /tmp, only a file's owner may replace it.
static bool may_replace(const char *path) {
    SCOPED_TEXT struct text folder = {0};
    struct stat file, around;
    if (lstat(path, &file) != 0)
        return errno == ENOENT;
    if (!append_folder(&folder, path) || stat(folder.bytes, &around) != 0)
        return false;
    uid_t user = geteuid();
    errno = S_ISDIR(file.st_mode) ? EISDIR : EPERM;
    return !S_ISDIR(file.st_mode) &&
           (!(around.st_mode & S_ISVTX) || !user || user == file.st_uid || user == around.st_uid);
}

// Permissions do not tell of a full disk, a quota or a folder such as /proc.
bool new_file_is_possible(const char *path) {
    static const char page[4096];
    SCOPED(new_file_discard) struct new_file file = {-1};
    return may_replace(path) && new_file_open(&file, path) &&
           file_write_all(file.descriptor, page, sizeof page);
}
