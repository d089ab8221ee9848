// Saving a profile, whole or not at all.
#include "profile/profile.h"

#include "base/file.h"
#include "base/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static llscope_error *name_previous(const char *path, struct text *old) {
    text_printf(old, "%s.old", path);
    return text_check(old);
}

static llscope_error *check_destination(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT && *path ? NULL : error_from_errno("cannot write");
    if (!S_ISREG(status.st_mode))
        return error_new(LLSCOPE_ERROR_INPUT, "will not replace it: not a regular file");
    return status.st_size ? error_about("will not replace it", profile_check_kind(path)) : NULL;
}

llscope_error *llscope_profile_check_path(const char *path) {
    REQUIRE(path);
    TRY(error_about(path, check_destination(path)));
    if (!new_file_is_possible(path))
        return error_from_errno("%s: cannot write", path);
    SCOPED_TEXT struct text old = {0};
    TRY(name_previous(path, &old));
    if (access(path, F_OK) == 0 && !new_file_is_possible(old.bytes))
        return error_from_errno("%s: cannot keep the previous profile", old.bytes);
    return NULL;
}

void profile_flush(llscope_profile *profile) {
    // The system reports a failure only once, and saving must not take the file for whole then.
    if (profile->backing->linkable && fdatasync(profile->backing->file) != 0)
        db_fail(&profile->db, error_from_errno("cannot write the profile"));
}

// A database may be larger than memory, so it is copied a piece at a time.
static bool fill(int to, sqlite3 *database) {
    enum { PIECE = 1 << 20 };
    sqlite3_file *from = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&from);
    SCOPED_FREE char *piece = malloc(PIECE);
    sqlite3_int64 size = 0;
    bool copied = piece && from->pMethods->xFileSize(from, &size) == SQLITE_OK;
    for (sqlite3_int64 at = 0; copied && at < size; at += PIECE) {
        int length = (int)MIN_OF(size - at, PIECE);
        errno = EIO;
        copied = from->pMethods->xRead(from, piece, length, at) == SQLITE_OK &&
                 file_write_all(to, piece, (size_t)length);
        // The disk works while the next piece is copied.
        sync_file_range(to, at, length, SYNC_FILE_RANGE_WRITE);
    }
    return copied;
}

// A link keeps a profile under the final name at every moment. Another run may be doing the same.
static bool keep_previous(const char *path, const char *old) {
    if (access(path, F_OK) != 0)
        return true;
    if (unlink(old) != 0 && errno != ENOENT)
        return false;
    if (link(path, old) == 0 || errno == EEXIST || errno == ENOENT)
        return true;
    bool has_no_links = errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS;
    return has_no_links && (rename(path, old) == 0 || errno == ENOENT);
}

static bool give_name(struct new_file *file, const char *path, const char *old) {
    return fsync(file->descriptor) == 0 && keep_previous(path, old) && new_file_name(file, path);
}

// One that was built beside its destination only needs the name.
static bool name_backing(struct backing *backing, const char *path, const char *old) {
    if (!backing || !backing->linkable)
        return false;
    backing->linkable = false;
    SCOPED(new_file_discard) struct new_file file = {fcntl(backing->file, F_DUPFD_CLOEXEC, 0)};
    return give_name(&file, path, old);
}

static llscope_error *save(llscope_profile *profile, const char *path) {
    SCOPED_TEXT struct text old = {0};
    TRY(check_destination(path));
    TRY(name_previous(path, &old));
    if (name_backing(profile->backing, path, old.bytes))
        return NULL;
    SCOPED(new_file_discard) struct new_file file = {-1};
    bool saved = new_file_open(&file, path) && fill(file.descriptor, profile->db.handle) &&
                 give_name(&file, path, old.bytes);
    return saved ? NULL : error_from_errno("cannot write");
}

llscope_error *llscope_profile_save(llscope_profile *profile, const char *path) {
    REQUIRE(profile && path);
    return error_about(path, save(profile, path));
}
