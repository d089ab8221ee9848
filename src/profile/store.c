// Opening and saving the profile's file.
#include "profile/profile.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1280070467 // "LLSC"
#define SCHEMA_VERSION 3
#define SPELL(number) #number
#define SPELLED(number) SPELL(number)

void llscope_profile_close(llscope_profile *profile) {
    if (!profile)
        return;
    db_close(&profile->db);
    backing_destroy(profile->backing);
    free(profile);
}

static llscope_error *finish_opening(llscope_profile *made, llscope_profile **profile) {
    llscope_error *error = db_take_error(&made->db);
    if (error)
        llscope_profile_close(made);
    else
        *profile = made;
    return error;
}

// Takes the backing, which may be NULL.
static llscope_profile *connect_to(const char *path, int flags, struct backing *backing) {
    llscope_profile *profile = calloc(1, sizeof *profile);
    if (!profile) {
        backing_destroy(backing);
        return NULL;
    }
    profile->backing = backing;
    struct db *db = &profile->db;
    db->file_error = backing ? &backing->error : NULL;
    db_check(db, sqlite3_open_v2(path, &db->handle, flags | SQLITE_OPEN_NOMUTEX,
                                 backing ? backing->name : NULL));
    db_script(db, "PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF;");
    return profile;
}

static void append_folder(struct text *folder, const char *path) {
    const char *slash = strrchr(path, '/');
    text_append(folder, path, slash ? (size_t)(slash + 1 - path) : 0);
    text_add(folder, ".");
}

// -1 where the file system has no such files.
static int open_unnamed_beside(const char *path) {
    SCOPED_TEXT struct text folder = {0};
    append_folder(&folder, path);
    return folder.failed ? -1 : open(folder.bytes, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
}

llscope_error *profile_create(const char *destination, bool large, llscope_profile **profile) {
    int file = destination ? open_unnamed_beside(destination) : -1;
    bool linkable = file >= 0;
    if (large && file < 0)
        TRY(file_temporary(&file));
    struct backing *backing = NULL;
    if (file >= 0)
        TRY(backing_create(file, linkable, &backing));
    llscope_profile *made =
        connect_to(backing ? backing->name : ":memory:", SQLITE_OPEN_READWRITE, backing);
    if (!made)
        return error_no_memory();
    db_script(&made->db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                         "PRAGMA main.locking_mode = EXCLUSIVE; PRAGMA cache_size = -8192;"
                         "PRAGMA application_id = " SPELLED(
                             APPLICATION_ID) ";"
                                             "PRAGMA user_version = " SPELLED(SCHEMA_VERSION));
    db_script(&made->db, profile_schema);
    db_script(&made->db, profile_bounds_schema);
    return finish_opening(made, profile);
}

// SQLite's header has the application id at byte 68, most significant byte first.
static llscope_error *check_header(const char *path, bool allow_empty) {
    SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return error_from_errno("cannot open");
    char header[72];
    ssize_t got = read(file, header, sizeof header);
    if (got < 0)
        return error_from_errno("cannot read");
    if ((got == 0 && allow_empty) ||
        (got == sizeof header && memcmp(header, "SQLite format 3", 16) == 0 &&
         memcmp(header + 68, "LLSC", 4) == 0))
        return NULL;
    return error_new(LLSCOPE_ERROR_INPUT, "not an llscope profile");
}

llscope_error *llscope_profile_open(const char *path, llscope_profile **profile) {
    REQUIRE(path && profile);
    TRY(error_about(path, check_header(path, false)));
    // SQLite gives some plain names a meaning of their own, such as "file:" and ":memory:".
    SCOPED_TEXT struct text plain = {0};
    text_printf(&plain, "%s%s", path[0] == '/' ? "" : "./", path);
    llscope_profile *made =
        plain.failed ? NULL : connect_to(plain.bytes, SQLITE_OPEN_READONLY, NULL);
    if (!made)
        return error_no_memory();
    int64_t version = DB_NUMBER(&made->db, "PRAGMA user_version");
    if (version < 1 || version > SCHEMA_VERSION)
        db_fail(&made->db, error_new(LLSCOPE_ERROR_UNSUPPORTED,
                                     "the profile has format %ld, and this llscope reads up to %d",
                                     version, SCHEMA_VERSION));
    else if (version < SCHEMA_VERSION)
        profile_upgrade(&made->db);
    (void)DB_NUMBER(&made->db, "SELECT count(*) FROM facts");
    return error_about(path, finish_opening(made, profile));
}

static llscope_error *check_destination(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        llscope_error *other = S_ISREG(status.st_mode)
                                   ? check_header(path, true)
                                   : error_new(LLSCOPE_ERROR_INPUT, "not a regular file");
        TRY(error_about("will not replace it", other));
    } else if (errno != ENOENT || !*path) {
        return error_from_errno("cannot write");
    }
    SCOPED_TEXT struct text folder = {0};
    append_folder(&folder, path);
    TRY(text_check(&folder));
    return access(folder.bytes, W_OK) == 0 ? NULL : error_from_errno("cannot write");
}

