// Every section keeps its header and its index, so the symbols and relocations need no change. One
// that is not needed loses its contents.
#include "machine/excerpt.h"

#include "base/array.h"
#include "bridge/object.h"

#include <elf.h>

// A larger section of constants that refers to nothing is a resource, and holds no table of jumps.
enum { MOST_PLAIN_BYTES = 1 << 20, ALIGNMENT = 8 };

struct section {
    struct bridge_section_header header;
    bool relocated;
};

struct copying {
    ARRAY(struct section) sections;
    llscope_error *error;
};

static void take_section(void *user, const struct bridge_section_header *header) {
    struct copying *copying = user;
    error_keep_first(&copying->error, PUSH(copying->sections, {*header}));
}

static bool holds_relocations(const struct bridge_section_header *header) {
    enum { COMPACT_RELOCATIONS = 0x40000014 };
    return header->type == SHT_REL || header->type == SHT_RELA ||
           header->type == COMPACT_RELOCATIONS;
}

static bool is_needed(const struct copying *copying, const struct section *section) {
    const struct bridge_section_header *header = &section->header;
    if (holds_relocations(header))
        return header->info < copying->sections.count &&
               !holds_relocations(&copying->sections.items[header->info].header) &&
               is_needed(copying, &copying->sections.items[header->info]);
    if (!(header->flags & SHF_ALLOC))
        return header->type != SHT_PROGBITS;
    if (header->flags & SHF_EXECINSTR)
        return true;
    return section->relocated || (!(header->flags & SHF_WRITE) && header->size <= MOST_PLAIN_BYTES);
}

static void pad(struct text *excerpt, size_t start) {
    text_append(excerpt, (const char[ALIGNMENT]){0}, -(excerpt->length - start) % ALIGNMENT);
}

// Both classes of file have the same members.
#define DEFINE_COPY(name, Header, SectionHeader)                                                   \
    static void name(const struct copying *copying, struct slice object, struct text *excerpt) {   \
        size_t start = excerpt->length;                                                            \
        SCOPED_TEXT struct text headers = {0};                                                     \
        Header file;                                                                               \
        memcpy(&file, object.bytes, sizeof file);                                                  \
        text_append(excerpt, &file, sizeof file);                                                  \
        FOR_EACH (section, copying->sections) {                                                    \
            SectionHeader header;                                                                  \
            memcpy(&header, object.bytes + section->header.header_offset, sizeof header);          \
            pad(excerpt, start);                                                                   \
            header.sh_offset = (__typeof__(header.sh_offset))(excerpt->length - start);            \
            if (!is_needed(copying, section))                                                      \
                header.sh_type = SHT_NOBITS;                                                       \
            else if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL)                   \
                text_append(excerpt, section->header.bytes.bytes, section->header.bytes.length);   \
            text_append(&headers, &header, sizeof header);                                         \
        }                                                                                          \
        pad(excerpt, start);                                                                       \
        file.e_shoff = (__typeof__(file.e_shoff))(excerpt->length - start);                        \
        text_append(excerpt, text_string(&headers), headers.length);                               \
        excerpt->failed |= headers.failed;                                                         \
        if (!excerpt->failed)                                                                      \
            memcpy(excerpt->bytes + start, &file, sizeof file);                                    \
    }

DEFINE_COPY(copy_32, Elf32_Ehdr, Elf32_Shdr)
DEFINE_COPY(copy_64, Elf64_Ehdr, Elf64_Shdr)

llscope_error *excerpt_append(struct text *excerpt, struct slice bytes) {
    bridge_object *object = bridge_object_from_bytes(bytes);
    if (!object)
        return NULL;
    struct bridge_object_facts facts = bridge_object_describe(object);
    struct copying copying = {0};
    bridge_object_sections(object, take_section, &copying);
    FOR_EACH (section, copying.sections)
        if (holds_relocations(&section->header) && section->header.info < copying.sections.count)
            copying.sections.items[section->header.info].relocated = true;
    if (facts.little_endian && facts.relocatable && !copying.error)
        (facts.pointer_bytes == 8 ? copy_64 : copy_32)(&copying, facts.bytes, excerpt);
    array_free(&copying.sections);
    bridge_object_destroy(object);
    return copying.error ? copying.error : text_check(excerpt);
}
