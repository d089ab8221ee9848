#include "base/elf_object.h"

#include <string.h>

static bool copy_out(const struct elf_object *object, uint64_t offset, void *to, size_t size) {
    bool inside = offset <= object->size && size <= object->size - offset;
    if (inside)
        memcpy(to, object->bytes + offset, size);
    return inside;
}

Elf64_Shdr elf_section(const struct elf_object *object, uint32_t index) {
    Elf64_Shdr section = {0};
    if (index < object->section_count)
        copy_out(object, object->header.e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

const char *elf_name(const struct elf_object *object, Elf64_Shdr table, uint32_t offset) {
    bool inside = table.sh_offset <= object->size &&
                  table.sh_size <= object->size - table.sh_offset && offset < table.sh_size &&
                  !object->bytes[table.sh_offset + table.sh_size - 1];
    return inside ? object->bytes + table.sh_offset + offset : "";
}

Elf64_Sym elf_symbol(const struct elf_object *object, uint32_t index, uint32_t *section) {
    Elf64_Sym symbol = {0};
    copy_out(object, object->symbols.sh_offset + index * sizeof symbol, &symbol, sizeof symbol);
    *section = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0;
    if (symbol.st_shndx == SHN_XINDEX)
        copy_out(object, object->symbol_sections.sh_offset + index * sizeof *section, section,
                 sizeof *section);
    *section = *section < object->section_count ? *section : 0;
    return symbol;
}

llscope_error *elf_object_open(const void *bytes, size_t size, struct elf_object *object) {
    *object = (struct elf_object){bytes, size, .section_count = 1};
    const Elf64_Ehdr *header = &object->header;
    if (!copy_out(object, 0, &object->header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_type != ET_REL || header->e_machine != EM_X86_64)
        return error_new(LLSCOPE_ERROR_INPUT, "not a relocatable x86-64 ELF object");
    // Numbers too large for the header are in the first section's.
    Elf64_Shdr first = elf_section(object, 0);
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    if (header->e_shoff > size || count > (size - header->e_shoff) / sizeof first)
        return error_new(LLSCOPE_ERROR_INPUT, "the object is cut short");
    object->section_count = (uint32_t)count;
    object->section_names =
        elf_section(object, header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx);
    for (uint32_t i = 0; i < object->section_count; i++) {
        Elf64_Shdr section = elf_section(object, i);
        if (section.sh_type == SHT_SYMTAB)
            object->symbols = section;
        else if (section.sh_type == SHT_SYMTAB_SHNDX)
            object->symbol_sections = section;
    }
    object->symbol_count = (uint32_t)(MIN_OF(object->symbols.sh_size, size) / sizeof(Elf64_Sym));
    object->symbol_names = elf_section(object, object->symbols.sh_link);
    return NULL;
}
