#include "machine/libraries.h"

#include "base/file.h"
#include "machine/dynamic.h"

#include <elf.h>

static bool suits(const struct code_file *file, const char *path) {
    bridge_object *object = bridge_object_from_file(path);
    if (!object)
        return false;
    struct bridge_object_facts theirs = bridge_object_describe(object);
    struct bridge_object_facts ours = bridge_object_describe(file->object);
    bridge_object_destroy(object);
    return theirs.machine == ours.machine && theirs.pointer_bytes == ours.pointer_bytes &&
           theirs.type == ET_DYN;
}

// `owner` is the file that $ORIGIN speaks of.
static void search(const struct code_file *owner, const char *folders, const char *name,
                   struct text *found) {
    const char *slash = strrchr(owner->name, '/');
    for (size_t length = 0; folders && *folders && !found->length;
         folders += length + (folders[length] != '\0')) {
        length = strcspn(folders, ":");
        size_t skipped = starts_with(folders, "$ORIGIN")     ? 7
                         : starts_with(folders, "${ORIGIN}") ? 9
                                                             : 0;
        if (skipped)
            text_append(found, slash ? owner->name : ".",
                        slash ? (size_t)(slash - owner->name) : 1);
        text_printf(found, "%.*s/%s", (int)(length - skipped), folders + skipped, name);
        if (!length || !suits(owner, text_string(found)))
            text_clear(found);
    }
}

// The cache starts with a header that has the count of its entries. Each entry has the offsets of a
// name and of a path, from the start of the file.
static llscope_error *search_cache(const struct code_file *file, const char *name,
                                   struct text *found) {
    struct header {
        char magic[20];
        uint32_t count, unused[6];
    } header;
    struct entry {
        uint32_t flags, name, path, unused;
        uint64_t capabilities;
    } entry;
    SCOPED_TEXT struct text cache = {0};
    llscope_error *error = file_read("/etc/ld.so.cache", &cache);
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
        return error;
    llscope_error_destroy(error);
    if (cache.length < sizeof header || !starts_with(cache.bytes, "glibc-ld.so.cache1.1"))
        return NULL;
    memcpy(&header, cache.bytes, sizeof header);
    for (size_t i = 0;
         i < MIN_OF(header.count, (cache.length - sizeof header) / sizeof entry) && !found->length;
         i++) {
        memcpy(&entry, cache.bytes + sizeof header + i * sizeof entry, sizeof entry);
        if (entry.name < cache.length && entry.path < cache.length && !entry.capabilities &&
            equal(cache.bytes + entry.name, name) && suits(file, cache.bytes + entry.path))
            text_add(found, cache.bytes + entry.path);
    }
    return NULL;
}

static const char *path_list(const struct code_file *file, int64_t tag) {
    return dynamic_next_string(file, tag, &(uint32_t){0});
}

llscope_error *library_find(const struct code_file *file, const struct code_file *program,
                            const char *name, struct text *found) {
    if (strchr(name, '/')) {
        text_add(found, suits(file, name) ? name : "");
        return text_check(found);
    }
    const char *own = path_list(file, DT_RUNPATH);
    if (!own)
        search(file, path_list(file, DT_RPATH), name, found);
    if (!own && !path_list(program, DT_RUNPATH))
        search(program, path_list(program, DT_RPATH), name, found);
    search(file, getenv("LD_LIBRARY_PATH"), name, found);
    search(file, own, name, found);
    if (!found->length)
        TRY(search_cache(file, name, found));
    const char *multiarch = file->set ? file->set->multiarch : "";
    SCOPED_TEXT struct text folders = {0};
    // The last is where Debian puts the libraries of a cross compiler.
    text_printf(&folders, "/lib/%s:/usr/lib/%s:/lib64:/usr/lib64:/lib:/usr/lib:/usr/%s/lib",
                multiarch, multiarch, multiarch);
    search(file, text_string(&folders), name, found);
    TRY(text_check(&folders));
    return text_check(found);
}
