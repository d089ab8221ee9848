#include "runtime/preload/loaded_files.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const struct link_map *loaded_file_at(const void *address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

struct path_request {
    size_t left;
    char *path;
};

static int copy_path(struct dl_phdr_info *file, size_t size, void *user) {
    (void)size;
    struct path_request *request = user;
    if (request->left--)
        return false;
    snprintf(request->path, PATH_MAX, "%s", file->dlpi_name);
    return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the callback writes to it
bool loaded_file_path(size_t index, char path[PATH_MAX]) {
    return dl_iterate_phdr(copy_path, &(struct path_request){index, path});
}

static uintptr_t dynamic_value(const struct link_map *file, Elf64_Sxword tag) {
    for (const Elf64_Dyn *entry = file->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The loader has made the addresses absolute only if it could write to the section.
static const void *dynamic_table(const struct link_map *file, Elf64_Sxword tag) {
    uintptr_t address = dynamic_value(file, tag);
    return (const void *)(address && address < file->l_addr ? address + file->l_addr : address);
}

const char *loaded_file_soname(const struct link_map *file) {
    uintptr_t offset = dynamic_value(file, DT_SONAME);
    return offset ? (const char *)dynamic_table(file, DT_STRTAB) + offset : basename(file->l_name);
}

bool loaded_file_imports(const struct link_map *file, bool (*matches)(const char *symbol)) {
    const Elf64_Sym *symbols = dynamic_table(file, DT_SYMTAB);
    const char *names = dynamic_table(file, DT_STRTAB);
    const uint32_t *hash = dynamic_table(file, DT_GNU_HASH);
    hash = hash ? hash : dynamic_table(file, DT_HASH);
    // In either table the second word counts the symbols that may be undefined, which come first.
    for (uint32_t i = 1; symbols && names && hash && i < hash[1]; i++)
        if (symbols[i].st_shndx == SHN_UNDEF && matches(names + symbols[i].st_name))
            return true;
    return false;
}
