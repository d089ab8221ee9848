#include "profile/backing.h"

#include "base/array.h"
#include "base/file.h"
#include "profile/page_checksums.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_HELD_BYTES = 252 << 10, WRITEBACK_BYTES = 1 << 20, SECTOR_BYTES = 4096 };

struct open_file {
    sqlite3_file base;
    struct backing *backing;
    size_t unsent; // bytes
};

static struct backing *backing_of(sqlite3_file *file) {
    return ((struct open_file *)file)->backing;
}

static int failed(sqlite3_file *file, int code) {
    struct backing *backing = backing_of(file);
    backing->error = backing->error ? backing->error : errno;
    return code;
}

// The file system takes far less time over one long write than over its pages one by one.
static int write_held(sqlite3_file *file) {
    struct open_file *opened = (struct open_file *)file;
    struct backing *backing = opened->backing;
    struct text *held = &backing->held;
    if (backing->file < 0)
        return SQLITE_OK;
    for (size_t done = 0; done < held->length;) {
        ssize_t wrote =
            TEMP_FAILURE_RETRY(pwrite(backing->file, held->bytes + done, held->length - done,
                                      backing->held_start + (off_t)done));
        if (wrote < 0)
            return failed(file, SQLITE_IOERR_WRITE);
        done += (size_t)wrote;
    }
    // The disk works meanwhile, so that saving has little to wait for.
    if (backing->linkable && (opened->unsent += held->length) >= WRITEBACK_BYTES) {
        opened->unsent = 0;
        sync_file_range(backing->file, 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    text_clear(held);
    return SQLITE_OK;
}

static ssize_t read_held(const struct text *held, void *bytes, size_t count, size_t offset) {
    count = offset < held->length ? MIN_OF(count, held->length - offset) : 0;
    if (count)
        memcpy(bytes, held->bytes + offset, count);
    return (ssize_t)count;
}

static int read_bytes(sqlite3_file *file, void *bytes, int count, sqlite3_int64 offset) {
    struct backing *backing = backing_of(file);
    int code = write_held(file);
    if (code)
        return code;
    ssize_t got = backing->file < 0
                      ? read_held(&backing->held, bytes, (size_t)count, (size_t)offset)
                      : pread(backing->file, bytes, (size_t)count, offset);
    if (got < 0)
        return failed(file, SQLITE_IOERR_READ);
    memset((char *)bytes + got, 0, (size_t)(count - got));
    if (count == PAGE_BYTES && got && !page_checksum_holds(bytes, offset))
        return SQLITE_IOERR_CORRUPTFS;
    return got < count ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_bytes(sqlite3_file *file, const void *bytes, int count, sqlite3_int64 offset) {
    struct backing *backing = backing_of(file);
    struct text *held = &backing->held;
    if (count != PAGE_BYTES)
        return SQLITE_IOERR_WRITE;
    if (backing->file >= 0 && (offset != backing->held_start + (int64_t)held->length ||
                               held->length >= MOST_HELD_BYTES)) {
        int code = write_held(file);
        if (code)
            return code;
        backing->held_start = offset;
    }
    size_t at = (size_t)(offset - backing->held_start);
    if (at >= held->length) {
        if (!text_reserve(held, at + PAGE_BYTES - held->length))
            return SQLITE_NOMEM;
        memset(held->bytes + held->length, 0, at - held->length);
        held->length = at + PAGE_BYTES;
    }
    page_add_checksum(memcpy(held->bytes + at, bytes, PAGE_BYTES), offset);
    return SQLITE_OK;
}

static int set_size(sqlite3_file *file, sqlite3_int64 size) {
    struct backing *backing = backing_of(file);
    int code = write_held(file);
    backing->held.length = MIN_OF(backing->held.length, (size_t)size);
    return !code && backing->file >= 0 && ftruncate(backing->file, size)
               ? failed(file, SQLITE_IOERR_TRUNCATE)
               : code;
}

static int get_size(sqlite3_file *file, sqlite3_int64 *size) {
    struct backing *backing = backing_of(file);
    struct stat status = {0};
    if (backing->file >= 0 && fstat(backing->file, &status) != 0)
        return failed(file, SQLITE_IOERR_FSTAT);
    int64_t held_end =
        backing->held.length ? backing->held_start + (int64_t)backing->held.length : 0;
    *size = MAX_OF(status.st_size, held_end);
    return SQLITE_OK;
}

static int do_nothing(sqlite3_file *file) {
    (void)file;
    return SQLITE_OK;
}

static int do_nothing_with(sqlite3_file *file, int level) {
    (void)file, (void)level;
    return SQLITE_OK;
}

static int say_unlocked(sqlite3_file *file, int *locked) {
    (void)file;
    *locked = false;
    return SQLITE_OK;
}

// SQLite asks for a sync at each commit, even where it will make none.
static int control(sqlite3_file *file, int operation, void *argument) {
    (void)argument;
    return operation == SQLITE_FCNTL_SYNC ? write_held(file) : SQLITE_NOTFOUND;
}

static int sector_bytes(sqlite3_file *file) {
    (void)file;
    return SECTOR_BYTES;
}

// The database and its journal. Any other file, such as an attached database, is as usual.
static bool is_own(const sqlite3_vfs *vfs, const char *path) {
    return path && starts_with(path, vfs->zName);
}

static sqlite3_vfs *usual_for(sqlite3_vfs *vfs) {
    return ((struct backing *)vfs)->usual;
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *granted) {
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = do_nothing,
                                               .xRead = read_bytes,
                                               .xWrite = write_bytes,
                                               .xTruncate = set_size,
                                               .xSync = do_nothing_with,
                                               .xFileSize = get_size,
                                               .xLock = do_nothing_with,
                                               .xUnlock = do_nothing_with,
                                               .xCheckReservedLock = say_unlocked,
                                               .xFileControl = control,
                                               .xSectorSize = sector_bytes,
                                               .xDeviceCharacteristics = do_nothing};
    if (!is_own(vfs, path))
        return usual_for(vfs)->xOpen(usual_for(vfs), path, file, flags, granted);
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(struct open_file *)file = (struct open_file){{&methods}, (struct backing *)vfs};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int find_file(sqlite3_vfs *vfs, const char *path, int flags, int *found) {
    *found = false;
    return is_own(vfs, path) ? SQLITE_OK
                             : usual_for(vfs)->xAccess(usual_for(vfs), path, flags, found);
}

static int complete_path(sqlite3_vfs *vfs, const char *path, int room, char *full) {
    if (!is_own(vfs, path))
        return usual_for(vfs)->xFullPathname(usual_for(vfs), path, room, full);
    snprintf(full, (size_t)room, "%s", path);
    return SQLITE_OK;
}

llscope_error *backing_create(int file, bool linkable, struct backing **backing) {
    sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    struct backing *made = usual ? malloc(sizeof *made) : NULL;
    if (!made) {
        close_descriptor(&file);
        return error_no_memory();
    }
    *made = (struct backing){*usual, usual, .file = file, .linkable = linkable};
    snprintf(made->name, sizeof made->name, "llscope-%p", (void *)made);
    made->vfs.zName = made->name;
    made->vfs.szOsFile = MAX_OF(usual->szOsFile, (int)sizeof(struct open_file));
    made->vfs.xOpen = open_file;
    made->vfs.xAccess = find_file;
    made->vfs.xFullPathname = complete_path;
    sqlite3_vfs_register(&made->vfs, false);
    *backing = made;
    return NULL;
}

void backing_destroy(struct backing *backing) {
    if (!backing)
        return;
    sqlite3_vfs_unregister(&backing->vfs);
    close_descriptor(&backing->file);
    text_free(&backing->held);
    free(backing);
}
