#include "runtime/preload/file_symbols.h"

#include "format/arena/program_file.h"
#include "runtime/unwind.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct mapped_file {
    const char *bytes;
    size_t size;
    uintptr_t bias;
};

static const void *part_of(struct mapped_file file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset ? file.bytes + offset : NULL;
}

// Compares the first loaded bytes, which have the program headers and the build id.
static bool is_what_was_loaded(struct mapped_file file, const Elf64_Ehdr *header) {
    enum { COMPARED = 1024 };
    const Elf64_Phdr *segments = part_of(file, header->e_phoff, header->e_phnum * sizeof *segments);
    for (size_t i = 0; segments && i < header->e_phnum; i++) {
        if (segments[i].p_type != PT_LOAD)
            continue;
        size_t size = segments[i].p_filesz < COMPARED ? segments[i].p_filesz : COMPARED;
        const void *stored = part_of(file, segments[i].p_offset, size);
        uintptr_t loaded = file.bias + segments[i].p_vaddr;
        // A writable one has been relocated.
        return stored && kernel_can_read(loaded) && kernel_can_read(loaded + size) &&
               ((segments[i].p_flags & PF_W) || memcmp(stored, (const void *)loaded, size) == 0);
    }
    return false;
}

static void search_table(struct mapped_file file, const Elf64_Shdr *table,
                         const Elf64_Shdr *strings, struct file_symbol *wanted) {
    const Elf64_Sym *symbols = part_of(file, table->sh_offset, table->sh_size);
    const char *names = part_of(file, strings->sh_offset, strings->sh_size);
    size_t count = symbols && names ? table->sh_size / sizeof *symbols : 0;
    size_t length = strlen(wanted->name) + 1;
    // Going through the names in order is much quicker than going to each symbol's.
    for (const char *name = names;
         count &&
         (name = memmem(name, strings->sh_size - (size_t)(name - names), wanted->name, length));
         name++) {
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
            if (names + symbol->st_name != name)
                continue;
            wanted->is_dynamic |= table->sh_type == SHT_DYNSYM;
            if (symbol->st_shndx == SHN_UNDEF)
                continue;
            wanted->address = (void *)(file.bias + symbol->st_value);
            wanted->size = symbol->st_size;
            // GCC gives a function an alias whose name begins with its own.
            for (const Elf64_Sym *other = symbols; other < symbols + count; other++)
                wanted->is_shared |= other->st_value == symbol->st_value && other->st_size &&
                                     other->st_name + length <= strings->sh_size &&
                                     memcmp(names + other->st_name, name, length - 1) != 0;
            return;
        }
    }
}

static void search_file(struct mapped_file file, struct file_symbol *symbols, size_t count) {
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
    const Elf64_Shdr *sections =
        header && is_what_was_loaded(file, header)
            ? part_of(file, header->e_shoff, header->e_shnum * sizeof *sections)
            : NULL;
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if ((sections[i].sh_type != SHT_DYNSYM && sections[i].sh_type != SHT_SYMTAB) ||
            sections[i].sh_link >= header->e_shnum)
            continue;
        for (struct file_symbol *wanted = symbols; wanted < symbols + count; wanted++)
            if (!wanted->address)
                search_table(file, &sections[i], &sections[sections[i].sh_link], wanted);
    }
}

void file_symbols_find(const struct link_map *file, struct file_symbol *symbols, size_t count) {
    int descriptor = open(*file->l_name ? file->l_name : program_file(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status;
    void *bytes = fstat(descriptor, &status) == 0
                      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    close(descriptor);
    if (bytes == MAP_FAILED)
        return;
    search_file((struct mapped_file){bytes, (size_t)status.st_size, file->l_addr}, symbols, count);
    munmap(bytes, (size_t)status.st_size);
}
