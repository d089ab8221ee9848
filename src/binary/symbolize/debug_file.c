#include "binary/symbolize/debug_file.h"

#include "base/text.h"
#include "binary/symbolize/cursor.h"

#include <elf.h>
#include <sys/stat.h>

#define USUAL_FOLDER "/usr/lib/debug"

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

static struct slice build_id(bridge_object *object, const section_list *sections) {
    FOR_EACH (section, *sections) {
        const char *bytes = section->bytes.bytes;
        size_t length = section->type == SHT_NOTE ? section->bytes.length : 0;
        for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= length;) {
            size_t owner = at + sizeof(Elf64_Nhdr);
            size_t id = owner + padded(word_at(object, bytes + at));
            size_t size = word_at(object, bytes + at + 4);
            if (id + size <= length && word_at(object, bytes + at + 8) == NT_GNU_BUILD_ID &&
                id - owner == sizeof "GNU" && memcmp(bytes + owner, "GNU", sizeof "GNU") == 0)
                return (struct slice){bytes + id, size};
            at = id + padded(size);
        }
    }
    return (struct slice){0};
}

// In DWARF 5, section 7.3.6, the supplement itself has one too, to give its id.
struct supplement_link {
    const char *name;
    struct slice id;
    bool is_supplement;
};

static struct supplement_link supplement_link(const section_list *sections) {
    const struct bridge_section_header *standard = sections_named(sections, ".debug_sup");
    const struct bridge_section_header *gnu = sections_named(sections, ".gnu_debugaltlink");
    struct cursor cursor = cursor_of(standard ? standard->bytes
                                     : gnu    ? gnu->bytes
                                              : (struct slice){0});
    struct supplement_link link = {0};
    if (standard) {
        cursor_skip(&cursor, 2); // the version
        link.is_supplement = cursor_byte(&cursor);
    }
    link.name = (const char *)cursor.at;
    while (cursor_byte(&cursor))
        continue;
    uint64_t length = standard ? cursor_leb128(&cursor, false) : (uint64_t)(cursor.end - cursor.at);
    link.id = (struct slice){(const char *)cursor.at, length};
    cursor_skip(&cursor, length);
    return cursor.cut_short ? (struct supplement_link){0} : link;
}

static bridge_object *open_with_id(const struct text *path, struct slice wanted) {
    bridge_object *object = object_open(text_string(path));
    SCOPED_ARRAY section_list sections = {0};
    if (object)
        llscope_error_destroy(sections_read(object, &sections));
    struct supplement_link link = supplement_link(&sections);
    struct slice id = link.is_supplement ? link.id : build_id(object, &sections);
    if (id.bytes && id.length == wanted.length && memcmp(id.bytes, wanted.bytes, id.length) == 0)
        return object;
    bridge_object_destroy(object);
    return NULL;
}

static bridge_object *find_by_id(struct slice id, const char *const *folders) {
    for (; id.length > 1 && *folders; folders++) {
        SCOPED_TEXT struct text path = {0};
        text_printf(&path, "%s/.build-id/", *folders);
        for (size_t i = 0; i < id.length; i++)
            text_printf(&path, i == 1 ? "/%02x" : "%02x", (unsigned char)id.bytes[i]);
        text_add(&path, ".debug");
        bridge_object *found = open_with_id(&path, id);
        if (found)
            return found;
    }
    return NULL;
}

static bridge_object *open_linked(const char *root, struct slice folder, const char *within,
                                  const char *name, uint32_t checksum) {
    SCOPED_TEXT struct text path = {0};
    text_printf(&path, "%s%.*s/%s%s", root, (int)folder.length, folder.bytes, within, name);
    bridge_object *found = object_open(text_string(&path));
    if (found && bridge_object_crc32(found) == checksum)
        return found;
    bridge_object_destroy(found);
    return NULL;
}

static bridge_object *find_by_link(bridge_object *binary, struct slice link, const char *path,
                                   const char *const *folders) {
    size_t checksum_at = padded(strnlen(link.bytes, link.length) + 1);
    const char *slash = strrchr(path, '/');
    if (checksum_at + 4 > link.length || !slash)
        return NULL;
    uint32_t checksum = word_at(binary, link.bytes + checksum_at);
    struct slice folder = {path, (size_t)(slash - path)};
    bridge_object *found = open_linked("", folder, "", link.bytes, checksum);
    if (!found)
        found = open_linked("", folder, ".debug/", link.bytes, checksum);
    for (; !found && *folders; folders++)
        found = open_linked(*folders, folder, "", link.bytes, checksum);
    return found;
}

static const char *const *or_usual(const char *const *folders) {
    static const char *const usual[] = {USUAL_FOLDER, NULL};
    return folders && *folders ? folders : usual;
}

bridge_object *debug_file_find(bridge_object *binary, const section_list *sections,
                               const char *path, const char *const *folders) {
    folders = or_usual(folders);
    bridge_object *found = find_by_id(build_id(binary, sections), folders);
    const struct bridge_section_header *link = sections_named(sections, ".gnu_debuglink");
    return found || !link ? found : find_by_link(binary, link->bytes, path, folders);
}

// A relative name starts at the folder of the file that has it.
static bridge_object *find_by_name(struct supplement_link link, const char *holder,
                                   const char *const *folders) {
    SCOPED_FREE char *real = *link.name == '/' || !holder ? NULL : realpath(holder, NULL);
    SCOPED_TEXT struct text path = {0};
    text_printf(&path, "%.*s%s", real ? (int)(basename(real) - real) : 0, real ? real : "",
                link.name);
    bridge_object *found = open_with_id(&path, link.id);
    for (; !found && *folders && starts_with(link.name, USUAL_FOLDER "/"); folders++) {
        text_clear(&path);
        text_printf(&path, "%s%s", *folders, link.name + strlen(USUAL_FOLDER));
        found = open_with_id(&path, link.id);
    }
    return found;
}

llscope_error *debug_file_find_supplement(bridge_object *holder, const char *path,
                                          const char *const *folders, bridge_object **found) {
    SCOPED_ARRAY section_list sections = {0};
    TRY(sections_read(holder, &sections));
    struct supplement_link link = supplement_link(&sections);
    if (!link.name || link.is_supplement)
        return NULL;
    if (!(*found = find_by_name(link, path, or_usual(folders))))
        *found = find_by_id(link.id, or_usual(folders));
    return NULL;
}
