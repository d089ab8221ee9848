#include "base/loaded_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

const struct link_map *loaded_file_at(const void *address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

const char *loaded_file_name(const struct link_map *file) {
    return *file->l_name ? file->l_name : program_invocation_name;
}

void *loaded_file_lookup(const struct link_map *file, const char *symbol) {
    void *handle = dlopen(*file->l_name ? file->l_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *address = dlsym(handle, symbol);
    dlclose(handle);
    return address;
}

// The loader relocates these entries, unless they are read-only.
static const void *dynamic_table(const struct link_map *file, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = file->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        ElfW(Addr) address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return (const void *)(address < file->l_addr ? address + file->l_addr : address);
    }
    return NULL;
}

bool loaded_file_imports(const struct link_map *file, const char *prefix) {
    const ElfW(Sym) *symbols = dynamic_table(file, DT_SYMTAB);
    const char *names = dynamic_table(file, DT_STRTAB);
    // The second word of either kind of hash table is a count of symbols that covers the imports.
    const ElfW(Word) *hashes = dynamic_table(file, DT_GNU_HASH);
    if (!hashes)
        hashes = dynamic_table(file, DT_HASH);
    for (size_t i = 1; symbols && names && hashes && i < hashes[1]; i++)
        if (symbols[i].st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbols[i].st_info) == STB_GLOBAL &&
            strncmp(names + symbols[i].st_name, prefix, strlen(prefix)) == 0)
            return true;
    return false;
}
