#include "machine/dynamic.h"

#include <elf.h>

static const struct code_section *dynamic_section(const struct code_file *file) {
    if (file->relocatable)
        return NULL;
    FOR_EACH (section, file->sections)
        if (section->type == SHT_DYNAMIC)
            return section;
    return NULL;
}

static bool next_entry(const struct code_file *file, int64_t wanted, uint32_t *position,
                       uint64_t *value) {
    const struct code_section *section = dynamic_section(file);
    unsigned bytes = file->word_bytes;
    for (struct code_word tag, word; section;) {
        uint64_t address = section->address + 2UL * bytes * (*position)++;
        if (!code_read_section(file, section, address, bytes, &tag) || tag.value == DT_NULL ||
            !code_read_section(file, section, address + bytes, bytes, &word))
            break;
        *value = word.value;
        if (tag.value == (uint64_t)wanted)
            return true;
    }
    return false;
}

const char *dynamic_next_string(const struct code_file *file, int64_t tag, uint32_t *position) {
    uint64_t offset = 0;
    if (!next_entry(file, tag, position, &offset))
        return NULL;
    uint32_t link = dynamic_section(file)->link;
    struct slice all =
        link < file->sections.count ? file->sections.items[link].bytes : (struct slice){0};
    return offset < all.length && !all.bytes[all.length - 1] ? all.bytes + offset : "";
}

// With no flags, any entry of the tag counts.
static bool has_entry(const struct code_file *file, int64_t tag, uint64_t flags) {
    uint64_t value = 0;
    return next_entry(file, tag, &(uint32_t){0}, &value) && (value & flags) == flags;
}

bool dynamic_binds_now(const struct code_file *file) {
    return has_entry(file, DT_BIND_NOW, 0) || has_entry(file, DT_FLAGS, DF_BIND_NOW) ||
           has_entry(file, DT_FLAGS_1, DF_1_NOW);
}

bool dynamic_prefers_itself(const struct code_file *file) {
    return has_entry(file, DT_SYMBOLIC, 0) || has_entry(file, DT_FLAGS, DF_SYMBOLIC);
}
