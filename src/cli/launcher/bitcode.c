#include "cli/launcher/contents.h"

#include "base/file.h"

#include <ar.h>
#include <elf.h>
#include <fcntl.h>
#include <stddef.h>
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

struct elf {
    int file;
    bool wide, big_endian;
};

// 0 past the end of the file.
static uint64_t read_number(const struct elf *elf, uint64_t offset, size_t size) {
    unsigned char bytes[sizeof(uint64_t)];
    if (!read_at(elf->file, offset, bytes, size))
        return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[elf->big_endian ? i : size - 1 - i];
    return value;
}

#define FIELD_OF(elf, at, type, field)                                                             \
    read_number(elf, (at) + offsetof(type, field), sizeof((type *)NULL)->field)
#define FIELD(elf, at, type, field)                                                                \
    ((elf)->wide ? FIELD_OF(elf, at, Elf64_##type, field) : FIELD_OF(elf, at, Elf32_##type, field))

bool elf_lacks_section(const char *path, const char *name) {
    SCOPED_DESCRIPTOR int file = open_plain(path);
    unsigned char identity[EI_NIDENT];
    if (!read_at(file, 0, identity, sizeof identity) || memcmp(identity, ELFMAG, SELFMAG) != 0)
        return false;
    struct elf elf = {file, identity[EI_CLASS] == ELFCLASS64, identity[EI_DATA] == ELFDATA2MSB};
    uint64_t table = FIELD(&elf, 0, Ehdr, e_shoff);
    uint64_t step = FIELD(&elf, 0, Ehdr, e_shentsize);
    uint64_t count = FIELD(&elf, 0, Ehdr, e_shnum);
    uint64_t names_index = FIELD(&elf, 0, Ehdr, e_shstrndx);
    // Numbers too large for the header are in the first section's.
    if (table && !count)
        count = FIELD(&elf, table, Shdr, sh_size);
    if (names_index == SHN_XINDEX)
        names_index = FIELD(&elf, table, Shdr, sh_link);
    uint64_t names = FIELD(&elf, table + names_index * step, Shdr, sh_offset);
    for (uint64_t i = 0; i < count; i++)
        if (has_at(file, names + FIELD(&elf, table + i * step, Shdr, sh_name), name,
                   strlen(name) + 1))
            return false;
    return true;
}
