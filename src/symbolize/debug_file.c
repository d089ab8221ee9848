#include "symbolize/debug_file.h"

#include "base/text.h"

#include <elf.h>
#include <sys/stat.h>

bridge_object *object_open(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? bridge_object_from_file(path)
                                                               : NULL;
}

static uint32_t word_at(bridge_object *object, const char *bytes) {
    uint32_t word = 0;
    bool little_endian = bridge_object_describe(object).little_endian;
    for (int i = 0; i < 4; i++)
        word = word << 8 | (unsigned char)bytes[little_endian ? 3 - i : i];
    return word;
}

static size_t padded(size_t size) {
    return (size + 3) / 4 * 4;
}

static struct bridge_string build_id(bridge_object *object, const section_list *sections) {
    FOR_EACH (section, *sections) {
        const char *bytes = section->bytes.bytes;
        size_t length = section->type == SHT_NOTE ? section->bytes.length : 0;
        for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= length;) {
            size_t owner = at + sizeof(Elf64_Nhdr);
            size_t id = owner + padded(word_at(object, bytes + at));
            size_t size = word_at(object, bytes + at + 4);
            if (id + size <= length && word_at(object, bytes + at + 8) == NT_GNU_BUILD_ID &&
                id - owner == sizeof "GNU" && memcmp(bytes + owner, "GNU", sizeof "GNU") == 0)
                return (struct bridge_string){bytes + id, size};
            at = id + padded(size);
        }
    }
    return (struct bridge_string){0};
}

static bool has_build_id(bridge_object *object, struct bridge_string wanted) {
    SCOPED_ARRAY section_list sections = {0};
    llscope_error_destroy(sections_read(object, &sections));
    struct bridge_string id = build_id(object, &sections);
    return id.bytes && id.length == wanted.length && memcmp(id.bytes, wanted.bytes, id.length) == 0;
}

static bridge_object *find_by_id(struct bridge_string id, const char *const *folders) {
    for (; id.length > 1 && *folders; folders++) {
        SCOPED_TEXT struct text path = {0};
        text_printf(&path, "%s/.build-id/", *folders);
        for (size_t i = 0; i < id.length; i++)
            text_printf(&path, i == 1 ? "/%02x" : "%02x", (unsigned char)id.bytes[i]);
        text_add(&path, ".debug");
        bridge_object *found = object_open(text_string(&path));
        if (found && has_build_id(found, id))
            return found;
        bridge_object_destroy(found);
    }
    return NULL;
}

static bridge_object *open_linked(const char *root, struct bridge_string folder, const char *within,
                                  const char *name, uint32_t checksum) {
    SCOPED_TEXT struct text path = {0};
    text_printf(&path, "%s%.*s/%s%s", root, (int)folder.length, folder.bytes, within, name);
    bridge_object *found = object_open(text_string(&path));
    if (found && bridge_object_crc32(found) == checksum)
        return found;
    bridge_object_destroy(found);
    return NULL;
}

static bridge_object *find_by_link(bridge_object *binary, struct bridge_string link,
                                   const char *path, const char *const *folders) {
    size_t checksum_at = padded(strnlen(link.bytes, link.length) + 1);
    const char *slash = strrchr(path, '/');
    if (checksum_at + 4 > link.length || !slash)
        return NULL;
    uint32_t checksum = word_at(binary, link.bytes + checksum_at);
    struct bridge_string folder = {path, (size_t)(slash - path)};
    bridge_object *found = open_linked("", folder, "", link.bytes, checksum);
    if (!found)
        found = open_linked("", folder, ".debug/", link.bytes, checksum);
    for (; !found && *folders; folders++)
        found = open_linked(*folders, folder, "", link.bytes, checksum);
    return found;
}

bridge_object *debug_file_find(bridge_object *binary, const section_list *sections,
                               const char *path, const char *const *folders) {
    static const char *const usual[] = {"/usr/lib/debug", NULL};
    folders = folders && *folders ? folders : usual;
    bridge_object *found = find_by_id(build_id(binary, sections), folders);
    const struct bridge_section_header *link = sections_named(sections, ".gnu_debuglink");
    return found || !link ? found : find_by_link(binary, link->bytes, path, folders);
}
