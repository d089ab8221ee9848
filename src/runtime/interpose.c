#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/hooks.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

struct request {
    const char *name;
    void *original, *replacement;
};

struct dynamic_section {
    const Elf64_Sym *symbols;
    const char *names;
    const Elf64_Rela *relocations[2];
    size_t sizes[2];
};

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, uint32_t type,
                                      uintptr_t holding) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type &&
            (!holding || holding - object->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

// The loader has made the addresses in a writable dynamic section absolute.
static struct dynamic_section read_dynamic(const Elf64_Dyn *entry) {
    struct dynamic_section dynamic = {0};
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            dynamic.symbols = (const Elf64_Sym *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRTAB)
            dynamic.names = (const char *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
            dynamic.relocations[entry->d_tag == DT_RELA] = (const Elf64_Rela *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
            dynamic.sizes[entry->d_tag == DT_RELASZ] = entry->d_un.d_val;
    }
    return dynamic;
}

static bool rebind(const struct dl_phdr_info *object, uintptr_t address, void *replacement) {
    const uintptr_t page_mask = ~(uintptr_t)(SYSTEM_PAGE - 1);
    const Elf64_Phdr *relro = find_segment(object, PT_GNU_RELRO, address);
    // The loader protects only the whole pages.
    bool is_protected =
        relro && address < ((object->dlpi_addr + relro->p_vaddr + relro->p_memsz) & page_mask);
    void *page = (void *)(address & page_mask);
    if (is_protected && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return false;
    *(void **)address = replacement;
    return !is_protected || mprotect(page, 1, PROT_READ) == 0;
}

// A variable that starts as the function's address must stay equal to that, unless it has changed.
static bool holds_function(const struct dl_phdr_info *object, const Elf64_Rela *relocation,
                           const struct request *request) {
    if (ELF64_R_TYPE(relocation->r_info) != RELOCATION_WORD)
        return true;
    uintptr_t address = object->dlpi_addr + relocation->r_offset;
    const Elf64_Phdr *segment = find_segment(object, PT_LOAD, address);
    return segment && (segment->p_flags & PF_W) && address % sizeof(void *) == 0 &&
           *(void **)address == request->original;
}

static int patch_object(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    const struct request *request = user;
    const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC, 0);
    if (!segment || !(segment->p_flags & PF_W) ||
        find_segment(object, PT_LOAD, (uintptr_t)patch_object))
        return 0;
    struct dynamic_section dynamic =
        read_dynamic((const Elf64_Dyn *)(object->dlpi_addr + segment->p_vaddr));
    // No program calls into LLVM, and its relocations outnumber all the others.
    if (!dynamic.symbols || !dynamic.names || strstr(object->dlpi_name, "/libLLVM"))
        return 0;
    for (size_t table = 0; table < 2; table++) {
        size_t count = dynamic.relocations[table] ? dynamic.sizes[table] / sizeof(Elf64_Rela) : 0;
        for (size_t i = 0; i < count; i++) {
            const Elf64_Rela *relocation = &dynamic.relocations[table][i];
            uint64_t type = ELF64_R_TYPE(relocation->r_info);
            if (type != RELOCATION_GOT && type != RELOCATION_PLT && type != RELOCATION_WORD)
                continue;
            const Elf64_Sym *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
            if (strcmp(dynamic.names + symbol->st_name, request->name) == 0 &&
                holds_function(object, relocation, request) &&
                !rebind(object, object->dlpi_addr + relocation->r_offset, request->replacement))
                return 1;
        }
    }
    return 0;
}

bool interpose(const char *name, void *replacement) {
    struct request request = {name, dlsym(RTLD_DEFAULT, name), replacement};
    return dl_iterate_phdr(patch_object, &request) == 0;
}
