#include "cli/launcher/bitcode.h"

#include "base/file.h"

#include <ar.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Opening a pipe could block, or end its writer.
static int open_plain(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
                                                               : -1;
}

static bool read_at(int file, uint64_t offset, void *bytes, size_t size) {
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool has_at(int file, uint64_t offset, const char *expected, size_t size) {
    char bytes[32];
    return size <= sizeof bytes && read_at(file, offset, bytes, size) &&
           memcmp(bytes, expected, size) == 0;
}

static bool is_bitcode_at(int file, uint64_t offset) {
    return has_at(file, offset, "BC\xc0\xde", 4);
}

bool file_has_bitcode(const char *path) {
    SCOPED_DESCRIPTOR int file = open_plain(path);
    if (!has_at(file, 0, ARMAG, SARMAG))
        return is_bitcode_at(file, 0);
    struct ar_hdr member;
    for (uint64_t at = SARMAG; read_at(file, at, &member, sizeof member);) {
        member.ar_fmag[0] = '\0';
        uint64_t size = (uint64_t)llabs(strtoll(member.ar_size, NULL, 10));
        at += sizeof member;
        if (is_bitcode_at(file, at))
            return true;
        at += size + size % 2;
    }
    return false;
}