llscope_error *llscope_profile_check_path(const char *path) {
    REQUIRE(path);
    return error_about(path, check_destination(path));
}

// A database in a file may be larger than memory, so it is copied a piece at a time.
static bool copy_file(sqlite3_file *from, int to) {
    enum { PIECE = 1 << 20 };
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

static bool copy_memory(sqlite3 *from, int to) {
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(from, "main", &size, 0);
    errno = ENOMEM;
    bool copied = bytes && file_write_all(to, bytes, (size_t)size);
    sqlite3_free(bytes);
    return copied;
}

static bool fill(int file, sqlite3 *database) {
    sqlite3_file *source = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&source);
    bool copied =
        source && source->pMethods ? copy_file(source, file) : copy_memory(database, file);
    return copied && fsync(file) == 0;
}

static bool give_name(int unnamed, const char *path) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", unnamed);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

// Where the file system allows, the file gets its name only when it is whole, so that a kill
// leaves nothing behind.
static bool write_new(const char *path, llscope_profile *profile) {
    struct backing *backing = profile->backing;
    if (backing && backing->linkable) {
        backing->linkable = false;
        if (fsync(backing->file) != 0)
            return false;
        if (give_name(backing->file, path))
            return true;
    }
    SCOPED_DESCRIPTOR int unnamed = open_unnamed_beside(path);
    if (unnamed >= 0 && !fill(unnamed, profile->db.handle))
        return false;
    if (unnamed >= 0 && give_name(unnamed, path))
        return true;
    SCOPED_DESCRIPTOR int named = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    return named >= 0 && fill(named, profile->db.handle);
}

// A link keeps a profile under the final name at every moment.
static bool keep_previous(const char *path, const char *old) {
    if (access(path, F_OK) != 0)
        return true;
    unlink(old);
    return link(path, old) == 0 || rename(path, old) == 0 || errno == ENOENT;
}

static llscope_error *save_database(const char *path, llscope_profile *profile) {
    uint32_t unique = (uint32_t)getpid();
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    SCOPED_TEXT struct text folder = {0};
    SCOPED_TEXT struct text partial = {0};
    SCOPED_TEXT struct text old = {0};
    append_folder(&folder, path);
    text_printf(&partial, "%sllscope-%08x", text_string(&folder), unique);
    text_printf(&old, "%s.old", path);
    if (folder.failed || partial.failed || old.failed)
        return error_no_memory();
    if (write_new(partial.bytes, profile) && keep_previous(path, old.bytes) &&
        rename(partial.bytes, path) == 0)
        return NULL;
    llscope_error *error = error_from_errno("cannot write");
    unlink(partial.bytes);
    return error;
}

llscope_error *llscope_profile_save(llscope_profile *profile, const char *path) {
    REQUIRE(profile && path);
    TRY(llscope_profile_check_path(path));
    return error_about(path, save_database(path, profile));
}
