// Making and opening the profile's file.
#include "profile/profile.h"

#include "base/file.h"
#include "base/new_file.h"
#include "profile/page_checksums.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 1280070467 // "LLSC"
#define SCHEMA_VERSION 10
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

llscope_error *profile_create(const char *destination, bool large, llscope_profile **profile) {
    int file = destination ? new_file_unnamed(destination) : -1;
    bool linkable = file >= 0;
    if (large && file < 0)
        TRY(file_temporary(&file));
    struct backing *backing = NULL;
    TRY(backing_create(file, linkable, &backing));
    llscope_profile *made = connect_to(backing->name, SQLITE_OPEN_READWRITE, backing);
    if (!made)
        return error_no_memory();
    _Static_assert(PAGE_BYTES == 4096, "page size");
    db_script(&made->db, "PRAGMA page_size = 4096");
    if (!made->db.error)
        db_check(&made->db,
                 sqlite3_file_control(made->db.handle, "main", SQLITE_FCNTL_RESERVE_BYTES,
                                      &(int){CHECKSUM_BYTES}));
    db_script(&made->db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                         "PRAGMA main.locking_mode = EXCLUSIVE; PRAGMA cache_size = -8192;"
                         "BEGIN");
    db_script(&made->db, "PRAGMA application_id = " SPELLED(APPLICATION_ID));
    db_script(&made->db, "PRAGMA user_version = " SPELLED(SCHEMA_VERSION));
    db_script(&made->db, profile_schema);
    db_script(&made->db, profile_bounds_schema);
    db_script(&made->db, "COMMIT");
    return finish_opening(made, profile);
}

// The offsets are those of SQLite's header, whose numbers have their most significant byte first.
static llscope_error *read_header(int file, unsigned char header[HEADER_BYTES]) {
    if (file < 0)
        return error_from_errno("cannot open");
    ssize_t got = read(file, header, HEADER_BYTES);
    if (got < 0)
        return error_from_errno("cannot read");
    if (got == HEADER_BYTES && memcmp(header, "SQLite format 3", 16) == 0 &&
        memcmp(header + 68, "LLSC", 4) == 0)
        return NULL;
    return error_new(LLSCOPE_ERROR_INPUT, "not an llscope profile");
}

llscope_error *profile_check_kind(const char *path) {
    SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    unsigned char header[HEADER_BYTES];
    return read_header(file, header);
}

// SQLite takes the missing end of a page for zeros.
static llscope_error *check_length(int file, const unsigned char header[HEADER_BYTES]) {
    uint32_t pages = 0;
    memcpy(&pages, header + 28, sizeof pages);
    struct stat status;
    if (fstat(file, &status) != 0)
        return error_from_errno("cannot read");
    if (status.st_size < (off_t)be32toh(pages) * (header[16] << 8 | header[17] << 16))
        return error_new(LLSCOPE_ERROR_INPUT, "the profile is cut short or malformed");
    return NULL;
}

// `*backing` stays NULL for a file without checksums.
static llscope_error *open_checked(const char *path, struct backing **backing) {
    SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    unsigned char header[HEADER_BYTES] = {0};
    TRY(read_header(file, header));
    TRY(check_length(file, header));
    if (!has_page_checksums(header))
        return NULL;
    // SQLite acts on the header before it reads the page as a whole.
    unsigned char first[PAGE_BYTES];
    if (pread(file, first, sizeof first, 0) != sizeof first || !page_checksum_holds(first, 0))
        return db_damaged();
    int copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? error_from_errno("cannot open") : backing_create(copy, false, backing);
}

llscope_error *llscope_profile_open(const char *path, llscope_profile **profile) {
    REQUIRE(path && profile);
    // SQLite gives some plain names a meaning of their own, such as "file:" and ":memory:".
    SCOPED_TEXT struct text plain = {0};
    text_printf(&plain, "%s%s", path[0] == '/' ? "" : "./", path);
    TRY(text_check(&plain));
    struct backing *backing = NULL;
    TRY(error_about(path, open_checked(path, &backing)));
    llscope_profile *made =
        connect_to(backing ? backing->name : plain.bytes, SQLITE_OPEN_READONLY, backing);
    if (!made)
        return error_no_memory();
    int64_t version = DB_NUMBER(&made->db, "PRAGMA user_version");
    if (version < 1 || version > SCHEMA_VERSION)
        db_fail(&made->db, error_new(LLSCOPE_ERROR_UNSUPPORTED,
                                     "the profile has format %ld, and this llscope reads up to %d",
                                     version, SCHEMA_VERSION));
    else if ((made->upgraded = version < SCHEMA_VERSION))
        profile_upgrade(&made->db);
    (void)DB_NUMBER(&made->db, "SELECT count(*) FROM facts");
    if (!made->db.error && !(made->db.path = strdup(path)))
        db_fail(&made->db, error_no_memory());
    return error_about(path, finish_opening(made, profile));
}
