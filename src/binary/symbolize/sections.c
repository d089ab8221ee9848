#include "binary/symbolize/sections.h"

#include <elf.h>
#include <string.h>

struct reading {
    section_list *sections;
    llscope_error *error;
};

static void take_section(void *user, const struct bridge_section_header *section) {
    struct reading *reading = user;
    if (!reading->error)
        reading->error = PUSH(*reading->sections, *section);
}

llscope_error *sections_read(bridge_object *object, section_list *sections) {
    struct reading reading = {sections};
    bridge_object_sections(object, take_section, &reading);
    return reading.error;
}

bool section_name_starts_with(const struct bridge_section_header *section, const char *prefix) {
    size_t length = strlen(prefix);
    return section->name.length >= length && memcmp(section->name.bytes, prefix, length) == 0;
}

const struct bridge_section_header *sections_named(const section_list *sections, const char *name) {
    FOR_EACH (section, *sections)
        if (section->name.length == strlen(name) && section_name_starts_with(section, name) &&
            section->bytes.length)
            return section;
    return NULL;
}

const struct bridge_section_header *sections_at(const section_list *sections, uint64_t address,
                                                uint64_t flags) {
    flags |= SHF_ALLOC;
    FOR_EACH (section, *sections)
        if ((section->flags & (flags | SHF_TLS)) == flags &&
            address - section->address < section->size)
            return section;
    return NULL;
}
