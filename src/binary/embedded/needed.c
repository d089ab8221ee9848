// Finds a program's own shared libraries, as the loader would.
#include "binary/embedded/linked.h"

#include "binary/symbolize/sections.h"

#include <elf.h>
#include <unistd.h>

static const char *string_at(const struct bridge_section_header *strings, uint64_t offset) {
    struct slice all = strings->bytes;
    return offset < all.length && !all.bytes[all.length - 1] ? all.bytes + offset : "";
}

static Elf64_Dyn entry_at(const struct bridge_section_header *dynamic, size_t index) {
    Elf64_Dyn entry = {DT_NULL};
    if (index < dynamic->bytes.length / sizeof entry)
        memcpy(&entry, dynamic->bytes.bytes + index * sizeof entry, sizeof entry);
    return entry;
}

static void add_if_there(struct text *paths, const char *file, const char *folders,
                         const char *name) {
    const char *slash = strrchr(file, '/');
    SCOPED_TEXT struct text path = {0};
    for (size_t length = 0; *folders; folders += length + (folders[length] != '\0')) {
        length = strcspn(folders, ":");
        size_t skipped = starts_with(folders, "$ORIGIN")     ? 7
                         : starts_with(folders, "${ORIGIN}") ? 9
                                                             : 0;
        text_clear(&path);
        if (skipped)
            text_append(&path, slash ? file : ".", slash ? (size_t)(slash - file) : 1);
        text_printf(&path, "%.*s/%s", (int)(length - skipped), folders + skipped, name);
        const char *found = strchr(name, '/') ? name : text_string(&path);
        paths->failed |= path.failed;
        if (length && access(found, R_OK) == 0) {
            text_append(paths, found, strlen(found) + 1);
            return;
        }
    }
}

llscope_error *linked_find_libraries(struct image *image, struct text *paths) {
    SCOPED_ARRAY section_list sections = {0};
    TRY(sections_read(image->object, &sections));
    const struct bridge_section_header *dynamic = sections_named(&sections, ".dynamic");
    const struct bridge_section_header *strings = sections_named(&sections, ".dynstr");
    struct bridge_object_facts facts = bridge_object_describe(image->object);
    if (!dynamic || !strings || facts.pointer_bytes != 8 || !facts.little_endian)
        return NULL;
    const char *before = "";
    const char *after = "";
    for (size_t i = 0; entry_at(dynamic, i).d_tag != DT_NULL; i++) {
        Elf64_Dyn entry = entry_at(dynamic, i);
        before = entry.d_tag == DT_RPATH ? string_at(strings, entry.d_un.d_val) : before;
        after = entry.d_tag == DT_RUNPATH ? string_at(strings, entry.d_un.d_val) : after;
    }
    const char *variable = getenv("LD_LIBRARY_PATH");
    SCOPED_TEXT struct text folders = {0};
    text_printf(&folders, "%s:%s:%s:", *after ? "" : before, variable ? variable : "", after);
    TRY(text_check(&folders));
    for (size_t i = 0; entry_at(dynamic, i).d_tag != DT_NULL; i++)
        if (entry_at(dynamic, i).d_tag == DT_NEEDED)
            add_if_there(paths, image->path, folders.bytes,
                         string_at(strings, entry_at(dynamic, i).d_un.d_val));
    return text_check(paths);
}
