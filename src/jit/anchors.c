// Global symbols come last, so anchors can follow them without changing any index. The longer
// tables of symbols and names go at the end of the file, and the old ones are left unused.
#include "jit/anchors.h"

#include <elf.h>

void anchored_object_free(struct anchored_object *anchored) {
    text_free(&anchored->bytes);
    array_free(&anchored->names);
    array_free(&anchored->sections);
}

static Elf64_Shdr section_at(struct slice object, const Elf64_Ehdr *header, uint32_t index) {
    Elf64_Shdr section;
    memcpy(&section, object.bytes + header->e_shoff + index * sizeof section, sizeof section);
    return section;
}

static void replace_section(struct text *file, const Elf64_Ehdr *header, uint32_t index,
                            const struct text *contents) {
    text_append(file, (const char[sizeof(uint64_t)]){0}, -file->length % sizeof(uint64_t));
    size_t offset = file->length;
    text_append(file, contents->bytes, contents->length);
    if (file->failed)
        return;
    Elf64_Shdr section = section_at((struct slice){file->bytes, file->length}, header, index);
    section.sh_offset = offset;
    section.sh_size = contents->length;
    memcpy(file->bytes + header->e_shoff + index * sizeof section, &section, sizeof section);
}

static void copy_section(struct slice object, Elf64_Shdr section, struct text *copy) {
    text_append(copy, object.bytes + section.sh_offset, section.sh_size);
}

llscope_error *anchors_add(struct slice object, uint64_t number, struct anchored_object *anchored) {
    Elf64_Ehdr header;
    memcpy(&header, object.bytes, sizeof header);
    uint32_t table = 0;
    for (uint32_t i = 1; i < header.e_shnum; i++)
        table = section_at(object, &header, i).sh_type == SHT_SYMTAB ? i : table;
    // LLVM always writes a table, and a count of zero stands for one that does not fit.
    if (!table)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the object has %d sections or more",
                         SHN_LORESERVE);
    uint32_t name_table = section_at(object, &header, table).sh_link;
    SCOPED_TEXT struct text symbols = {0};
    SCOPED_TEXT struct text names = {0};
    copy_section(object, section_at(object, &header, table), &symbols);
    copy_section(object, section_at(object, &header, name_table), &names);
    size_t old_names = names.length;
    for (Elf64_Section i = 1; i < header.e_shnum; i++) {
        if (!(section_at(object, &header, i).sh_flags & SHF_ALLOC))
            continue;
        Elf64_Sym anchor = {(uint32_t)names.length, ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE),
                            .st_shndx = i};
        text_append(&symbols, &anchor, sizeof anchor);
        text_printf(&names, "llscope.anchor.%lx.%u%c", number, i, '\0');
        TRY(PUSH(anchored->sections, i));
    }
    TRY(text_check(symbols.failed ? &symbols : &names));
    struct text *file = &anchored->bytes;
    text_append(file, object.bytes, object.length);
    replace_section(file, &header, table, &symbols);
    replace_section(file, &header, name_table, &names);
    TRY(text_check(file));
    for (size_t at = file->length - names.length + old_names; at < file->length;
         at += strlen(file->bytes + at) + 1)
        TRY(PUSH(anchored->names, file->bytes + at));
    return NULL;
}
